"""Loads each file into typed columns, and compares every value with a reading done in Python."""

import json
import re
import sys
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import psycopg

# For each type of SQL Server: its replacement, and what a field of it means.
TYPES = {
    "bit": ("boolean", lambda field: field == "1"),
    "computed": ("text", str),
    "date": ("date", date.fromisoformat),
    "datetime": ("timestamp(3)", datetime.fromisoformat),
    "decimal": ("numeric({})", Decimal),
    "geography": ("bytea", bytes.fromhex),
    "hierarchyid": ("bytea", bytes.fromhex),
    "int": ("integer", int),
    "money": ("numeric(19,4)", Decimal),
    "nchar": ("char({})", str),
    "nvarchar": ("varchar({})", str),
    "smallint": ("smallint", int),
    "smallmoney": ("numeric(10,4)", Decimal),
    "time": ("time", lambda field: time.fromisoformat(field[:15])),
    "tinyint": ("smallint", int),
    "uniqueidentifier": ("uuid", UUID),
    "varbinary": ("bytea", bytes.fromhex),
    "xml": ("xml", lambda field: field.removeprefix("\ufeff")),
}


def translate_type(declaration):
    name, _, size = declaration.rstrip(")").partition("(")
    replacement, parse = TYPES[name]
    return replacement.format(size).replace("varchar(max)", "text"), parse


def terminator(with_list, keyword):
    """As a regular expression. A final \\n stands for either line end."""
    spelled = re.search(keyword + r" = '(.*?)'", with_list)[1]
    return re.escape(spelled).replace(r"\\t", r"\t").replace(r"\\n", r"\r?\n")


def read_rows(path, with_list, parsers):
    text = path.read_bytes().decode("utf-16" if "widechar" in with_list else "cp1252")
    field_end = terminator(with_list, "FIELDTERMINATOR")
    row_end = terminator(with_list, "ROWTERMINATOR")
    row = re.compile(field_end.join(["(.*?)"] * len(parsers)) + rf"(?:{row_end}|\Z)", re.S)
    return [
        tuple(
            parse(field.strip("\0")) if field else None
            for parse, field in zip(parsers, match.groups())
        )
        for match in row.finditer(text)
    ]


def check_file(connection, path, entry):
    schema, table = entry["table"].split(".")
    types, parsers = zip(*map(translate_type, entry["columns"].values()))
    columns = ", ".join(f'"{name}" {type_}' for name, type_ in zip(entry["columns"], types))
    connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
    connection.execute(f"CREATE TABLE {schema}.{table} ({columns})")

    arguments = [f"[{schema}].[{table}]", str(path), entry["with"]]
    connection.execute("CALL bulk_insert(%s, %s, %s)", arguments)
    loaded = connection.execute(f"TABLE {schema}.{table}").fetchall()

    assert len(loaded) == entry["rows"], f"{path.name}: {len(loaded)} rows"
    assert sum(row.count(None) for row in loaded) == entry["empty_fields"], path.name
    differing = set(loaded) ^ set(read_rows(path, entry["with"], parsers))
    assert not differing, f"{path.name}: {repr(differing)[:2000]}"


def main():
    folder = Path(sys.argv[1])
    tables = json.loads((folder / "tables.json").read_text())
    assert len(tables) == 59
    with psycopg.connect(autocommit=True) as connection:
        connection.execute("CREATE EXTENSION csvparse")
        for name, entry in tables.items():
            check_file(connection, folder / name, entry)


main()
