"""An unpacked archive's META.json has what PGXN requires, and names files that are there."""

import json
import re
import sys
from pathlib import Path

tree, version, maintainer = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
meta = json.loads((tree / "META.json").read_text())
extension = meta["provides"]["csvparse"]

for key in ("name", "abstract", "license", "meta-spec"):
    assert meta[key], key
assert meta["maintainer"] == maintainer
assert meta["version"] == extension["version"] == version
assert re.fullmatch(r"\d+\.\d+\.\d+(-[\w.-]+)?", version), "not a semantic version"
assert (tree / extension["file"]).is_file() and (tree / extension["docfile"]).is_file()
