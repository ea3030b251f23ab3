# Calls on one target take turns. Above READ COMMITTED, the second fails if the first touched its keys.
# The target has no unique index to fall back on.

setup
{
    CREATE TABLE target (id int, version int, value text);
    INSERT INTO target VALUES (1, 1, 'old'), (2, 1, 'old');
    CALL create_tombstones('target', 'id', 'version');
    CREATE FUNCTION apply(changes text) RETURNS text LANGUAGE plpgsql AS $$
    BEGIN
        EXECUTE 'CREATE OR REPLACE TEMPORARY VIEW stage (op, id, version, value) AS VALUES ' || changes;
        RETURN (SELECT format('%s inserted, %s updated, %s deleted, %s stale', inserted, updated, deleted, stale)
                FROM apply_stage('target', 'stage', 'id', 'version', 'op'));
    END $$;
}
teardown { DROP TABLE target, target_tombstones; DROP FUNCTION apply; }

session first
setup { BEGIN; }
step a_new_key { SELECT apply($$('I', 7, 2, 'a')$$); }
step a_1_2 { SELECT apply($$('U', 1, 3, 'a'), ('U', 2, 2, 'a')$$); }
step a_delete_new_key { SELECT apply($$('D', 7, 5, '')$$); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session second
step read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_new_key { SELECT apply($$('I', 7, 1, 'b')$$); }
step b_2_1 { SELECT apply($$('U', 2, 3, 'b'), ('U', 1, 2, 'b')$$); }
step b_commit { COMMIT; }

session reader
step contents { SELECT string_agg(t::text, ' ' ORDER BY id) AS contents FROM target AS t; }

# One new key, at two versions. A reader is not blocked meanwhile.
permutation read_committed a_new_key b_new_key contents a_commit b_commit contents
permutation read_committed a_new_key b_new_key a_rollback b_commit contents
permutation repeatable_read a_new_key b_new_key a_commit b_commit contents
permutation serializable a_new_key b_new_key a_commit b_commit contents

# Two keys, in opposite orders.
permutation read_committed a_1_2 b_2_1 a_commit b_commit contents
permutation repeatable_read a_1_2 b_2_1 a_commit b_commit contents
permutation serializable a_1_2 b_2_1 a_commit b_commit contents

# The first call leaves nothing but a tombstone.
permutation read_committed a_delete_new_key b_new_key a_commit b_commit contents
permutation repeatable_read a_delete_new_key b_new_key a_commit b_commit contents
permutation serializable a_delete_new_key b_new_key a_commit b_commit contents

# Different keys are no conflict.
permutation repeatable_read a_1_2 b_new_key a_commit b_commit contents
