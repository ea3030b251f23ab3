# What a retry rests on, and what it locks.

setup
{
    CREATE TABLE target (id int PRIMARY KEY, version int, value text);
    INSERT INTO target SELECT n, 1, 'old' FROM generate_series(1, 3000) AS n;
    ANALYZE target;
    CREATE VIEW viewed AS TABLE target;
    CREATE VIEW even AS SELECT 2 * n AS id, 9 AS version, 'new' AS value FROM generate_series(1, 1500) AS n;
    CREATE TABLE whole AS SELECT id, version, CASE id WHEN 2 THEN 'new' ELSE value END AS value FROM target WHERE id <> 3;
    ANALYZE whole;
    CREATE TABLE moving (id int, place int, value text) PARTITION BY LIST (place);
    CREATE TABLE here PARTITION OF moving FOR VALUES IN (1);
    CREATE TABLE there PARTITION OF moving DEFAULT;
    CREATE VIEW moving_view AS TABLE moving;
    INSERT INTO moving VALUES (1, 1, 'old');
    CREATE TABLE tokens (u uuid PRIMARY KEY);
}
teardown { DROP TABLE IF EXISTS target, whole, moving, tokens, rejects, output CASCADE; DROP VIEW even; }

session first
setup { SET client_min_messages = error; BEGIN; }
step touch { UPDATE target SET value = 'touched' WHERE id IN (2, 2500); }
step bump { UPDATE target SET version = version + 1 WHERE id = 2; }
step move { UPDATE moving SET place = 2; }
step make_rejects { SELECT loaded FROM load_csv('tokens', E'u\n' || md5('1'), jsonb_build_object('reject_table', 'rejects')); }
step another_token { SELECT loaded FROM load_csv('tokens', E'u\n' || md5('6')); }
step commit { COMMIT; }

session second
setup { SET client_min_messages = error; }
step begin { BEGIN; }
step apply_even { SELECT updated FROM apply_stage('target', 'even', 'id', 'version'); }
step apply_to_view { SELECT updated, unchanged FROM apply_stage('viewed', 'even', 'id', 'version'); }
step apply_whole { SELECT updated, missing FROM apply_stage('target', 'whole', options => jsonb_build_object('delete_missing', true)); }
step apply_moved { SELECT updated FROM apply_csv('moving', E'id,value\n1,new', 'id', options => jsonb_build_object('output_table', 'output')); }
step apply_moved_view { SELECT updated FROM apply_csv('moving_view', E'id,value\n1,new', 'id', options => jsonb_build_object('output_table', 'output')); }
step share_rejects { SELECT loaded FROM load_csv('here', E'id,place,value\n2,1,a', jsonb_build_object('reject_table', 'rejects')); }
step many_tokens
{
    SELECT * FROM load_csv('tokens', to_csv('SELECT md5(n::text) AS u FROM generate_series(1, 5000) AS n'),
                           jsonb_build_object('reject_table', 'output'));
}
step end { COMMIT; }

session third
step other_row { UPDATE target SET value = 'other' WHERE id = 777; }
step contents { SELECT count(*), count(*) FILTER (WHERE value = 'new') AS new, count(*) FILTER (WHERE value = 'old') AS old FROM target; }

# After a race, the rows between the batch's keys stay free.
permutation touch begin apply_even commit other_row end contents

# A statement passes over a row whose version has changed, which is not taken for a trigger's skip.
permutation bump apply_to_view commit contents

# The rows that a snapshot had dropped as unchanged are judged again, and none is taken for missing.
permutation touch apply_whole commit contents

permutation move apply_moved commit
permutation move apply_moved_view commit

# Two calls both find their reject table absent.
permutation make_rejects share_rejects commit

# With a reject table, keys are taken in the file's order, so this is no deadlock.
permutation make_rejects many_tokens another_token commit
