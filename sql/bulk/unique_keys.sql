-- The unique keys of a table that serves as a table type hold within the rows of each call.

CREATE FUNCTION csvparse_internal.report_duplicate(
    key_index regclass, key_columns text, key_values text)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    index_name name := (SELECT relname FROM pg_class WHERE oid = key_index);
BEGIN
    RAISE unique_violation USING
        MESSAGE = format('duplicate key value violates unique constraint "%s"', index_name),
        DETAIL = format('Key (%s)=%s occurs more than once in the rows of one call.',
                        key_columns, key_values),
        HINT = 'Remove the duplicates from the source, or declare the parameter '
               'with a type that has no such key.',
        CONSTRAINT = index_name;
END
$$;

-- A FROM item for the rows in $1. There, unnest itself would first copy them all to a tuplestore.
CREATE FUNCTION csvparse_internal.given_rows() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '(SELECT (r).* FROM (SELECT pg_catalog.unnest($1) AS r) AS elements) AS given';

-- For each key, a query that fails if the rows in $1 break it.
CREATE FUNCTION csvparse_internal.key_checks(row_type regtype) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        SELECT array_agg(format($sql$
                   SELECT csvparse_internal.report_duplicate(%1$s, %2$L, ROW(%3$s)::text)
                   FROM (SELECT %4$s FROM %5$s WHERE %6$s) AS keys(%3$s)
                   WHERE %7$L OR num_nulls(%3$s) = 0
                   GROUP BY %3$s
                   HAVING count(*) > 1
               $sql$, i.indexrelid, key.shown, key.aliases, key.compared,
                      csvparse_internal.given_rows(),
                      coalesce(pg_get_expr(i.indpred, i.indrelid), 'true'), i.indnullsnotdistinct)
               ORDER BY i.indexrelid)
        FROM pg_index AS i
        CROSS JOIN LATERAL (
            SELECT string_agg(part, ', ' ORDER BY n) AS shown,
                   string_agg('key' || n, ', ' ORDER BY n) AS aliases,
                   string_agg(concat('(', part, ')', ' COLLATE ' || ordering), ', ' ORDER BY n)
                       AS compared
            FROM generate_series(1, i.indnkeyatts) AS n,
                 pg_get_indexdef(i.indexrelid, n, false) AS part,
                 csvparse_internal.full_name('pg_collation', nullif(i.indcollation[n - 1], 0))
                     AS ordering
        ) AS key
        WHERE i.indrelid = csvparse_internal.type_relation(row_type)
          AND i.indisunique AND i.indisvalid AND NOT i.indisexclusion);
END
$$;
