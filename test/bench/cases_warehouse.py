"""History tables, reloads and diffs against the SQL that they replace, on a million keys."""

from harness import SCRATCH, Case

KEYS = 1_000_000
VALUES = ["name", "city", "credit", "since"]
FILES = SCRATCH / "servers"
SMALL_BATCHES = 200

SETUP = f"""
    CREATE TABLE warehouse_rows AS
    SELECT id, 'customer ' || id AS name, 'city ' || id % 5000 AS city,
           (id % 100000 / 100.0)::numeric(12, 2) AS credit, date '2020-01-01' + id % 1500 AS since
    FROM generate_series(1, {KEYS}) AS id;
    CREATE TABLE warehouse_snapshot AS
    SELECT id, name, CASE WHEN id % 50 = 0 THEN 'moved' ELSE city END AS city, credit, since
    FROM warehouse_rows ORDER BY hashint4(id);
    VACUUM ANALYZE warehouse_rows, warehouse_snapshot;
    COPY warehouse_snapshot TO '{FILES}/warehouse.csv' (FORMAT csv, HEADER);
"""
FILE = f"csv_file('{FILES}/warehouse.csv')"
COPY = f"""
    DROP TABLE IF EXISTS pg_temp.copied;
    CREATE TEMPORARY TABLE copied (LIKE warehouse_snapshot);
    COPY copied FROM '{FILES}/warehouse.csv' (FORMAT csv, HEADER);
"""


def row(alias: str) -> str:
    return ", ".join(f"{alias}.{name}" for name in VALUES)


def checksum(table: str) -> str:
    return f"SELECT count(*), sum(hashtextextended(t::text, 0)) FROM {table} AS t"


# Five rows for each key, of which the last is open.
HISTORY = """
    CREATE TABLE warehouse_history AS
    SELECT r.*, make_date(year, 1, 1) AS valid_from,
           CASE WHEN year < 2024 THEN make_date(year + 1, 1, 1) END AS valid_to
    FROM generate_series(2020, 2024) AS year, warehouse_rows AS r ORDER BY year, id;
    ALTER TABLE warehouse_history ADD PRIMARY KEY (id, valid_from);
    CREATE UNIQUE INDEX ON warehouse_history (id) WHERE valid_to IS NULL;
"""
HISTORY_RESET = """
    DELETE FROM warehouse_history WHERE valid_from = '2025-01-01';
    UPDATE warehouse_history SET valid_to = NULL WHERE valid_to = '2025-01-01';
    VACUUM ANALYZE warehouse_history;
"""
HISTORY_OPTIONS = (
    """'{"history": {"from": "valid_from", "to": "valid_to", "as_of": "2025-01-01"}}'"""
)


def update_and_insert(stage: str) -> str:
    return f"""
        BEGIN;
        UPDATE warehouse_history AS t SET valid_to = '2025-01-01' FROM {stage} AS s
        WHERE t.id = s.id AND t.valid_to IS NULL AND ({row("t")}) IS DISTINCT FROM ({row("s")});
        INSERT INTO warehouse_history SELECT s.*, '2025-01-01' FROM {stage} AS s
        WHERE NOT EXISTS (SELECT FROM warehouse_history AS t
                          WHERE t.id = s.id AND t.valid_to IS NULL);
        COMMIT;
    """


def history(name: str, ours: str, baseline: str, target: float, setup: str = "") -> Case:
    return Case(
        name=f"history, {name}",
        ours=ours,
        baseline=baseline,
        baseline_name="COPY, UPDATE, INSERT" if "COPY" in baseline else "UPDATE, INSERT",
        target=target,
        setup=[SETUP, HISTORY] + ([setup] if setup else []),
        reset=HISTORY_RESET,
        result=checksum("(SELECT * FROM warehouse_history WHERE valid_from >= '2024-01-01')"),
    )


def history_cases() -> list[Case]:
    def call(form: str, source: str) -> str:
        arguments = f"'warehouse_history', {source}, options => {HISTORY_OPTIONS}"
        return f"CALL upsert_from_{form}({arguments});\n"

    stages = [f"warehouse_small_{number}" for number in range(SMALL_BATCHES)]
    small = "".join(
        f"""CREATE TABLE {stage} AS SELECT * FROM warehouse_snapshot
            WHERE id % {KEYS // 100} = {50 * number}; ANALYZE {stage};"""
        for number, stage in enumerate(stages)
    )
    return [
        history(
            "a snapshot from a stage",
            call("stage", "'warehouse_snapshot'"),
            update_and_insert("warehouse_snapshot"),
            2,
        ),
        history("a snapshot from a file", call("csv", FILE), COPY + update_and_insert("copied"), 4),
        history(
            f"{SMALL_BATCHES} batches of 100",
            "".join(call("stage", f"'{stage}'") for stage in stages),
            "".join(update_and_insert(stage) for stage in stages),
            0.5,
            small,
        ),
    ]


FACTS = """
    DROP TABLE IF EXISTS warehouse_facts;
    CREATE TABLE warehouse_facts AS TABLE warehouse_rows;
    ALTER TABLE warehouse_facts ADD PRIMARY KEY (id);
    VACUUM ANALYZE warehouse_facts;
"""


def reload(name: str, key: str, target: float) -> Case:
    """Half of the days are sent again."""
    return Case(
        name=f"replace_by, {name}",
        ours=f"""CALL upsert_from_stage('warehouse_facts', 'warehouse_reload', '{key}',
                                        options => '{{"replace_by": "since"}}')""",
        baseline="""
            BEGIN;
            DELETE FROM warehouse_facts WHERE since IN (SELECT since FROM warehouse_reload);
            INSERT INTO warehouse_facts TABLE warehouse_reload;
            COMMIT
        """,
        baseline_name="DELETE, INSERT",
        target=target,
        setup=[
            SETUP,
            """CREATE TABLE warehouse_reload AS SELECT * FROM warehouse_snapshot
               WHERE id % 1500 < 750; VACUUM ANALYZE warehouse_reload""",
        ],
        reset=FACTS,
        result=checksum("warehouse_facts"),
    )


def diff() -> Case:
    return Case(
        name="diff_csv, 2% differ",
        ours=f"""SELECT count(old_row), count(new_row)
                 FROM diff_csv('warehouse_facts', {FILE},
                               options => '{{"delete_missing": true}}')""",
        baseline=f"""{COPY}
            SELECT count(to_jsonb(t)), count(to_jsonb(s))
            FROM warehouse_facts AS t FULL JOIN copied AS s USING (id)
            WHERE (t.id, {row("t")}) IS DISTINCT FROM (s.id, {row("s")})
        """,
        baseline_name="COPY, FULL JOIN",
        target=3,
        setup=[SETUP],
        reset=FACTS,
    )


def cases() -> list[Case]:
    reloads = [reload("without a key", "", 1.5), reload("with a key, 2% differ", "id", 3)]
    return history_cases() + reloads + [diff()]
