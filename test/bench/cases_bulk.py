"""The bulk writer, against a hand-written loop and the receiving routine; and bulk_insert."""

import json
from typing import Iterator

from files import TYPED, typed
from harness import Case

ROWS = 1_000_000
COLUMNS = ", ".join(f"{name} {kind}" for name, kind in TYPED.columns.items())

# For each routine, the type that it takes and the table that it fills.
ROUTINES = {
    "keep": ("typed_row", "bulk_sink"),
    "keep_keyed": ("typed_row", "bulk_keyed"),
    "keep_checked": ("bulk_keyed", "bulk_keyed"),
}
FUNCTIONS = "".join(
    f"""CREATE FUNCTION {name}(batch {row_type}[]) RETURNS void LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO {sink} SELECT * FROM unnest(batch); END';"""
    for name, (row_type, sink) in ROUTINES.items()
)

SETUP = f"""
    CREATE TYPE typed_row AS ({COLUMNS});
    CREATE TABLE bulk_feed AS TABLE typed_fdw;
    VACUUM ANALYZE bulk_feed;
    CREATE TABLE bulk_sink ({COLUMNS});
    CREATE TABLE bulk_keyed (LIKE bulk_sink, PRIMARY KEY (id), CHECK (price >= 0));
    {FUNCTIONS}

    -- Immutable, so that a prepared statement holds its results as constants.
    CREATE FUNCTION ready(row_type anyelement, after int, size int) RETURNS anyarray
    IMMUTABLE LANGUAGE plpgsql AS $$
    DECLARE
        batch ALIAS FOR $0;
    BEGIN
        EXECUTE format('SELECT array_agg(ROW(f.*)::%s) FROM bulk_feed AS f '
                       'WHERE id > $1 AND id <= $2', pg_typeof(row_type))
        INTO batch USING after, after + size;
        RETURN batch;
    END $$;

    CREATE PROCEDURE hand_written(size int) LANGUAGE plpgsql AS $$
    DECLARE
        item typed_row;
        batch typed_row[] := '{{}}';
    BEGIN
        FOR item IN SELECT * FROM typed_fdw LOOP
            batch := array_append(batch, item);
            IF cardinality(batch) = size THEN
                PERFORM keep(batch);
                batch := '{{}}';
            END IF;
        END LOOP;
        PERFORM keep(batch);
    END $$;
"""


def options(size: int) -> str:
    return json.dumps({"batch_size": size, "max_call_size": "256MB"})


def label(size: int) -> str:
    return "one call" if size == ROWS else f"batches of {size}"


def from_file(size: int) -> Case:
    return Case(
        f"bulk_write_csv typed, {label(size)}",
        f"CALL bulk_write_csv(csv_file('{TYPED.path}'), 'keep', '{{}}', '{options(size)}')",
        f"CALL hand_written({size})",
        "file_fdw loop",
        2,
        [TYPED.setup(), SETUP],
        reset="TRUNCATE bulk_sink; CHECKPOINT",
        result=TYPED.digest("bulk_sink"),
    )


def from_table(name: str, size: int, routine: str = "keep", target: float = 0.8) -> Case:
    """The baseline is the floor, so a target of 0.8 allows 25% on top of it."""
    row_type, sink = ROUTINES[routine]
    calls = (f"{routine}(ready(NULL::{row_type}, {at}, {size}))" for at in range(0, ROWS, size))
    statement = f"{routine}_{size}"
    return Case(
        f"bulk_write {name}, {label(size)}",
        f"CALL bulk_write('bulk_feed', '{routine}', '{{}}', '{options(size)}')",
        f"EXECUTE {statement}",
        "routine alone",
        target,
        [TYPED.setup(), SETUP, f"PREPARE {statement} AS SELECT {', '.join(calls)}"],
        reset=f"TRUNCATE {sink}; CHECKPOINT",
        result=TYPED.digest(sink),
    )


def small_calls(rows: int, repeats: int, source: str, routine: str) -> Case:
    """Finding the routine and matching the columns is all the work here."""
    loop = f"DO $$ BEGIN FOR i IN 1..{repeats} LOOP {{}}; END LOOP; END $$"
    return Case(
        f"bulk_write {source}, {rows} rows x {repeats}",
        loop.format(f"CALL bulk_write('{source}', '{routine}')"),
        loop.format("PERFORM keep(array_agg(ROW(f.*)::typed_row)) FROM bulk_few AS f"),
        "array_agg",
        0.25,
        [TYPED.setup(), SETUP, f"CREATE TABLE bulk_few AS TABLE bulk_feed LIMIT {rows}"],
        reset="TRUNCATE bulk_sink",
        result=TYPED.digest("bulk_sink"),
    )


def small_inserts(rows: int, repeats: int) -> Case:
    file = typed(f"typed{rows}_", rows)
    loop = f"DO $$ BEGIN FOR i IN 1..{repeats} LOOP {{}}; END LOOP; END $$"
    with_list = "FORMAT = ''CSV'', FIRSTROW = 2, TABLOCK"
    return Case(
        f"bulk_insert, {rows} rows x {repeats}",
        loop.format(f"CALL bulk_insert('[dbo].[BulkSink]', '{file.path}', '{with_list}')"),
        loop.format(f"COPY bulk_sink FROM '{file.path}' (FORMAT csv, HEADER)"),
        "COPY",
        0.7,
        [TYPED.setup(), SETUP, file.setup()],
        reset="TRUNCATE bulk_sink",
        result=TYPED.digest("bulk_sink"),
    )


def cases() -> Iterator[Case]:
    for size in (ROWS, 20_000):
        yield from_file(size)
        yield from_table("bare sink", size)
        yield from_table("keyed sink", size, "keep_keyed")
    # Here the writer also checks a key and a constraint, which ready arrays are spared.
    yield from_table("table as type", 20_000, "keep_checked", 0.6)
    yield small_calls(10, 5000, "bulk_few", "keep")
    yield small_calls(10, 5000, "[dbo].[BulkFew]", "[dbo].[Keep]")
    yield small_inserts(10, 5000)
