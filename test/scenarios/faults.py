"""Strikes each way of writing with each fault, at a point where it has written most of its rows.

Another session holds a lock that one of the last rows needs, and so keeps the writer there.
"""

import gzip
import json
import os
import random
import socket
from dataclasses import dataclass
from pathlib import Path

from psycopg.errors import OperationalError, QueryCanceled
from support import connect, in_background, kill_backend, proc, value, wait_until, zipped, zstd

ROWS = 20000
HELD_KEY = 17500
BATCH = 5000
FOLDER = Path(os.environ["SCRATCH"]) / "faults"
FILE = FOLDER / "rows.csv"
EXPORT = FOLDER / "export.csv.gz"
SOURCE = f"csv_file('{FILE}')"

SETUP = f"""
    CREATE EXTENSION amcheck;
    CREATE TABLE stage AS
    SELECT id, 'new ' || id * 617 % 1009 AS name FROM generate_series(1, {ROWS}) AS id;
    CREATE TABLE parent (id int PRIMARY KEY);
    INSERT INTO parent SELECT id FROM stage;
"""
RESET = """
    DROP TABLE IF EXISTS target, loads, rejects CASCADE;
    CREATE TABLE target (id int PRIMARY KEY, name text);
    CREATE INDEX ON target (name);
    CREATE PROCEDURE append(items target[]) LANGUAGE sql
    AS 'INSERT INTO target SELECT * FROM unnest(items)';
"""
OLD_ROWS = "INSERT INTO target SELECT id, 'old' FROM generate_series(1, 3000) AS id;"
FOREIGN_KEY = "ALTER TABLE target ADD FOREIGN KEY (id) REFERENCES parent;"
PERIODS = """
    ALTER TABLE target DROP CONSTRAINT target_pkey,
        ADD since date DEFAULT '2000-01-01', ADD until date;
    CREATE UNIQUE INDEX ON target (id) WHERE until IS NULL;
"""
HOLD_KEY = f"INSERT INTO target VALUES ({HELD_KEY})"
HOLD_PARENT = f"SELECT FROM parent WHERE id = {HELD_KEY} FOR UPDATE"
CONTENT = "SELECT md5(coalesce(string_agg(t::text, '' ORDER BY t), '')) FROM ({}) AS t"
IN_BATCHES = f'"batch_size": {BATCH}'


@dataclass
class Way:
    statement: str
    setup: str = ""
    hold: str = HOLD_KEY
    result: str = "TABLE target"  # which equals the stage once the statement has succeeded
    spills: bool = False


def load(suffix="", **options):
    return f"SELECT load_csv('target', csv_file('{FILE}{suffix}'), '{json.dumps(options)}')"


WAYS = [
    Way(load()),
    Way(
        load(reject_table="rejects"),
        "ALTER TABLE target ADD CHECK (id % 3000 <> 0)",
        result="TABLE target UNION ALL SELECT stage.* FROM stage JOIN rejects ON line = id + 1",
    ),
    Way(load(".gz"), FOREIGN_KEY, HOLD_PARENT),
    Way(load(".zst", log_table="loads"), spills=True),
    Way(load(".zip")),
    Way(load(mode="replace"), OLD_ROWS + FOREIGN_KEY, HOLD_PARENT),
    Way("COPY target FROM STDIN (FORMAT csvparse)"),
    Way("COPY target FROM STDIN (FORMAT csvparse, log_table loads)", spills=True),
    Way(
        "COPY target FROM STDIN (FORMAT csvparse, mode upsert)", OLD_ROWS + FOREIGN_KEY, HOLD_PARENT
    ),
    Way("COPY target FROM STDIN (FORMAT csvparse, procedure append)"),
    Way(f"""CALL load_files('target', '{FILE}', '{{"log_table": "loads"}}')"""),
    Way(f"CALL bulk_insert('target', '{FILE}', $$FORMAT = 'CSV', FIRSTROW = 2$$)"),
    Way(f"INSERT INTO target SELECT * FROM parse_csv_as(NULL::target, {SOURCE})"),
    Way("CALL upsert_from_stage('target', 'stage')", OLD_ROWS),
    Way(f"CALL upsert_from_csv('target', csv_file('{FILE}.zip'))", OLD_ROWS, spills=True),
    Way(
        load(mode="upsert", key="id", history={"from": "since", "to": "until"}),
        OLD_ROWS + PERIODS,
        result="SELECT id, name FROM target WHERE until IS NULL",
    ),
    Way(
        load(mode="upsert", replace_by="name"),
        "INSERT INTO target SELECT -id, name FROM stage WHERE id <= 3000",
    ),
    Way(f"CALL bulk_write('stage', 'append', options => '{{{IN_BATCHES}}}')"),
    Way(
        f"""CALL bulk_write_csv({SOURCE}, 'append',
                                options => '{{{IN_BATCHES}, "commit": "batch"}}')"""
    ),
]


def write(writer, statement):
    if statement.startswith("COPY"):
        with writer.cursor().copy(statement) as copy:
            copy.write(FILE.read_bytes())
    else:
        writer.execute(statement)


def open_files(writer):
    """Those of the backend that are a source, an export or temporary."""
    paths = [os.path.realpath(link) for link in (proc(writer) / "fd").iterdir()]
    return [path for path in paths if str(FOLDER) in path or "pgsql_tmp" in path]


def cancel(writer):
    writer.cancel()


def time_out(writer):
    """The timeout was set before the call."""


def drop_client(writer):
    backend = proc(writer)
    with socket.socket(fileno=os.dup(writer.fileno())) as client:
        client.shutdown(socket.SHUT_RDWR)
    wait_until(lambda: not backend.exists())


def interrupt(way, fault):
    writer, holder = connect(), connect()
    is_held = f"SELECT pg_blocking_pids({writer.info.backend_pid}) <> '{{}}'"
    holder.execute(f"BEGIN; {way.hold}")
    if fault is time_out:
        writer.execute("SET statement_timeout = 500")

    call = in_background(lambda: write(writer, way.statement))
    wait_until(lambda: call.done() or value(holder, is_held))
    if fault is not time_out:
        assert not call.done(), call.exception()
        assert not way.spills or any("pgsql_tmp" in path for path in open_files(writer))
    fault(writer)

    if fault in (cancel, time_out):
        assert isinstance(call.exception(60), QueryCanceled), call.exception()
        assert open_files(writer) == []
    else:
        assert isinstance(call.exception(60), OperationalError), call.exception()
    if fault is not kill_backend:
        # Had the writer's backend crashed on its way out, this one would be gone too.
        holder.execute("SELECT")
    writer.close()
    holder.close()


def content(query):
    with connect() as connection:
        return value(connection, CONTENT.format(query))


def check_sound():
    with connect() as connection:
        assert value(connection, "SELECT count(*) FROM verify_heapam('target')") == 0
        connection.execute(
            """SELECT bt_index_parent_check(indexrelid, true, true)
               FROM pg_index WHERE indrelid = 'target'::regclass"""
        )


def reset(setup=""):
    with connect() as connection:
        connection.execute(RESET + setup)


def check_fault(way, fault):
    reset(way.setup)
    allowed = [content("TABLE target")]
    if '"commit"' in way.statement:
        # On a slow machine the timeout may come before the held key does.
        counts = range(0, HELD_KEY, BATCH)[0 if fault is time_out else -1 :]
        allowed = [content(f"SELECT * FROM stage WHERE id <= {count}") for count in counts]

    interrupt(way, fault)
    assert content("TABLE target") in allowed
    check_sound()


def check_commit_survives(way):
    """It runs on what the last fault has left, so a log must not take that call for a load."""
    if '"commit"' in way.statement:
        reset()
    writer = connect()
    write(writer, way.statement)
    assert open_files(writer) == []
    kill_backend(writer)
    writer.close()
    assert content(way.result) == content("TABLE stage")
    check_sound()


def check_export(fault):
    """The file of an earlier export stays. Only a crash may leave a part, under a hidden name."""
    rows = f"SELECT *, CASE id WHEN {HELD_KEY} THEN pg_advisory_xact_lock(1) END FROM stage"
    way = Way(f"SELECT export_csv('{rows}', '{EXPORT}')", hold="SELECT pg_advisory_xact_lock(1)")
    EXPORT.write_text("earlier")
    EXPORT.chmod(0o666)
    interrupt(way, fault)
    assert EXPORT.read_text() == "earlier"
    assert len(list(FOLDER.glob(".*"))) == (fault is kill_backend)


def check_cut_stream():
    """A client that goes away after a whole line has not sent a whole file."""
    reset()
    writer = connect()
    writer.pgconn.exec_(b"COPY target FROM STDIN (FORMAT csvparse)")
    writer.pgconn.put_copy_data(FILE.read_bytes())
    wait_until(lambda: writer.pgconn.flush() == 0)
    drop_client(writer)
    writer.close()
    assert content("TABLE target") == content("SELECT * FROM stage LIMIT 0")
    check_sound()


def write_files():
    """The zip archive has its keys in no order, so that their index entries are sorted first."""
    lines = [b"%d,new %d\n" % (n, n * 617 % 1009) for n in range(1, ROWS + 1)]
    FOLDER.mkdir()
    FOLDER.chmod(0o777)
    FILE.write_bytes(b"id,name\n" + b"".join(lines))
    Path(f"{FILE}.gz").write_bytes(gzip.compress(FILE.read_bytes()))
    Path(f"{FILE}.zst").write_bytes(zstd(FILE.read_bytes()))
    random.Random(1).shuffle(lines)
    Path(f"{FILE}.zip").write_bytes(zipped(b"id,name\n" + b"".join(lines)))


def main():
    faults = (cancel, time_out, drop_client, kill_backend)
    write_files()
    with connect() as connection:
        connection.execute(SETUP)
    for way in WAYS:
        for fault in faults:
            print(fault.__name__, way.statement, flush=True)
            check_fault(way, fault)
        check_commit_survives(way)
    for fault in faults:
        check_export(fault)
    check_cut_stream()


main()
