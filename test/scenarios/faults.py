"""Strikes each way of writing with each fault, at a point where it has written most of its rows.

Another session holds an uncommitted row with one of the keys, and so keeps the writer there.
"""

import os
import socket
from pathlib import Path

from psycopg.errors import OperationalError, QueryCanceled
from support import connect, in_background, kill_backend, proc, value, wait_until

ROWS = 20000
HELD_KEY = 17500
BATCH = 5000
FILE = Path(os.environ["SCRATCH"]) / "faults.csv"
SOURCE = f"csv_file('{FILE}')"

SETUP = f"""
    CREATE EXTENSION amcheck;
    CREATE TABLE target (id int PRIMARY KEY, name text);
    CREATE INDEX target_name ON target (name);
    CREATE TABLE stage AS
    SELECT id, 'new ' || id * 617 % 1009 AS name FROM generate_series(1, {ROWS}) AS id;
    CREATE PROCEDURE append(items target[]) LANGUAGE sql
    AS 'INSERT INTO target SELECT * FROM unnest(items)';
"""
OLD_ROWS = "INSERT INTO target SELECT id, 'old' FROM generate_series(1, 3000) AS id"
CONTENT = "SELECT md5(coalesce(string_agg(t::text, '' ORDER BY id), '')) FROM ({}) AS t"
IN_BATCHES = f'"batch_size": {BATCH}'

WRITES = [
    f"SELECT load_csv('target', {SOURCE})",
    f"""SELECT load_csv('target', {SOURCE}, '{{"reject_table": "rejects"}}')""",
    "COPY target FROM STDIN (FORMAT csvparse)",
    "COPY target FROM STDIN (FORMAT csvparse, log_table loads)",
    f"""CALL load_files('target', '{FILE}', '{{"log_table": "loads"}}')""",
    "COPY target FROM STDIN (FORMAT csvparse, procedure append)",
    f"INSERT INTO target SELECT * FROM parse_csv_as(NULL::target, {SOURCE})",
    "CALL upsert_from_stage('target', 'stage')",
    f"CALL upsert_from_csv('target', {SOURCE})",
    f"CALL bulk_write('stage', 'append', options => '{{{IN_BATCHES}}}')",
    f"""CALL bulk_write_csv({SOURCE}, 'append',
                            options => '{{{IN_BATCHES}, "commit": "batch"}}')""",
]


def write(writer, statement):
    if statement.startswith("COPY"):
        with writer.cursor().copy(statement) as copy:
            copy.write(FILE.read_bytes())
    else:
        writer.execute(statement)


def open_files(writer):
    """Those of the backend that are the source or temporary."""
    paths = [os.path.realpath(link) for link in (proc(writer) / "fd").iterdir()]
    return [path for path in paths if path == str(FILE) or "pgsql_tmp" in path]


def cancel(writer):
    writer.cancel()


def time_out(writer):
    """The timeout was set before the call."""


def drop_client(writer):
    backend = proc(writer)
    with socket.socket(fileno=os.dup(writer.fileno())) as client:
        client.shutdown(socket.SHUT_RDWR)
    wait_until(lambda: not backend.exists())


def interrupt(statement, fault):
    writer, holder = connect(), connect()
    is_held = f"SELECT pg_blocking_pids({writer.info.backend_pid}) <> '{{}}'"
    holder.execute(f"BEGIN; INSERT INTO target VALUES ({HELD_KEY})")
    if fault is time_out:
        writer.execute("SET statement_timeout = 500")

    call = in_background(lambda: write(writer, statement))
    wait_until(lambda: call.done() or value(holder, is_held))
    if fault is not time_out:
        assert not call.done(), call.exception()
        assert str(FILE) in open_files(writer) or "load_csv" not in statement
    fault(writer)

    if fault in (cancel, time_out):
        assert isinstance(call.exception(60), QueryCanceled), call.exception()
        assert open_files(writer) == []
    else:
        assert isinstance(call.exception(60), OperationalError), call.exception()
    writer.close()
    holder.close()


def content(query):
    with connect() as connection:
        return value(connection, CONTENT.format(query))


def check_sound():
    with connect() as connection:
        assert value(connection, "SELECT count(*) FROM verify_heapam('target')") == 0
        connection.execute("SELECT bt_index_parent_check('target_pkey', true, true)")
        connection.execute("SELECT bt_index_parent_check('target_name', true, true)")


def reset(statement):
    with connect() as connection:
        connection.execute("DELETE FROM target; DROP TABLE IF EXISTS loads")
        if "upsert" in statement:
            connection.execute(OLD_ROWS)


def check_fault(statement, fault):
    reset(statement)
    allowed = [content("TABLE target")]
    if '"commit"' in statement:
        # On a slow machine the timeout may come before the held key does.
        counts = range(0, HELD_KEY, BATCH)[0 if fault is time_out else -1 :]
        allowed = [content(f"SELECT * FROM stage WHERE id <= {count}") for count in counts]

    interrupt(statement, fault)
    assert content("TABLE target") in allowed
    check_sound()


def check_commit_survives(statement):
    reset(statement)
    writer = connect()
    write(writer, statement)
    assert open_files(writer) == []
    kill_backend(writer)
    writer.close()
    assert content("TABLE target") == content("TABLE stage")
    check_sound()


def check_cut_stream():
    """A client that goes away after a whole line has not sent a whole file."""
    reset("")
    writer = connect()
    writer.pgconn.exec_(b"COPY target FROM STDIN (FORMAT csvparse)")
    writer.pgconn.put_copy_data(FILE.read_bytes())
    wait_until(lambda: writer.pgconn.flush() == 0)
    drop_client(writer)
    writer.close()
    assert content("TABLE target") == content("SELECT * FROM stage LIMIT 0")
    check_sound()


def main():
    FILE.write_text(
        "id,name\n" + "".join(f"{n},new {n * 617 % 1009}\n" for n in range(1, ROWS + 1))
    )
    with connect() as connection:
        connection.execute(SETUP)
    for statement in WRITES:
        for fault in (cancel, time_out, drop_client, kill_backend):
            print(fault.__name__, statement, flush=True)
            check_fault(statement, fault)
        check_commit_survives(statement)
    check_cut_stream()
    FILE.unlink()


main()
