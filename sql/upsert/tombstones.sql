-- Remembering deletes.

-- A trigger on the target names its table of tombstones in a WHEN clause. That link survives
-- renames, dumps and restores, and goes away with the target. Citus allows no such trigger, so
-- there a constraint on the tombstones names the target.
CREATE VIEW csvparse_internal.tombstone_links (target, tombstones) AS
    SELECT t.tgrelid, d.refobjid
    FROM pg_trigger AS t
    JOIN pg_depend AS d
      ON (d.classid, d.objid, d.refclassid) = (t.tableoid, t.oid, 'pg_class'::regclass)
    WHERE t.tgname = 'csvparse_tombstones' AND d.refobjid <> t.tgrelid
    UNION ALL
    SELECT d.refobjid, c.conrelid
    FROM pg_constraint AS c
    JOIN pg_depend AS d
      ON (d.classid, d.objid, d.refclassid) = (c.tableoid, c.oid, 'pg_class'::regclass)
    JOIN pg_class AS tombstones ON tombstones.oid = c.conrelid
    JOIN pg_class AS target ON target.oid = d.refobjid
    -- Anyone could write such a constraint on a table of their own.
    WHERE c.conname = 'csvparse_tombstones' AND d.refobjid <> c.conrelid
      AND tombstones.relowner = target.relowner;

GRANT SELECT ON csvparse_internal.tombstone_links TO PUBLIC;

CREATE FUNCTION csvparse_internal.tombstones_of(target regclass) RETURNS regclass
LANGUAGE sql STABLE
RETURN (SELECT tombstones FROM csvparse_internal.tombstone_links AS link
        WHERE link.target = tombstones_of.target);

CREATE FUNCTION csvparse_internal.link_tombstones(target regclass, tombstones regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF csvparse_internal.distribution_columns(target) IS NULL THEN
        EXECUTE format($sql$
            CREATE TRIGGER csvparse_tombstones AFTER TRUNCATE ON %1$s
            WHEN (%2$L::regclass IS NOT NULL)
            EXECUTE FUNCTION csvparse_internal.forget_tombstones();
            ALTER TRIGGER csvparse_tombstones ON %1$s DEPENDS ON EXTENSION csvparse;
            ALTER TABLE %1$s ENABLE ALWAYS TRIGGER csvparse_tombstones
        $sql$, target, tombstones);
    ELSE
        EXECUTE format($sql$
            ALTER TABLE %s ADD CONSTRAINT csvparse_tombstones CHECK (%L::regclass IS NOT NULL)
        $sql$, tombstones, target);
        RAISE WARNING USING
            MESSAGE = format('truncating the distributed table %s will not forget its tombstones',
                             target),
            HINT = format('Truncate %s along with it.', tombstones);
    END IF;
END
$$;

CREATE FUNCTION csvparse_internal.forget_tombstones() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('TRUNCATE %s', csvparse_internal.tombstones_of(TG_RELID));
    RETURN NULL;
EXCEPTION WHEN object_in_use THEN
    -- The statement that fired this is truncating both tables.
    EXECUTE format('DELETE FROM %s', csvparse_internal.tombstones_of(TG_RELID));
    RETURN NULL;
END
$$;

-- Tombstones made without a version have a nullable column for whichever one a call uses.
CREATE FUNCTION csvparse_internal.require_same_identity(
    target regclass, tombstones regclass, key text[], version text[])
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kept_key text[] := csvparse_internal.primary_key(tombstones);
    kept_version text[] := ARRAY(
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = tombstones AND attnum > 0 AND attnotnull AND attname <> ALL (kept_key)
        ORDER BY attnum);
BEGIN
    IF (key @> kept_key AND key <@ kept_key AND version <> '{}'
        AND version <@ csvparse_internal.column_names(tombstones)
        AND kept_version IN (version, '{}')) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s remembers deletes by key (%s) and %s',
                             target, array_to_string(kept_key, ', '),
                             CASE WHEN kept_version = '{}' THEN 'a version'
                             ELSE format('version (%s)', array_to_string(kept_version, ', ')) END),
            DETAIL = format('This call has key (%s) and version (%s).',
                            array_to_string(key, ', '), array_to_string(version, ', ')),
            HINT = format('Use the same key and version, or forget the deletes '
                          'with DROP TABLE %s CASCADE.', tombstones);
    END IF;
END
$$;

CREATE FUNCTION csvparse_internal.require_fitting_tombstones(plan csvparse_internal.upsert_plan)
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    altered text;
BEGIN
    IF plan.tombstones IS NULL THEN
        RETURN;
    END IF;

    PERFORM csvparse_internal.require_same_identity(plan.target, plan.tombstones,
        ARRAY(SELECT name FROM unnest(plan.columns) WHERE role = 'key'),
        ARRAY(SELECT name FROM unnest(plan.columns) WHERE role = 'version' AND name IS NOT NULL));

    SELECT name INTO altered
    FROM unnest(plan.columns)
    WHERE role <> 'value' AND csvparse_internal.tombstone_column(plan.target, name)
                              <> csvparse_internal.tombstone_column(plan.tombstones, name);
    IF FOUND THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('column "%s" has another type in %s than in %s',
                             altered, plan.tombstones, plan.target),
            HINT = format('ALTER TABLE %s ALTER %I TYPE %s;', plan.tombstones, altered,
                          csvparse_internal.tombstone_column(plan.target, altered));
    END IF;

    -- With no policy, the tombstones would all be invisible.
    IF row_security_active(plan.tombstones)
       AND NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = plan.tombstones) THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('%s has row-level security but no policy', plan.tombstones),
            HINT = format('CREATE POLICY on it, to say which deleted keys %I may read and write.',
                          current_user);
    END IF;
END
$$;

-- The type and collation that a column has as part of a tombstone.
CREATE FUNCTION csvparse_internal.tombstone_column(relation regclass, name text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT concat(format_type(base.type, base.typmod),
                  ' COLLATE '
                  || nullif(nullif(attcollation, 0), '"default"'::regcollation)::regcollation)
    FROM pg_attribute, csvparse_internal.describe_type(atttypid, atttypmod, attcollation) AS base
    WHERE attrelid = relation AND attname = name
$$;

-- Where <target>_tombstones would be too long, a hash stands in for the end of the target's name.
CREATE FUNCTION csvparse_internal.tombstone_table_name(target regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%s.%I', relnamespace::regnamespace, name)
    FROM pg_class, generate_series(length(relname), 0, -1) AS kept,
         concat(left(relname, kept),
                CASE WHEN kept < length(relname) THEN '_' || to_hex(hashname(relname)) END,
                '_tombstones') AS name
    WHERE oid = target AND name = name::name::text
    ORDER BY kept DESC LIMIT 1
$$;

CREATE FUNCTION csvparse_internal.make_tombstone_table(target regclass, key text[], version text[])
RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    mark CONSTANT text := 'keys that an upsert deleted, with the version of the last delete';
    name text := csvparse_internal.tombstone_table_name(target);
    existing regclass := to_regclass(name);
    columns text;
BEGIN
    -- One with no link was left behind by an earlier table of the target's name.
    IF obj_description(existing, 'pg_class') = mark
       AND existing NOT IN (SELECT tombstones FROM csvparse_internal.tombstone_links) THEN
        EXECUTE format('DROP TABLE %s', existing);
    ELSIF existing IS NOT NULL THEN
        RAISE duplicate_table USING
            MESSAGE = format('%s already exists, and is not the tombstone table of %s',
                             existing, target),
            HINT = 'Rename it.';
    END IF;

    SELECT string_agg(format('%I %s %s', c, csvparse_internal.tombstone_column(target, c),
                             CASE WHEN c = ANY (version) THEN 'NOT NULL' END), ', ')
    INTO columns
    FROM unnest(key || coalesce(version, ARRAY(
        SELECT t.name FROM unnest(csvparse_internal.target_columns(target)) AS t
        WHERE t.name <> ALL (key) AND t.equals IS NOT NULL AND NOT t.is_generated))) AS c;

    EXECUTE format('CREATE %s TABLE %s (%s, PRIMARY KEY (%s))',
                   (SELECT 'UNLOGGED' FROM pg_class WHERE oid = target AND relpersistence = 'u'),
                   name, columns, csvparse_internal.identifier_list(key));
    EXECUTE format('COMMENT ON TABLE %s IS %L', name, mark);
    PERFORM csvparse_internal.link_tombstones(target, name::regclass);
    RETURN name::regclass;
END
$$;

-- Gives the tombstones the target's owner, grants and row security switches, and no other grants.
CREATE FUNCTION csvparse_internal.copy_access(target regclass, tombstones regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text;
BEGIN
    SELECT format('ALTER TABLE %s OWNER TO %s, %s ROW LEVEL SECURITY, %s FORCE ROW LEVEL SECURITY',
                  tombstones, relowner::regrole,
                  CASE WHEN relrowsecurity THEN 'ENABLE' ELSE 'DISABLE' END,
                  CASE WHEN NOT relforcerowsecurity THEN 'NO' END)
    INTO command FROM pg_class WHERE oid = target;
    EXECUTE command;

    FOR command IN
        WITH grants AS (
            SELECT c.oid AS relation, NULL AS column_name, acl.*
            FROM pg_class AS c, aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) AS acl
            WHERE c.oid IN (target, tombstones)
            UNION ALL
            SELECT a.attrelid, a.attname, acl.*
            FROM pg_attribute AS a, aclexplode(a.attacl) AS acl
            WHERE a.attrelid IN (target, tombstones)
              AND a.attname = ANY (csvparse_internal.column_names(tombstones))
        )
        SELECT CASE relation
            WHEN tombstones THEN format('REVOKE ALL ON %s FROM %s CASCADE', tombstones, role)
            ELSE format('GRANT %s %s ON %s TO %s %s',
                        privilege_type, '(' || quote_ident(column_name) || ')',
                        tombstones, role, CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END) END
        FROM grants, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') AS role
        ORDER BY relation = target
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

CREATE PROCEDURE @extschema@.create_tombstones(
    target_table regclass, key text = NULL, version text = NULL)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_columns text[];
    version_columns text[];
    tombstones regclass;
BEGIN
    PERFORM csvparse_internal.take_turn(target_table);
    IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = target_table), 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('must be owner of table %s', target_table),
            HINT = 'Have its owner call create_tombstones once.';
    END IF;

    key_columns := csvparse_internal.target_key(target_table, key);
    version_columns := csvparse_internal.required_names(
        csvparse_internal.split_names(version), csvparse_internal.column_names(target_table),
        'target', 'the version');
    IF key_columns = '{}' OR version_columns = '{}' OR version_columns && key_columns THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'tombstones need a key, and a version apart from it',
            HINT = 'Name the target''s key and version columns.';
    END IF;

    tombstones := csvparse_internal.tombstones_of(target_table);
    IF tombstones IS NULL THEN
        tombstones :=
            csvparse_internal.make_tombstone_table(target_table, key_columns, version_columns);
    ELSIF version IS NOT NULL THEN
        PERFORM csvparse_internal.require_same_identity(
            target_table, tombstones, key_columns, version_columns);
    END IF;
    PERFORM csvparse_internal.copy_access(target_table, tombstones);
END
$$;

COMMENT ON PROCEDURE @extschema@.create_tombstones(regclass, text, text)
IS 'makes upserts remember the deletes of a table, so that batches can arrive in any order';
