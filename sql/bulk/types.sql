-- A parameter's value, as text that is yet to be read as its type.
CREATE TYPE csvparse_internal.bulk_argument AS (name text, type regtype, value text);

-- Where the rows come from.
CREATE TYPE csvparse_internal.bulk_source AS (
    from_item text,
    relation regclass,  -- NULL unless from_item is a table or view
    columns text[],     -- of from_item
    names text[],       -- what each is called for matching; NULL drops it
    is_mapped boolean   -- every name was chosen for the sink, so each must match
);

-- Where the rows go.
CREATE TYPE csvparse_internal.bulk_sink AS (
    name text,
    row_type regtype,
    is_table boolean,   -- the statement inserts, so defaults and constraints are left to it
    key_checks text[],  -- queries that fail if the rows in $1 break a unique key
    statement text,     -- run for each batch, with the rows in $1
    arguments csvparse_internal.bulk_argument[],  -- $2 and on
    final_statement text
);

-- The options that steer a bulk write, in bytes and seconds.
CREATE TYPE csvparse_internal.bulk_settings AS (
    spelling jsonb,  -- the options for reading text as another type
    batch_size bigint,
    max_call_size bigint,
    before text,
    after text,
    commits boolean,
    attempts bigint,
    retry_delay float8,
    batch_timeout float8
);

-- What a Data Factory activity asks for: a routine, or else a table.
CREATE TYPE csvparse_internal.bulk_activity AS (
    source csvparse_internal.bulk_source,
    options jsonb,
    routine csvparse_internal.bulk_sink,
    table_name text,
    may_create boolean,
    upsert_settings jsonb  -- NULL to insert
);
