#!/usr/bin/env bash
# The manual's examples run and print what the manual says.
set -euo pipefail

mapfile -t pages < <(find README.md docs -name '*.md' 2>/dev/null)
python3 test/check_docs.py "${pages[@]}"
