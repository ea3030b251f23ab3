-- Sends the same batches to a sharded table and to a local one, which must stay equal.
-- The including script has made "sharded", with the columns of "local", and placed it by region.

CREATE TABLE local (region text, id int, version int, value text, document json, gone boolean);
CREATE TABLE stage (op text, region text, id int, version int, value text, document json);

CREATE PROCEDURE apply_to_both(key text, options jsonb DEFAULT '{}') LANGUAGE plpgsql AS $$
DECLARE
    expected text := apply_stage('local', 'stage', key, 'version', 'op', '{"tombstones": false}' || options);
    counts text := apply_stage('sharded', 'stage', key, 'version', 'op', '{"tombstones": false}' || options);
BEGIN
    ASSERT counts = expected, format('counts are %s, not %s, with %s', counts, expected, options);
    ASSERT (SELECT string_agg(t::text, ' ' ORDER BY t.id) FROM (TABLE sharded OFFSET 0) AS t)
           = (SELECT string_agg(t::text, ' ' ORDER BY t.id) FROM local AS t), format('rows differ with %s', options);
END $$;

CREATE PROCEDURE make_stage(changes int, keys int) LANGUAGE sql AS $$
    TRUNCATE stage;
    INSERT INTO stage
    SELECT CASE WHEN random() < 0.2 THEN 'D' ELSE 'U' END, (ARRAY['eu', 'US'])[1 + id % 2], id, version,
           nullif(version % 4, 0), json_build_object('version', version)
    FROM (SELECT floor(random() * keys)::int, floor(random() * 50)::int FROM generate_series(1, changes))
         AS drawn (id, version);
$$;

SET client_min_messages = error;
SELECT setseed(0.3) \gset

CALL make_stage(20000, 20000);
CALL apply_to_both('region, id');
CALL make_stage(5000, 20000);
CALL apply_to_both('id');
CALL apply_to_both('id');
CALL make_stage(300, 200);
CALL apply_to_both('region, id', '{"partial": true}');
CALL make_stage(300, 200);
CALL apply_to_both('id', '{"soft_delete": "gone", "output_table": "output"}');
DO $$
BEGIN
    ASSERT (SELECT bool_and(copies = 2)
            FROM (SELECT count(*) FROM output GROUP BY action, key, old_row, new_row) AS o (copies));
END $$;

-- A row can't move to another server, and is not left on the wrong one.
DO $$
BEGIN
    TRUNCATE stage;
    INSERT INTO stage SELECT 'U', 'US', id, 99 FROM local WHERE region = 'eu' LIMIT 1;
    CALL upsert_from_stage('sharded', 'stage', 'id', 'version', 'op');
    RAISE 'the row was updated';
EXCEPTION WHEN feature_not_supported THEN
    ASSERT SQLERRM LIKE 'column "region" cannot change for key (id)=%', SQLERRM;
END $$;

CALL make_stage(20000, 20000);
CALL apply_to_both('region, id', '{"delete_missing": true, "max_missing": "50%"}');

CALL create_tombstones('local', 'region, id', 'version');
CALL create_tombstones('sharded', 'region, id', 'version');
CALL make_stage(300, 200);
CALL apply_to_both('region, id');
CALL make_stage(300, 200);
BEGIN ISOLATION LEVEL REPEATABLE READ;
CALL apply_to_both('region, id');
COMMIT;
