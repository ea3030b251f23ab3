"""Sends seeded rows to one procedure from psycopg, from a table and from CSV."""

import csv
import io
import random
from datetime import date, timedelta
from decimal import Decimal

import psycopg
from psycopg.types.composite import CompositeInfo, register_composite
from psycopg.types.json import Jsonb

SETUP = """
    CREATE EXTENSION csvparse;
    CREATE TYPE store_type AS (id int, name text, opened date, rent numeric(8, 2));
    CREATE TABLE feed OF store_type;
    CREATE TABLE stores (region text, place bigint, store store_type);
    CREATE PROCEDURE replace_region(stores store_type[], region text) LANGUAGE sql AS $$
        DELETE FROM stores AS s WHERE s.region = replace_region.region;
        INSERT INTO stores SELECT region, n, stores[n] FROM generate_subscripts(stores, 1) AS n;
    $$;
"""
PIECES = ["O'Neil", 'a,(b)"', "\\", "{x}", " ", "\n", "NULL", "é", "%s", ";"]
REGION = "north'; --"


def make_rows(count):
    rng = random.Random(1)
    return [
        (
            n,
            "".join(rng.choices(PIECES, k=rng.randrange(4))),
            rng.choice([None, date(2000, 1, 1) + timedelta(rng.randrange(9000))]),
            rng.choice([None, Decimal(rng.randrange(-99999, 99999)) / 100]),
        )
        for n in range(count)
    ]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([("Id", "Name", "Opened", "Rent"), *rows])
    return text.getvalue().encode()


def check_arrival(connection, rows, statement, arguments):
    connection.execute("INSERT INTO stores VALUES (%s, 0, NULL)", [REGION])
    connection.execute(statement, arguments)
    query = "SELECT (store).* FROM stores WHERE region = %s ORDER BY place"
    assert connection.execute(query, [REGION]).fetchall() == rows, statement


def check_all_routes(connection, store_type, rows):
    parameters = Jsonb({"region": REGION})
    connection.execute("TRUNCATE feed")
    connection.cursor().executemany("INSERT INTO feed VALUES (%s, %s, %s, %s)", rows)

    direct = "CALL replace_region(%s::store_type[], %s)"
    check_arrival(connection, rows, direct, [[store_type(*row) for row in rows], REGION])
    from_table = "CALL bulk_write(%s, 'replace_region', %s)"
    check_arrival(connection, rows, from_table, ["TABLE feed ORDER BY id", parameters])
    from_file = "CALL bulk_write_csv(%b, 'replace_region', %s)"
    check_arrival(connection, rows, from_file, [as_csv(rows), parameters])


def check_commit_modes(connection):
    """A driver opens a transaction unless told otherwise, and then batches cannot commit."""
    statement = "CALL bulk_write('feed', 'replace_region', %s, %s)"
    arguments = [Jsonb({"region": "south"}), Jsonb({"commit": "batch", "batch_size": 499})]
    try:
        with connection.transaction():
            connection.execute(statement, arguments)
    except psycopg.errors.InvalidTransactionTermination as error:
        assert "autocommit" in error.diag.message_hint
    else:
        raise AssertionError("batches were committed inside a transaction")

    connection.execute(statement, arguments)
    query = "SELECT count(*) FROM stores WHERE region = 'south'"
    assert connection.execute(query).fetchone() == (1,)


def main():
    with psycopg.connect(autocommit=True) as connection:
        connection.execute(SETUP)
        info = CompositeInfo.fetch(connection, "store_type")
        register_composite(info, connection)
        for count in (0, 1, 500):
            check_all_routes(connection, info.python_type, make_rows(count))
        check_commit_modes(connection)


main()
