#!/usr/bin/env python3
"""Prints the microseconds a row that each routine takes, through each source and at each size."""

import statistics

from files import typed
from harness import Session, psql
from run import SERVER_SETUP

SIZES = [10, 1000, 1_000_000, 10_000_000]

# A text or bytea holds at most 1 GB.
SOURCES = {
    "file": ("csv_file('{}')", SIZES[-1]),
    "text": ("pg_read_file('{}')", SIZES[-2]),
    "bytea": ("pg_read_binary_file('{}')", SIZES[-2]),
}
ROUTINES = {
    "parse_csv": """SELECT count(*)
        FROM parse_csv(SOURCE, options => '{"extra_fields": "ignore"}')""",
    "parse_csv_fields": "SELECT count(*) FROM parse_csv_fields(SOURCE)",
    "parse_csv_as": "SELECT count(*) FROM parse_csv_as(NULL::plain, SOURCE)",
    "check_csv": "SELECT count(*) FROM check_csv(NULL::keyed, SOURCE)",
    "sniff_csv": "SELECT count(*) FROM sniff_csv(SOURCE)",
    "load_csv": "SELECT load_csv('plain', SOURCE)",
    "upsert_from_csv": "CALL upsert_from_csv('keyed', SOURCE)",
    "bulk_write_csv": """CALL bulk_write_csv(SOURCE, 'keep', '{}', '{"batch_size": 10000}')""",
}
TABLES = """
    CREATE TABLE plain (LIKE size10);
    CREATE TABLE keyed (LIKE size10, PRIMARY KEY (id));
    CREATE TYPE plain_row AS ({});
    CREATE PROCEDURE keep(batch plain_row[]) LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO plain SELECT * FROM unnest(batch); END';
"""


def per_row(server: Session, statement: str, rows: int) -> str:
    times = []
    for _ in range(21 if rows <= 1000 else 1):
        server.run("TRUNCATE plain, keyed" + ("; CHECKPOINT" if rows > 1000 else ""))
        times.append(server.run(statement)[1])
    return f"{statistics.median(times) / rows * 1e6:.2f}"


def main() -> None:
    server = psql()
    server.run(SERVER_SETUP)
    files = {rows: typed(f"size{rows}", rows) for rows in SIZES}
    for file in files.values():
        server.run(file.make)
    server.run(files[10].setup())
    server.run(TABLES.format(", ".join(map(" ".join, files[10].columns.items()))))

    paths = [
        (f"{routine}, {name}", statement, source, most)
        for routine, statement in ROUTINES.items()
        for name, (source, most) in SOURCES.items()
    ] + [("\\copy", "\\copy plain from SOURCE (format csvparse)", "'{}'", SIZES[-1])]
    print("| Routine, source | " + " | ".join(f"{rows:,} rows" for rows in SIZES) + " |")
    print("|---|" + "--:|" * len(SIZES))
    for label, statement, source, most in paths:
        cells = [
            per_row(server, statement.replace("SOURCE", source.format(file.path)), rows)
            if rows <= most
            else ""
            for rows, file in files.items()
        ]
        print(f"| {label} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
