-- A call, reduced to what its plan depends on. Keys and versions are comma-separated.
CREATE TYPE csvparse_internal.upsert_request AS (
    target regclass,
    target_key text,
    target_version text,
    stage_columns text[],
    stage_key text,
    stage_version text,
    indicator text,
    output_table regclass,
    options jsonb
);

-- A column of the target, or a version that only the stage has. In generated SQL the stage is s,
-- the target is t, and a change is c.
CREATE TYPE csvparse_internal.upsert_column AS (
    role text,          -- key, version or value
    slot text,          -- its name in a change: c1, c2, ...
    stage_name text,
    name text,          -- from here on, NULL if the target lacks it
    attnum smallint,
    declared_type text,
    type regtype,       -- never a domain
    typmod integer,
    in_target text,     -- an expression of that type
    equals text,        -- operators of the type's default B-tree class, if it has one
    at_least text,
    at_most text,
    not_null boolean,
    is_generated boolean,
    has_sequence boolean,
    updatable boolean
);

-- A resolved call. src/upsert reads these fields by name. Each array of statements has one for a
-- range of keys, one for a list and one for all. NULL stands for a statement that is not needed.
CREATE TYPE csvparse_internal.upsert_plan AS (
    target regclass,
    target_name text,           -- with its schema
    relations regclass[],       -- a change to any of these ends the plan's life
    tombstones regclass,
    output_table regclass,
    is_foreign boolean,
    is_distributed boolean,     -- by Citus
    is_remote boolean,          -- either of those

    columns csvparse_internal.upsert_column[],  -- keys, versions, values
    attnums smallint[],
    updatable boolean[],
    partition_keys boolean[],
    key_slots text,             -- c1, c2, ...
    key_count smallint,
    version_count smallint,
    soft_delete csvparse_internal.upsert_column,
    soft_delete_attnum smallint,    -- or 0
    indicator text,
    has_indicator boolean,
    ignored_columns text[],

    operations jsonb,
    delete_rank smallint,       -- against an upsert of the same version: 1 wins, -1 loses, 0 ties
    last_wins_ties boolean,
    partial boolean,
    delete_missing boolean,

    inserts_apart boolean,      -- they go to the table writer, and are not in the write statement
    edits_in_any_order boolean, -- no update can need a value that a delete gives up
    stage_list text,
    known_rows_scan text,
    row_locks text[],
    target_scans text[],
    tombstone_scans text[],
    before_write text,
    writes text[],
    after_write text,
    tombstone_write text
);

CREATE TYPE csvparse_internal.upsert_tally AS (
    inserted bigint,
    updated bigint,
    deleted bigint,
    unchanged bigint,
    stale bigint,
    superseded bigint,
    ignored bigint,
    missing bigint,
    unwritten bigint,   -- updates and deletes that did not reach their row
    unwritten_key text  -- one of them, under row security
);

CREATE TYPE csvparse_internal.upsert_counts AS (
    inserted bigint,
    updated bigint,
    deleted bigint,
    unchanged bigint,
    stale bigint,
    superseded bigint,
    ignored bigint,
    missing bigint,
    rejected bigint
);
