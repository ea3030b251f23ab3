"""Loads of fixed widths and of files with a format file."""

from dataclasses import replace
from typing import Iterator

import native_file
from cases_load import respelled
from files import TYPED
from harness import Case

WIDTHS = [8, 8, 3, 9, 8, 1, 10, 26, 36, 28]


def format_file(fields: list[str]) -> dict[str, str]:
    """Each field has its type, prefix length, length and terminator."""
    lines = [f'{n} {field} {n} name ""' for n, field in enumerate(fields, 1)]
    return {"format_file": "\n".join(["14.0", str(len(fields)), *lines])}


def laid_out() -> Iterator[Case]:
    # Fixed widths drop the spaces around a value, so the results are compared without them.
    padding = "".join(f"%-{width}s" for width in WIDTHS)
    fields = ", ".join(f"${n + 1}" for n in range(len(WIDTHS)))
    command = f"""awk -F, 'NR > 1 {{ printf "{padding}\\n", {fields} }}'"""
    case = respelled("fixed widths", command, {"widths": WIDTHS, "header": False}, 3)
    columns = ", ".join("trim(note)" if name == "note" else name for name in TYPED.columns)
    trimmed = f"(SELECT {columns} FROM typed WHERE trim(note) <> '')"
    yield replace(case, result=TYPED.digest(trimmed))

    terminated = ['SQLCHAR 0 0 "\\t"'] * (len(TYPED.columns) - 1) + ['SQLCHAR 0 0 "\\r\\n"']
    yield respelled("format file", r"sed '1d; s/,/\t/g; s/$/\r/'", format_file(terminated), 3)

    native = [f'{kind} {prefix} 0 ""' for kind, prefix, _ in native_file.FIELDS]
    yield respelled("native", f"python3 {native_file.__file__}", format_file(native), 3)


def cases() -> Iterator[Case]:
    yield from laid_out()
