#!/usr/bin/env bash
# Parallel workers read every format that can be divided as one process does.
set -euo pipefail
source test/server.sh

with_own_server test/scenarios/read_split.py
