"""The staged upsert against the MERGE that an expert would write, on a million rows."""

from dataclasses import replace

from harness import SCRATCH, Case

ROWS = 1_000_000
COLUMNS = "id version customer quantity price weight active ordered changed note".split()
FILES = SCRATCH / "servers"
SMALL_BATCHES = 500

# Every value follows from the key and the version, and nothing depends on chance.
SETUP = f"""
    CREATE TABLE upsert_rows (
        id bigint, version bigint, customer varchar(40), quantity int, price numeric(12, 2),
        weight float8, active boolean, ordered date, changed timestamp, note text);
    CREATE FUNCTION upsert_row(id bigint, version bigint) RETURNS SETOF upsert_rows
    LANGUAGE sql STABLE AS $$
        SELECT id, version, 'customer ' || id % 50000, (id + version) % 100,
               (id * 7 + version) % 100000 / 100.0, id % 977 / 8.0, id % 3 = 0,
               date '2020-01-01' + (id % 1500)::int,
               timestamp '2024-01-01' + (id + version) * interval '1 second',
               md5((id + version)::text)
    $$;
    INSERT INTO upsert_rows SELECT r.* FROM generate_series(1, {ROWS}) AS n, upsert_row(n, 1) AS r;
    VACUUM ANALYZE upsert_rows;
"""

# Of 300,000 keys, 60% are updated, 25% new and 15% deleted, and 45,000 come twice.
MIXED = f"""
    SELECT CASE WHEN n % 20 < 12 THEN 'U' WHEN n % 20 < 17 THEN 'I' ELSE 'D' END AS op, r.*
    FROM generate_series(0::bigint, 299999) AS n,
         generate_series(2, CASE WHEN n / 20 % 20 < 3 THEN 3 ELSE 2 END) AS v,
         upsert_row(1 + n * 7919 % {ROWS} + (n % 20 BETWEEN 12 AND 16)::int * {ROWS}, v) AS r
"""
FIRST_LOAD = "SELECT * FROM upsert_rows"
SNAPSHOT = f"""
    SELECT r.* FROM generate_series(1, {ROWS}) AS n, upsert_row(n, 1 + (n % 50 = 0)::int) AS r
"""

SHUFFLED = "hashint8(id * 4 + version)"
RESULT = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM upsert_target AS t"


def reset(full: bool) -> str:
    return f"""
        DROP TABLE IF EXISTS upsert_target, pg_temp.copied;
        CREATE TABLE upsert_target AS SELECT * FROM upsert_rows WHERE {full};
        ALTER TABLE upsert_target ADD PRIMARY KEY (id);
        VACUUM ANALYZE upsert_target;
    """


def merge(stage: str, has_deletes: bool) -> str:
    assignments = ", ".join(f"{name} = s.{name}" for name in COLUMNS[1:])
    values = ", ".join(f"s.{name}" for name in COLUMNS)
    delete = "WHEN MATCHED AND s.version > t.version AND s.op = 'D' THEN DELETE"
    return f"""
        MERGE INTO upsert_target AS t
        USING (SELECT DISTINCT ON (id) * FROM {stage} ORDER BY id, version DESC) AS s ON t.id = s.id
        {delete if has_deletes else ""}
        WHEN MATCHED AND s.version > t.version THEN UPDATE SET {assignments}
        WHEN NOT MATCHED {"AND s.op <> 'D'" if has_deletes else ""} THEN INSERT VALUES ({values});
    """


def large_batch(work: str, query: str, order: str, targets: tuple[float, float]) -> list[Case]:
    """One batch, from a stage and from a file."""
    stage = "upsert_" + "_".join(work.replace(",", "").split())
    path = FILES / f"{stage}.csv"
    has_deletes = query is MIXED
    arguments = "version => 'version'" + (", dml_indicator => 'op'" if has_deletes else "")
    setup = f"""
        CREATE TABLE {stage} AS SELECT * FROM ({query}) AS changes ORDER BY {order};
        VACUUM ANALYZE {stage};
        COPY {stage} TO '{path}' (FORMAT csv, HEADER);
    """
    copy = f"""
        CREATE TEMPORARY TABLE copied (LIKE {stage});
        COPY copied FROM '{path}' (FORMAT csv, HEADER);
    """
    sides = [
        ("stage", f"'{stage}'", "MERGE", merge(stage, has_deletes)),
        ("csv", f"csv_file('{path}')", "COPY, MERGE", copy + merge("copied", has_deletes)),
    ]
    return [
        Case(
            name=f"upsert_from_{form}, {work}",
            ours=f"CALL upsert_from_{form}('upsert_target', {source}, {arguments})",
            baseline=baseline,
            baseline_name=baseline_name,
            target=target,
            setup=[SETUP, setup],
            reset=reset(full=query is not FIRST_LOAD),
            result=RESULT,
        )
        for (form, source, baseline_name, baseline), target in zip(sides, targets)
    ]


def other_targets(mixed: Case) -> list[Case]:
    """The mixed changes, on targets that are harder for one side or the other."""
    shuffle = """CREATE INDEX shuffled ON upsert_target (hashint8(id));
        CLUSTER upsert_target USING shuffled; DROP INDEX shuffled"""
    trigger = """CREATE TRIGGER any_trigger BEFORE UPDATE ON upsert_target
        FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"""
    indexes = "CREATE INDEX ON upsert_target (customer); CREATE INDEX ON upsert_target (price)"

    def variant(name: str, change: str) -> Case:
        name = f"upsert_from_stage, mixed, {name}"
        reset = f"{mixed.reset} {change}; VACUUM ANALYZE upsert_target"
        return replace(mixed, name=name, reset=reset)

    soft = variant("soft_delete", "ALTER TABLE upsert_target ADD gone boolean DEFAULT false")
    return [
        variant("unclustered", shuffle),
        variant("three indexes", indexes),
        variant("BEFORE trigger", trigger),
        replace(
            soft,
            ours=soft.ours[:-1] + """, options => '{"soft_delete": "gone"}')""",
            baseline=soft.baseline.replace("DELETE", "UPDATE SET gone = true, version = s.version"),
        ),
    ]


def small_batches() -> Case:
    """Each batch has a stage of its own, so that filling it is not timed, and its own commit."""
    stages = [f"upsert_small_{number}" for number in range(SMALL_BATCHES)]
    setup = f"""
        CREATE TABLE upsert_small AS
        SELECT row_number() OVER (ORDER BY {SHUFFLED}) / 100 AS batch, * FROM ({MIXED}) AS changes
        WHERE version = 2 ORDER BY 1 LIMIT {100 * SMALL_BATCHES};
    """ + "".join(
        f"""CREATE TABLE {stage} AS SELECT op, {", ".join(COLUMNS)} FROM upsert_small
            WHERE batch = {number}; VACUUM ANALYZE {stage};"""
        for number, stage in enumerate(stages)
    )
    call = "CALL upsert_from_stage('upsert_target', '{}', NULL, 'version', 'op');\n"
    return Case(
        name=f"upsert_from_stage, {SMALL_BATCHES} batches of 100",
        ours="".join(call.format(stage) for stage in stages),
        baseline="".join(merge(stage, has_deletes=True) for stage in stages),
        baseline_name="MERGE",
        target=0.5,
        setup=[SETUP, setup],
        reset=reset(full=True),
        result=RESULT,
    )


def cases() -> list[Case]:
    mixed = large_batch("mixed changes", MIXED, SHUFFLED, (1.0, 1.3))
    return [
        *mixed,
        *other_targets(mixed[0]),
        *large_batch("first load", FIRST_LOAD, SHUFFLED, (1.5, 2.0)),
        *large_batch("first load, sorted", FIRST_LOAD, "id", (1.5, 2.0)),
        *large_batch("snapshot", SNAPSHOT, SHUFFLED, (1.2, 2.0)),
        *large_batch("snapshot, sorted", SNAPSHOT, "id", (1.2, 2.0)),
        small_batches(),
    ]
