#!/usr/bin/env bash
# gzip, zstd and zip from every source, whole and damaged; and files that change while they are read.
set -euo pipefail
source test/server.sh

with_own_server test/scenarios/read_compressed.py 'shared_buffers = 2MB' \
    "session_preload_libraries = 'csvparse'"
