#!/usr/bin/env bash
# A cancel, a timeout, a dropped client or a killed backend leaves a sound table and no open file.
set -euo pipefail
source test/server.sh

with_own_server test/scenarios/faults.py 'work_mem = 64kB' 'maintenance_work_mem = 1MB' \
    'client_connection_check_interval = 20' "session_preload_libraries = 'csvparse'"
