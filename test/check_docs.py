"""Runs the sql blocks of a Markdown page; a text block right after one is its expected output."""

import difflib
import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = re.compile(r"^```sql\n(.*?)^```\n(?:\s*^```text\n(.*?)^```\n)?", re.M | re.S)
MARK = "-- end of example --"


def psql(database, script):
    return subprocess.run(
        ["psql", "-Xq", "-d", database],
        input=script,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=True,
    ).stdout


def lines(output):
    return [line.rstrip() for line in output.splitlines() if line.strip()]


def faults(page):
    examples = EXAMPLE.findall(page.read_text())
    psql("postgres", "DROP DATABASE IF EXISTS manual; CREATE DATABASE manual")
    psql("manual", "CREATE EXTENSION csvparse")
    script = "".join(f"{code}\\echo '{MARK}'\n" for code, _ in examples)
    outputs = psql("manual", script).split(MARK)
    if len(outputs) != len(examples) + 1:
        yield f"{page}: an example is incomplete"
    for (code, expected), output in zip(examples, outputs):
        if expected and lines(expected) != lines(output):
            diff = difflib.unified_diff(lines(expected), lines(output), lineterm="")
            yield f"{page}:\n{code}" + "\n".join(diff)
        elif not expected and re.search(r"ERROR:|error:", output):
            yield f"{page}:\n{code}{output}"


found = [fault for name in sys.argv[1:] for fault in faults(Path(name).resolve())]
print("\n\n".join(found))
sys.exit(bool(found))
