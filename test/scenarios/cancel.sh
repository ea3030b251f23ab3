#!/usr/bin/env bash
# A cancel is answered within a second of the backend's work, on the inputs that are slowest to read.
set -euo pipefail
source test/server.sh

with_own_server test/scenarios/cancel.py
