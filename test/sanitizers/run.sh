#!/usr/bin/env bash
# The regression and isolation tests on a server under the sanitizers. Run it as "make sanitize".
set -euo pipefail
source test/server.sh
source test/sanitizers/runtime.sh

restart_with_sanitizers

status=0
test/run.sh suites || status=$?
if grep -A 40 -E 'Sanitizer|runtime error' "$SCRATCH/servers/main.log" >&2; then
    exit 1
fi
exit "$status"
