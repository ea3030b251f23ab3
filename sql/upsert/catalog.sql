-- What the catalog says about a target.

CREATE FUNCTION csvparse_internal.describe_type(
    declared regtype, declared_typmod integer, declared_collation oid,
    OUT type regtype, OUT typmod integer, OUT equals oid, OUT at_least oid, OUT at_most oid,
    OUT equal_is_identical boolean)
AS 'MODULE_PATHNAME', 'csvparse_describe_type' LANGUAGE c STABLE STRICT;

CREATE FUNCTION csvparse_internal.qualified_type(type regtype, typmod integer = -1) RETURNS text
AS 'MODULE_PATHNAME', 'csvparse_qualified_type' LANGUAGE c STABLE STRICT;

CREATE FUNCTION csvparse_internal.qualified_operator(operator oid) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
        FROM pg_operator WHERE oid = operator);

-- The relation, with all its partitions and children.
CREATE FUNCTION csvparse_internal.table_tree(root regclass) RETURNS regclass[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE tree (relation) AS (
        SELECT root::oid
        UNION
        SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = relation
    )
    SELECT array_agg(relation::regclass) FROM tree
$$;

CREATE FUNCTION csvparse_internal.has_foreign_rows(target regclass) RETURNS boolean
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_class
                   WHERE oid = ANY (csvparse_internal.table_tree(target)::oid[]) AND relkind = 'f')
$$;

-- The distribution column of a Citus table: none for a reference table, NULL for other tables.
CREATE FUNCTION csvparse_internal.distribution_columns(target regclass) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    columns text[];
BEGIN
    IF EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN
        EXECUTE format($sql$
            SELECT array_remove(ARRAY[column_to_column_name(logicalrelid, partkey)], NULL)
            FROM pg_dist_partition WHERE logicalrelid = %L::regclass
        $sql$, target) INTO columns;
    END IF;
    RETURN columns;
END
$$;

-- The columns that choose a partition at any level, or only those that can choose a foreign one.
CREATE FUNCTION csvparse_internal.partition_columns(target regclass, only_foreign boolean)
RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT a.attname::text
        FROM unnest(csvparse_internal.table_tree(target)) AS parent
        JOIN pg_partitioned_table AS p ON p.partrelid = parent
        JOIN pg_depend AS d ON (d.classid, d.objid, d.refobjid, d.deptype)
                               = ('pg_class'::regclass, p.partrelid, p.partrelid, 'i')
        JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (d.objid, d.objsubid)
        WHERE NOT only_foreign OR csvparse_internal.has_foreign_rows(p.partrelid))
$$;

-- The target's columns, as yet with no role. A key is worth updating only where equal values can
-- look different. No UPDATE moves a row between servers, and postgres_fdw would leave it on the
-- wrong one without a word.
CREATE FUNCTION csvparse_internal.target_columns(target regclass, key text[] = '{}')
RETURNS csvparse_internal.upsert_column[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT array_agg(ROW(
        NULL, NULL, NULL, a.attname, a.attnum,
        csvparse_internal.qualified_type(a.atttypid, a.atttypmod), base.type, base.typmod,
        format('t.%I', a.attname)
            || CASE WHEN base.type = a.atttypid THEN ''
                    ELSE '::' || csvparse_internal.qualified_type(base.type) END,
        csvparse_internal.qualified_operator(base.equals),
        csvparse_internal.qualified_operator(base.at_least),
        csvparse_internal.qualified_operator(base.at_most),
        a.attnotnull,
        a.attgenerated <> '',
        pg_get_serial_sequence(target::text, a.attname) IS NOT NULL,
        a.attidentity <> 'a' AND a.attname <> ALL (placement)
            AND NOT (a.attname = ANY (key) AND base.equal_is_identical)
        )::csvparse_internal.upsert_column ORDER BY a.attnum)
    FROM array_cat(csvparse_internal.distribution_columns(target),
                   csvparse_internal.partition_columns(target, only_foreign => true)) AS placement,
         pg_attribute AS a
    CROSS JOIN csvparse_internal.describe_type(a.atttypid, a.atttypmod, a.attcollation) AS base
    WHERE a.attrelid = target AND a.attnum > 0 AND NOT a.attisdropped
$$;

CREATE FUNCTION csvparse_internal.default_value(relation regclass, column_number smallint)
RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(t.typdefaultbin, 0))
    FROM pg_attribute AS a
    JOIN pg_type AS t ON t.oid = a.atttypid
    LEFT JOIN pg_attrdef AS d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
    WHERE a.attrelid = relation AND a.attnum = column_number
$$;

-- NULL if there is none.
CREATE FUNCTION csvparse_internal.primary_key(relation regclass) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT array_agg(a.attname::text ORDER BY k.position)
    FROM pg_constraint AS c
    CROSS JOIN unnest(c.conkey) WITH ORDINALITY AS k (attnum, position)
    JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (c.conrelid, k.attnum)
    WHERE c.conrelid = relation AND c.contype = 'p'
$$;
