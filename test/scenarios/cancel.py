"""Cancels calls in mid-work. The wait is in the backend's CPU time, which load does not stretch."""

import gzip
import os
import re

from support import (
    IS_LARGE,
    connect,
    in_background,
    piped,
    proc,
    repeated,
    wait_until,
    zipped,
    zstd,
)

# Seconds of work after which to cancel.
MOMENTS = (0.1, 0.3, 0.5, 0.8, 1.2, 1.8, 2.5) if IS_LARGE else (0.2,)

# The larger is nearly as long as a record may be.
RECORD_MEGABYTES = 250 if IS_LARGE else 64

KEYS = 2_000_000 if IS_LARGE else 500_000

# An internal error, or a bad option or table in a case, which would then test nothing.
UNEXPECTED = ("XX", "22023", "42P01")

WIDE = ", ".join(f"a_rather_long_column_name_{n} int" for n in range(1600))
SETUP = f"""
    CREATE TABLE item (id int CHECK (id > 0), name text);
    CREATE TABLE wide ({WIDE});
    CREATE TABLE keyed (id int PRIMARY KEY, name text);
    CREATE INDEX ON keyed (name);
    CREATE TABLE parent AS SELECT generate_series(0, {KEYS}) AS id;
    ALTER TABLE parent ADD PRIMARY KEY (id);
    CREATE TABLE child (id int REFERENCES parent, name text);
    CREATE TABLE periods (id int, name text, since int, until int);
"""

FIELDS = "SELECT count(*) FROM parse_csv_fields({}, options => '{}')"
ROWS = "SELECT count(*) FROM parse_csv_as(NULL::item, {}, '{}')"
WIDE_ROWS = "SELECT count(*) FROM parse_csv_as(NULL::wide, {}, '{}')"
CHECK = "SELECT count(*) FROM check_csv(NULL::item, {}, '{}')"
LOAD = "SELECT load_csv('item', {}, '{}')"
LOAD_KEYED = LOAD.replace("item", "keyed")
LOAD_CHILD = LOAD.replace("item", "child")
LOAD_PERIODS = LOAD.replace("item", "periods")
EXPORT = "SELECT length(to_csv($$SELECT * FROM parse_csv_fields({})$$, '{}'))"
SNIFF = "SELECT sniff_csv({}, '{}')"

HEADER = b"id,name\n"
REJECTS = '{"reject_table": "rejects"}'
PACKED_ROWS = gzip.compress(b"1,a\n" * 250000)
KEYED_ROWS = b"".join(b"%d,name %d\n" % (n * 1000003 % KEYS, n * 617 % KEYS) for n in range(KEYS))
HISTORY = """{"mode": "upsert", "key": "name", "version": "id", "target_version": "since",
              "history": {"from": "since", "to": "until"}}"""
MANY_NAMES = b"".join(b",some_other_long_heading_%d" % n for n in range(90000))


def one_record(start, piece, end=b"\n"):
    return [start, *repeated(piece, RECORD_MEGABYTES), end]


# What the input is, the call, its options, and the input's parts.
CASES = [
    ("plain rows", LOAD, "{}", [HEADER, repeated(b"1,a\n")]),
    ("an endless archive", LOAD, "{}", [gzip.compress(HEADER), repeated(PACKED_ROWS)]),
    ("an endless archive to hash", LOAD, '{"log_table": "loads"}', [repeated(PACKED_ROWS)]),
    ("endless zstd", LOAD, "{}", [zstd(HEADER), repeated(zstd(b"1,a\n" * 250000))]),
    ("a zip archive", LOAD, "{}", [zipped(HEADER + b"1,a\n" * 20_000_000)]),
    ("index entries to sort", LOAD_KEYED, "{}", [HEADER, KEYED_ROWS]),
    ("an index to build", LOAD_KEYED, '{"mode": "replace"}', [HEADER, KEYED_ROWS]),
    ("parents to lock", LOAD_CHILD, "{}", [HEADER, KEYED_ROWS]),
    ("an upsert", LOAD_KEYED, '{"mode": "upsert"}', [HEADER, KEYED_ROWS]),
    ("one key to upsert", LOAD_KEYED, '{"mode": "upsert"}', [HEADER, *repeated(b"1,a\n", 16)]),
    ("groups", LOAD_KEYED, '{"mode": "upsert", "replace_by": "name"}', [HEADER, KEYED_ROWS]),
    ("histories", LOAD_PERIODS, HISTORY, [HEADER, KEYED_ROWS]),
    ("one long history", LOAD_PERIODS, HISTORY, [HEADER, re.sub(b"name .*", b"a", KEYED_ROWS)]),
    ("an export", EXPORT, '{"compression": "gzip"}', [repeated(b"1,a\n")]),
    ("blank lines", FIELDS, "{}", [repeated(b"\n")]),
    ("blank lines for a header", ROWS, "{}", [repeated(b"\n")]),
    ("skipped lines", FIELDS, '{"skip_rows": 999999999999}', [repeated(b"a\n")]),
    ("a footer", FIELDS, '{"skip_footer": 999999999}', [repeated(b"abcdefg\n")]),
    ("bad values", CHECK, "{}", [HEADER, repeated(b"x,a\n")]),
    ("broken constraints", LOAD, REJECTS, [HEADER, repeated(b"0,a\n")]),
    ("stray quotes", ROWS, '{"on_error": "ignore"}', [HEADER, repeated(b'1,"a\n')]),
    ("a field of quotes", FIELDS, "{}", one_record(b'"', b'""', b'"')),
    ("a field of stray quotes", FIELDS, '{"stray_quotes": "keep"}', one_record(b'"', b'a"')),
    ("a field of line breaks", FIELDS, "{}", one_record(b'"', b"\n", b'"')),
    ("a field of NULs", FIELDS, '{"nul_bytes": "strip"}', one_record(b"", b"\0")),
    ("a field of bad bytes", CHECK, "{}", one_record(HEADER + b"1,", b"\xff")),
    ("a long number", ROWS, "{}", one_record(HEADER, b"1", b",a\n")),
    ("nearly delimiters", FIELDS, '{"delimiter": "%sb"}' % ("a" * 31), one_record(b"", b"a")),
    ("undecodable bytes", FIELDS, '{"encoding": "ASCII"}', [repeated(b"\xff")]),
    ("a long heading", ROWS, "{}", one_record(b"id,", "é".encode())),
    ("a long heading to sniff", SNIFF, "{}", one_record(b"id,", b"aB")),
    ("a long value to sniff", SNIFF, "{}", one_record(HEADER + b"1,", b"1")),
    ("many headings", WIDE_ROWS, "{}", [b"a_rather_long_column_name_0" + MANY_NAMES]),
    ("equal headings", SNIFF, "{}", [b",".join([b"the_very_same_heading"] * 1600)]),
]


def cpu_seconds(connection):
    fields = (proc(connection) / "stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def answer_time(query, options, parts, moment):
    """A call that ends by itself in that time has answered too."""
    with connect() as connection, piped(*parts) as source:
        connection.execute("BEGIN")
        call = in_background(lambda: connection.execute(query.format(source, options)))
        wait_until(lambda: call.done() or cpu_seconds(connection) >= moment)
        connection.cancel()
        cancelled_at = cpu_seconds(connection)
        error = call.exception(30)
        assert error is None or not error.sqlstate.startswith(UNEXPECTED), error
        seconds = cpu_seconds(connection) - cancelled_at
        connection.rollback()
        return seconds


def main():
    with connect() as connection:
        connection.execute(SETUP)
    slowest = 0
    for name, *case in CASES:
        seconds = max(answer_time(*case, moment) for moment in MOMENTS)
        print(f"{seconds:.2f} s: {name}", flush=True)
        slowest = max(slowest, seconds)
    assert slowest < 1


main()
