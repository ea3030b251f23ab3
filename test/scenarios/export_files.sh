#!/usr/bin/env bash
# Exports as other programs read them, to the server's files and to the client.
set -euo pipefail

source test/server.sh
with_own_server test/scenarios/export_files.py
