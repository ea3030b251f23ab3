-- Random feeds, shuffled, split and replayed, against a model that applies one change at a time.
CREATE SCHEMA upsert_model;
SET search_path = upsert_model, public;
SET client_min_messages = error;
SET jit = off;
SELECT setseed(0.42) \gset

CREATE TABLE stage (op text, region text, id int, version int, a int, b text);
CREATE TABLE feed (LIKE stage);
CREATE TABLE keyed (region text, id int, version int, a int, b text, PRIMARY KEY (region, id));
CREATE TABLE keyless (LIKE keyed);
CREATE TABLE text_version (id bigint, b varchar(20), version text, a numeric, region text);
CREATE TABLE partitioned (LIKE keyed) PARTITION BY LIST (a);
CREATE TABLE partition_even PARTITION OF partitioned FOR VALUES IN (0, 2, 4);
CREATE TABLE partition_rest PARTITION OF partitioned DEFAULT;
CREATE TABLE hashed (LIKE keyed INCLUDING ALL) PARTITION BY HASH (id);
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1) PARTITION BY LIST (region);
CREATE TABLE hashed_eu (b text, a int, version int, id int NOT NULL, region text NOT NULL);
ALTER TABLE hashed_1 ATTACH PARTITION hashed_eu FOR VALUES IN ('eu');
CREATE TABLE hashed_rest PARTITION OF hashed_1 DEFAULT;
CREATE TABLE under_view (LIKE keyed INCLUDING ALL);
CREATE VIEW viewed AS TABLE under_view;
CREATE TABLE model (LIKE keyed, deleted boolean);

-- Key and version identify one state, though a delete may share its version with an upsert.
CREATE PROCEDURE make_feed(keys int, changes int) LANGUAGE sql AS $$
    TRUNCATE feed;
    INSERT INTO feed
    SELECT (ARRAY['I', 'U', 'U', 'D'])[1 + floor(random() * 4)], (ARRAY['eu', 'US'])[1 + key % 2], key / 2, version,
           nullif((key + version) % 6, 5), CASE WHEN (key + version) % 4 > 0 THEN key || '/' || version END
    FROM (SELECT floor(random() * keys)::int, floor(random() * 12)::int FROM generate_series(1, changes))
         AS drawn (key, version);

    -- An insert that ties with a delete may have followed it, which is an error.
    UPDATE feed SET op = 'U' WHERE op = 'I' AND (region, id, version) IN (SELECT region, id, version FROM feed WHERE op = 'D');
$$;

-- The model keeps a deleted row, marked, for as long as its delete is remembered.
CREATE FUNCTION apply_to_model(remembers boolean, partial boolean) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    change stage;
    old model;
BEGIN
    FOR change IN SELECT * FROM stage ORDER BY version, op = 'D' LOOP
        SELECT * INTO old FROM model WHERE (region, id) = (change.region, change.id);
        CONTINUE WHEN change.version < old.version OR change.version = old.version AND old.deleted;
        IF partial AND NOT old.deleted THEN
            change.a := coalesce(change.a, old.a);
            change.b := coalesce(change.b, old.b);
        END IF;
        DELETE FROM model WHERE (region, id) = (change.region, change.id);
        INSERT INTO model VALUES (change.region, change.id, change.version, change.a, change.b, change.op = 'D');
    END LOOP;
    DELETE FROM model WHERE deleted AND NOT remembers;
END $$;
CREATE INDEX ON model (region, id);

CREATE FUNCTION contents(source text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    result jsonb;
BEGIN
    EXECUTE format($sql$SELECT coalesce(jsonb_object_agg(region || id, ROW(version::int, a::int, b)), '{}') FROM %s$sql$, source)
    INTO result;
    RETURN result;
END $$;

-- Applies the stage to both, and checks the table and the counts.
CREATE PROCEDURE check_batch(target regclass, remembers boolean, partial boolean) LANGUAGE plpgsql AS $$
DECLARE
    before jsonb := contents(target::text);
    after jsonb;
    options jsonb := jsonb_build_object('partial', partial, 'tombstones', remembers);
    rows bigint;
    n record;
BEGIN
    SELECT * INTO n FROM apply_stage(target, 'stage', 'region, id', 'version', 'op', options);
    PERFORM apply_to_model(remembers, partial);
    after := contents(target::text);
    EXECUTE format('SELECT count(*) FROM %s', target) INTO rows;

    ASSERT after = contents('model WHERE NOT deleted'), 'the table is not the model''s';
    ASSERT rows = (SELECT count(*) FROM model WHERE NOT deleted), 'a key is there twice';
    ASSERT n.inserted + n.updated + n.deleted + n.unchanged + n.stale + n.superseded + n.ignored
           = (SELECT count(*) FROM stage), 'the counts do not add up';
    ASSERT n.superseded = (SELECT count(*) - count(DISTINCT (region, id)) FROM stage), 'superseded';
    ASSERT (SELECT (count(*) FILTER (WHERE b.key IS NULL), count(*) FILTER (WHERE a.key IS NULL),
                    count(*) FILTER (WHERE a.value <> b.value)) = (n.inserted, n.deleted, n.updated)
            FROM jsonb_each(before) AS b FULL JOIN jsonb_each(after) AS a USING (key)), 'the counts are not what happened';

    SELECT * INTO n FROM apply_stage(target, 'stage', 'region, id', 'version', 'op', options);
    ASSERT n.inserted + n.updated + n.deleted = 0, 'a second run wrote rows';
END $$;

-- Sends random parts of a feed, and then all that is left. Returns how many rows were compared.
CREATE FUNCTION check_feed(target regclass, remembers boolean, partial boolean, keys int, changes int)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    batches int := 1 + floor(random() * 5);
BEGIN
    CALL make_feed(keys, changes);
    EXECUTE format('TRUNCATE model, %s', CASE WHEN target <> 'viewed'::regclass THEN target::text
                                              WHEN remembers THEN 'under_view, under_view_tombstones' ELSE 'under_view' END);
    FOR batch IN 1 .. batches LOOP
        DELETE FROM stage;
        INSERT INTO stage SELECT * FROM feed WHERE abs(hashtext(feed::text)) % batches + 1 = batch OR random() < 0.1
        ORDER BY random();
        CALL check_batch(target, remembers, partial);
    END LOOP;

    -- With tombstones, the result is that of the feed as a whole.
    ASSERT NOT remembers OR partial OR contents(target::text) = contents($sql$
        (SELECT DISTINCT ON (region, id) * FROM feed ORDER BY region, id, version DESC, op = 'D' DESC) AS newest
        WHERE op <> 'D'$sql$), 'the order of batches mattered';
    RETURN (SELECT count(*) FROM model);
END $$;

CREATE FUNCTION check_all(remembers boolean) RETURNS TABLE (target regclass, partial boolean, compared_rows boolean)
LANGUAGE sql AS $$
    SELECT target, partial, sum(check_feed(target, remembers, partial, 7 * round, 30 * round)) > 20
    FROM unnest('{keyed, keyless, text_version, partitioned, hashed, viewed}'::regclass[]) AS target,
         unnest('{f, t}'::boolean[]) AS partial, generate_series(1, 4) AS round
    GROUP BY 1, 2 ORDER BY 1, 2
$$;

SELECT * FROM check_all(remembers => false);

CALL create_tombstones('keyed', version => 'version');
CALL create_tombstones('keyless', 'region, id', 'version');
CALL create_tombstones('text_version', 'id, region');
CALL create_tombstones('partitioned', 'region, id', 'version');
CALL create_tombstones('hashed', version => 'version');
CALL create_tombstones('viewed', 'region, id', 'version');
SELECT * FROM check_all(remembers => true);

-- Large enough to read the target by range, and to spill every spool to disk.
SET work_mem = '64kB';
SET maintenance_work_mem = '1MB';
SELECT target, check_feed(target, true, false, 6000, 12000) > 4000 AS compared_rows
FROM unnest('{keyed, partitioned, hashed, viewed}'::regclass[]) AS target;

-- A stage that mostly repeats the target has those rows dropped early. Among them go older,
-- newer and repeated changes of the same keys.
ANALYZE keyed;
CREATE PROCEDURE restage() LANGUAGE sql AS $$
    TRUNCATE stage;
    INSERT INTO stage
    SELECT CASE WHEN step <> 0 AND random() < 0.3 THEN 'D' ELSE 'U' END, region, id, version + step, a, b
    FROM keyed, unnest('{0, 0, -1, 1}'::int[], '{0.97, 0.02, 0.02, 0.02}'::float8[]) AS extra (step, share)
    WHERE random() < share ORDER BY random();
$$;
SELECT check_feed('keyed', true, false, 6000, 12000) > 4000 AS compared_rows;
CALL restage();
CALL check_batch('keyed', true, false);
CALL restage();
CALL check_batch('keyed', true, true);

-- As a full snapshot, it gives what it gives on a copy with no constraint, where none is dropped.
CREATE FUNCTION same_as_keyless(options jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    counts text;
    expected text;
BEGIN
    TRUNCATE keyless;
    INSERT INTO keyless TABLE keyed;
    INSERT INTO keyless_tombstones TABLE keyed_tombstones;
    counts := apply_stage('keyed', 'stage', 'region, id', 'version', 'op', options);
    expected := apply_stage('keyless', 'stage', 'region, id', 'version', 'op', options);
    RETURN counts = expected AND contents('keyed') = contents('keyless');
EXCEPTION WHEN cardinality_violation THEN
    RETURN CASE WHEN counts IS NULL THEN 'tie' ELSE 'tie, but only on the copy' END;
END $$;
CALL restage();
SELECT same_as_keyless('{"delete_missing": true}');

-- A dropped row still ties with one that differs, and still has its place in the stage.
CALL restage();
DELETE FROM stage WHERE (region, id) IN (SELECT region, id FROM stage GROUP BY 1, 2 HAVING count(*) > 1);
INSERT INTO stage SELECT op, region, id, version, a, 'differs' FROM stage WHERE op = 'U' OFFSET 2000 LIMIT 100;
SELECT same_as_keyless('{}');
CREATE TABLE reversed AS SELECT * FROM stage ORDER BY ctid DESC;
TRUNCATE stage;
INSERT INTO stage TABLE reversed;
SELECT same_as_keyless('{"on_tie": "last"}');

DROP SCHEMA upsert_model CASCADE;
