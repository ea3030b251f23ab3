#!/usr/bin/env bash
# A folder that is loaded again and again, through kills, ends with each good file's rows once.
set -euo pipefail
source test/server.sh

with_own_server test/scenarios/job_kills.py 'client_connection_check_interval = 20'
