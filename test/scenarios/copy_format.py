"""COPY ... (FORMAT csvparse) from psycopg, and what another session sees of a load meanwhile."""

import os
import sys
import time

import psycopg

COPY = "COPY items FROM STDIN (FORMAT csvparse)"
client = psycopg.connect(user="copy_client", autocommit=True)
watcher = psycopg.connect(autocommit=True)
client.execute("SELECT csvparse_version()")


def count():
    return client.execute("SELECT count(*) FROM items").fetchone()[0]


def progress(condition):
    query = f"""SELECT relid::regclass::text, type, bytes_total, tuples_excluded
                FROM pg_stat_progress_copy WHERE bytes_processed > 0 AND {condition}"""
    deadline = time.monotonic() + 60
    while not (row := watcher.execute(query).fetchone()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return row


def failure(chunks):
    try:
        with client.cursor().copy(COPY) as copy:
            for chunk in chunks:
                copy.write(chunk)
    except (psycopg.Error, KeyError) as error:
        return error


def giving_up():
    yield b"id,name\n1,a\n"
    raise KeyError


# Messages may split a record or a character anywhere.
client.execute("TRUNCATE items")
assert failure(bytes([byte]) for byte in 'id,name\r\n1,"é\r\n"'.encode()) is None
assert client.execute("SELECT name FROM items").fetchall() == [("é\r\n",)]

# The connection outlives an error on either side, and nothing is loaded.
client.execute("TRUNCATE items")
error = failure([b"id,name\n1,a\nx,b\n"] + [b"2,c\n" * 100000] * 20)
assert error.sqlstate == "22P02" and 'line 3, column "id"' in error.diag.context
assert failure(giving_up()) is not None
assert count() == 0

# Progress survives the subtransactions of bad records.
with client.cursor().copy(COPY.replace(")", ", on_error ignore)")) as copy:
    copy.write(b"id,name\nx,bad\n" + b"".join(b"%d,name\n" % i for i in range(200000)))
    assert progress("tuples_processed > 1000") == ("items", "PIPE", 0, 1)
assert count() == 200000

# A file's size is known. The load is held at a key that another transaction has inserted.
client.execute("TRUNCATE items")
with psycopg.connect() as blocker, psycopg.connect(autocommit=True) as loader:
    blocker.execute("INSERT INTO items VALUES (250000)")
    loader.pgconn.send_query(f"SELECT load_csv('items', csv_file('{sys.argv[1]}'))".encode())
    assert progress("tuples_processed > 200000") == (
        "items",
        "FILE",
        os.path.getsize(sys.argv[1]),
        0,
    )
    blocker.rollback()
    while loader.pgconn.get_result():
        pass
assert count() == 499991
assert not watcher.execute("SELECT FROM pg_stat_progress_copy").rowcount
