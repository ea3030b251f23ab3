-- The vocabulary of change feeds.

-- Spaces and letter case don't count, and a NULL is as good as an empty string.
CREATE FUNCTION csvparse_internal.indicator_spelling(indicator text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN upper(btrim(coalesce(indicator, '')) COLLATE "C");

-- A feed's operations, and the columns that it has unless the caller names others.
CREATE FUNCTION csvparse_internal.describe_feed(
    options jsonb, OUT operations jsonb, OUT indicators text[], OUT versions text[],
    OUT upsert_wins_ties boolean)
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- SQL Server logs a deferred update as a delete and an insert of one version.
    upsert_wins_ties := options @> '{"operations": "sqlserver_cdc"}';

    CASE options ->> 'operations'
    WHEN 'sqlserver_cdc' THEN
        operations := '{"upsert": [2, 4, 5], "delete": [1], "ignore": [3]}';
        indicators := '{__$operation}';
        versions := '{__$start_lsn, __$command_id, __$seqval}';
    WHEN 'debezium' THEN
        operations := '{"upsert": ["c", "r", "u"], "delete": ["d"]}';
        indicators := '{__op, op}';
    ELSE
        operations := coalesce(
            options -> 'operations',
            '{"upsert": ["I", "U", "insert", "update"], "delete": ["D", "delete"]}');
    END CASE;
END
$$;

-- Turns lists of spellings by operation into an object of operations by spelling.
CREATE FUNCTION csvparse_internal.operations_by_spelling(operations jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    by_spelling jsonb := jsonb_build_object();
    operation text;
    spellings jsonb;
    spelling text;
BEGIN
    FOR operation, spellings IN SELECT key, value FROM jsonb_each(operations) LOOP
        IF operation NOT IN ('upsert', 'delete', 'ignore') OR jsonb_typeof(spellings) <> 'array'
           OR spellings @? 'strict $[*] ? (@.type() == "array" || @.type() == "object")' THEN
            RAISE invalid_parameter_value USING
                MESSAGE = 'invalid value for option "operations"',
                DETAIL = format('It has "%s": %s.', operation, spellings),
                HINT = 'It takes "upsert", "delete" and "ignore", each with a list of indicators.';
        END IF;

        FOR spelling IN SELECT csvparse_internal.indicator_spelling(value)
                        FROM jsonb_array_elements_text(spellings) LOOP
            IF by_spelling ->> spelling <> operation THEN
                RAISE invalid_parameter_value USING
                    MESSAGE = 'invalid value for option "operations"',
                    DETAIL = format('"%s" is listed under both "%s" and "%s".',
                                    spelling, by_spelling ->> spelling, operation),
                    HINT = 'List each indicator once. Letter case does not count.';
            END IF;
            by_spelling := by_spelling || jsonb_build_object(spelling, operation);
        END LOOP;
    END LOOP;
    RETURN by_spelling;
END
$$;
