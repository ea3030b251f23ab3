"""Streams files through a pipe. One that is refused has no end, so the refusal must be early."""

import re
import time

from psycopg.errors import ProgramLimitExceeded
from support import IS_LARGE, connect, piped, proc, repeated, value

HEADER = b"id,name,amount,day\n"
ROW = b'12345,"a name, with ""quotes"" and some more words to fill a line",1234.50,04.03.2024\n'
SIZES = (100, 5120) if IS_LARGE else (10, 100)

COUNT_FIELDS = "SELECT count(*) FROM parse_csv_fields({}, skip_header => true)"
COUNT_ROWS = "SELECT count(*) FROM parse_csv_as(NULL::item, {})"
LOAD = "SELECT loaded FROM load_csv('item', {})"
LOAD_WITH_REJECTS = """SELECT loaded FROM load_csv('item', {}, '{{"reject_table": "rejects"}}')"""
LOAD_LATIN = """SELECT loaded FROM load_csv('item', {}, '{{"encoding": "windows-1252"}}')"""
CHECK = "SELECT count(*) FROM check_csv(NULL::item, {})"

TOO_LONG = "record is longer than 256 MB"
TOO_WIDE = "record has more than 100000 fields"
TOO_FAR = "cannot look ahead by more than 256 MB"


def peak_megabytes(connection):
    return int(re.search(r"VmHWM:\s*(\d+)", (proc(connection) / "status").read_text())[1]) / 1024


def check_refusal(query, start, piece, message):
    with connect() as connection, piped(start, repeated(piece)) as source:
        started = time.monotonic()
        try:
            connection.execute(query.format(source))
        except ProgramLimitExceeded as error:
            assert error.diag.message_primary == message, error
            assert error.diag.message_hint
        else:
            raise AssertionError(f"no refusal: {message}")
        seconds = time.monotonic() - started
        print(f"{message}: {seconds:.2f} s, {peak_megabytes(connection):.0f} MB")


def check_refusals():
    unquoted = ROW.replace(b'"', b"")
    check_refusal(LOAD, HEADER + b'1,"', unquoted, TOO_LONG)
    check_refusal(COUNT_FIELDS, b'"', unquoted, TOO_LONG)
    check_refusal(COUNT_ROWS, HEADER, b"x", TOO_LONG)
    check_refusal(LOAD_WITH_REJECTS, HEADER, b"x", TOO_LONG)
    check_refusal(LOAD, b"", b"x", TOO_LONG)
    check_refusal(LOAD, HEADER, b"x,", TOO_WIDE)
    check_refusal(COUNT_FIELDS, b"", b"x,", TOO_WIDE)
    check_refusal(LOAD, b"", b" " * 1000 + b"\n", TOO_FAR)


def check_just_below_limits():
    sizes = "SELECT ARRAY[cardinality(fields), octet_length(fields[1])] FROM parse_csv_fields({})"
    with connect() as connection, piped(b"x" + b"," * 99999) as source:
        assert value(connection, sizes.format(source)) == [100000, 1]

    columns = 'SELECT count(*) FROM parse_csv({}, options => \'{{"extra_fields": "ignore"}}\')'
    with connect() as connection, piped(b",,,,,", repeated(b"x", 255), b"\nlast") as source:
        assert value(connection, columns.format(source)) == 2


def check_one_quote_costs_one_record():
    """The quote is given up on at the limit, and the rest of the file is read."""
    row = b"1," + b"x" * 1000 + b",,\n"
    with connect() as connection, piped(HEADER + b'1,"', repeated(row, 300)) as source:
        assert value(connection, CHECK.format(source)) == 1


def peak_for(query, megabytes):
    rows = next(repeated(ROW)).count(b"\n") * megabytes
    with connect() as connection, piped(HEADER, repeated(ROW, megabytes)) as source:
        assert value(connection, query.format(source)) == (0 if query == CHECK else rows)
        peak = peak_megabytes(connection)
        connection.execute("TRUNCATE item")
        return peak


def check_flat(query):
    small, large = (peak_for(query, megabytes) for megabytes in SIZES)
    print(f"{small:.1f} MB for {SIZES[0]} MB, {large:.1f} MB for {SIZES[1]} MB: {query}")
    assert large < small + 2


def check_index_queues_are_bounded():
    """Entries in no order wait to be sorted, in at most maintenance_work_mem."""
    rows = b"".join(b"%d,,,\n" % (n * 6170 % 10007) for n in range(10000))
    peaks = []
    for megabytes in (2, 100 if IS_LARGE else 8):
        with connect() as connection, piped(HEADER, repeated(rows, megabytes)) as source:
            connection.execute("SET work_mem = '1MB'; SET maintenance_work_mem = '4MB'")
            connection.execute("CREATE INDEX item_id ON item (id)")
            connection.execute(LOAD.format(source))
            peaks.append(peak_megabytes(connection))
            connection.execute("TRUNCATE item; DROP INDEX item_id")
    print(f"{peaks[0]:.1f} MB, then {peaks[1]:.1f} MB with an index")
    assert peaks[1] < peaks[0] + 4


def main():
    with connect() as connection:
        connection.execute("CREATE DOMAIN cents AS numeric CHECK (VALUE > 0)")
        connection.execute("CREATE TABLE item (id int, name text, amount cents, day date)")
        connection.execute(LOAD_WITH_REJECTS.format("''"))
    check_refusals()
    check_just_below_limits()
    check_one_quote_costs_one_record()
    for query in (COUNT_FIELDS, COUNT_ROWS, CHECK, LOAD, LOAD_LATIN, LOAD_WITH_REJECTS):
        check_flat(query)
    check_index_queues_are_bounded()


main()
