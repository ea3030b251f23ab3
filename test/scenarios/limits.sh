#!/usr/bin/env bash
# Past a limit the refusal is clear, and below the limits memory does not grow with the file.
set -euo pipefail
source test/server.sh

# No process may have more private memory than this, in kB.
ulimit -d $((512 * 1024))

# Shared buffers count towards a backend's peak once it touches them, so there are few.
with_own_server test/scenarios/limits.py 'shared_buffers = 2MB' 'wal_buffers = 1MB' \
    "session_preload_libraries = 'csvparse'"
