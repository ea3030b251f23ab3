"""Microsoft's AdventureWorks files as they come, against COPY of the same rows saved cleanly.

The keys are found in the data. A table's primary key is its shortest unique run of first columns.
A column refers to the table whose key has its name and all of its values, and has an index.
Each rowguid is unique.
"""

import json
from typing import Any, Iterator

from harness import OUTSIDE_DATA, SCRATCH, Case

DATA = OUTSIDE_DATA / "adventureworks"
FILES = SCRATCH / "adventureworks"
TYPES = {
    "bit": "boolean",
    "computed": "text",
    "datetime": "timestamp(3)",
    "geography": "bytea",
    "hierarchyid": "bytea",
    "money": "numeric(19,4)",
    "nchar": "char({})",
    "nvarchar": "varchar({})",
    "decimal": "numeric({})",
    "smallmoney": "numeric(10,4)",
    "tinyint": "smallint",
    "uniqueidentifier": "uuid",
    "varbinary": "bytea",
}

ADD_KEYS = """
    CREATE VIEW adventure_columns AS
    SELECT attrelid::regclass AS owner, attname AS name, attnum, atttypid AS type
    FROM pg_attribute JOIN pg_class ON oid = attrelid
    WHERE relnamespace = 'adventure'::regnamespace AND relkind = 'r' AND attnum > 0;

    CREATE FUNCTION succeeds(statement text) RETURNS boolean LANGUAGE plpgsql AS $$
    BEGIN
        EXECUTE statement;
        RETURN true;
    EXCEPTION WHEN integrity_constraint_violation OR program_limit_exceeded THEN
        RETURN false;
    END $$;

    DO $$
    DECLARE
        c record;
    BEGIN
        FOR c IN SELECT *, string_agg(name, ', ') OVER (PARTITION BY owner ORDER BY attnum) AS run
                 FROM adventure_columns LOOP
            IF NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.owner AND indisprimary) THEN
                PERFORM succeeds(format('ALTER TABLE %s ADD PRIMARY KEY (%s)', c.owner, c.run));
            END IF;
            IF c.name = 'rowguid' THEN
                PERFORM succeeds(format('CREATE UNIQUE INDEX ON %s (rowguid)', c.owner));
            END IF;
        END LOOP;
        FOR c IN SELECT child.*, parent.owner AS parent
                 FROM adventure_columns AS child JOIN adventure_columns AS parent USING (name)
                 JOIN pg_index ON indrelid = parent.owner AND indisprimary AND indnatts = 1
                 WHERE parent.attnum = 1 AND parent.owner <> child.owner
                   AND parent.owner::text ~ (regexp_replace(name, '(id|code)$', '') || '(header)?$')
        LOOP
            IF succeeds(format('ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s',
                               c.owner, c.name, c.parent)) AND c.attnum > 1 THEN
                EXECUTE format('CREATE INDEX ON %s (%s)', c.owner, c.name);
            END IF;
        END LOOP;
    END $$;

    CREATE TABLE adventure_order AS
    WITH RECURSIVE depths AS (
        SELECT name, 0 AS depth FROM adventure_files
        UNION SELECT conrelid::regclass, depth + 1
        FROM depths JOIN pg_constraint ON confrelid = name)
    SELECT name, max(depth) AS depth FROM depths GROUP BY name;
"""


def postgres_type(declaration: str) -> str:
    name, _, size = declaration.rstrip(")").partition("(")
    return TYPES.get(name, name).format(size).replace("varchar(max)", "text")


def table_setup(file: str, entry: dict[str, Any]) -> str:
    table = "adventure." + entry["table"].split(".")[1]
    columns = ", ".join(f'"{c.lower()}" {postgres_type(t)}' for c, t in entry["columns"].items())
    ours = f"CALL bulk_insert('{table}', '{FILES / file}', $with${entry['with']}$with$)"
    copy = f"COPY {table} {{}} '{SCRATCH}/servers/{table}.csv' (FORMAT csv)"
    return f"""CREATE TABLE {table} ({columns}); {ours}; {copy.format("TO")};
        INSERT INTO adventure_files VALUES ('{table}', $${ours}$$, $${copy.format("FROM")}$$);"""


def parents_first(statement: str) -> str:
    return f"""SELECT {statement} FROM adventure_files JOIN adventure_order USING (name)
        ORDER BY depth, name \\gexec\n"""


def cases() -> Iterator[Case]:
    if not DATA.exists():
        return
    tables = json.loads((DATA / "tables.json").read_text())
    setup = f"""\\! cp -r --no-preserve=mode {DATA} {FILES}
        CREATE SCHEMA adventure;
        CREATE TABLE adventure_files (name regclass, ours text, copy text);
    """ + "".join(
        table_setup(file, entry) for file, entry in tables.items()
    )
    yield Case(
        "bulk_insert AdventureWorks, with keys",
        parents_first("ours"),
        parents_first("copy"),
        "COPY",
        3,
        [setup + ADD_KEYS],
        reset="""SELECT 'TRUNCATE ' || string_agg(name::text, ', ') FROM adventure_files \\gexec
            CHECKPOINT""",
        result=parents_first("'SELECT sum(hashtext(t::text)) FROM ' || name || ' AS t'"),
    )
