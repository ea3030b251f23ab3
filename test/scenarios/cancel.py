"""Cancels calls in mid-work. The wait is in the backend's CPU time, which load does not stretch."""

import gzip
import os

from support import IS_LARGE, connect, in_background, piped, proc, repeated, wait_until

# Seconds of work after which to cancel.
MOMENTS = (0.1, 0.3, 0.5, 0.8, 1.2, 1.8, 2.5) if IS_LARGE else (0.2,)

# The larger is nearly as long as a record may be.
RECORD_MEGABYTES = 250 if IS_LARGE else 64

WIDE = ", ".join(f"a_rather_long_column_name_{n} int" for n in range(1600))
SETUP = f"""
    CREATE TABLE item (id int CHECK (id > 0), name text);
    CREATE TABLE wide ({WIDE});
"""

FIELDS = "SELECT count(*) FROM parse_csv_fields({}, options => '{}')"
ROWS = "SELECT count(*) FROM parse_csv_as(NULL::item, {}, '{}')"
WIDE_ROWS = "SELECT count(*) FROM parse_csv_as(NULL::wide, {}, '{}')"
CHECK = "SELECT count(*) FROM check_csv(NULL::item, {}, '{}')"
LOAD = "SELECT load_csv('item', {}, '{}')"
SNIFF = "SELECT sniff_csv({}, '{}')"

HEADER = b"id,name\n"
REJECTS = '{"reject_table": "rejects"}'
PACKED_ROWS = gzip.compress(b"1,a\n" * 250000)
MANY_NAMES = b"".join(b",some_other_long_heading_%d" % n for n in range(90000))


def one_record(start, piece, end=b"\n"):
    return [start, *repeated(piece, RECORD_MEGABYTES), end]


# What the input is, the call, its options, and the input's parts.
CASES = [
    ("plain rows", LOAD, "{}", [HEADER, repeated(b"1,a\n")]),
    ("an endless archive", LOAD, "{}", [gzip.compress(HEADER), repeated(PACKED_ROWS)]),
    ("an endless archive to hash", LOAD, '{"log_table": "loads"}', [repeated(PACKED_ROWS)]),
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
        call = in_background(lambda: connection.execute(query.format(source, options)))
        wait_until(lambda: call.done() or cpu_seconds(connection) >= moment)
        connection.cancel()
        cancelled_at = cpu_seconds(connection)
        error = call.exception(30)
        assert error is None or not error.sqlstate.startswith("XX"), error
        return cpu_seconds(connection) - cancelled_at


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
