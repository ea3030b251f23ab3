# A call against ordinary statements: their changes are neither lost nor skipped.
# Each case runs on a table that is written directly, and on a view, which is written by statement.

setup
{
    CREATE TABLE plain (id int PRIMARY KEY, version int, value text, note text);
    CREATE TABLE stored (LIKE plain INCLUDING ALL) PARTITION BY HASH (id);
    CREATE TABLE part PARTITION OF stored FOR VALUES WITH (MODULUS 1, REMAINDER 0);
    CREATE VIEW viewed AS TABLE stored;
    CALL create_tombstones('plain', 'id', 'version');
    CALL create_tombstones('viewed', 'id', 'version');
    INSERT INTO plain VALUES (1, 1, 'old'), (2, 1, 'old'), (9, 1, 'old');
    INSERT INTO viewed TABLE plain;
    CREATE VIEW stage (op, id, version, value) AS VALUES ('U', 1, 5, 'new'), ('D', 2, 5, NULL), ('I', 3, 5, 'new');
    CREATE TABLE output (action text, key jsonb, old_row jsonb, new_row jsonb);

    CREATE PROCEDURE on_both(statement text) LANGUAGE plpgsql AS $$
    BEGIN
        EXECUTE format(statement, 'plain');
        EXECUTE format(statement, 'viewed');
    END $$;
    CREATE FUNCTION apply(target regclass, options jsonb DEFAULT NULL) RETURNS text LANGUAGE sql AS $$
        SELECT format('%s inserted, %s updated, %s deleted, %s unchanged, %s stale',
                      inserted, updated, deleted, unchanged, stale)
        FROM apply_stage(target, 'stage', 'id', 'version', 'op', options)
    $$;
}
teardown { DROP VIEW stage, viewed; DROP TABLE plain, stored, output, plain_tombstones, stored_tombstones; DROP ROUTINE on_both, apply; }

session writer
setup { BEGIN; }
step update_note { CALL on_both($$UPDATE %s SET note = 'noted' WHERE id < 9$$); }
step update_lower { CALL on_both($$UPDATE %s SET version = 3, value = 'lower' WHERE id < 9$$); }
step update_higher { CALL on_both($$UPDATE %s SET version = 7, value = 'higher' WHERE id < 9$$); }
step update_other { CALL on_both($$UPDATE %s SET note = 'noted' WHERE id = 9$$); }
step delete { CALL on_both($$DELETE FROM %s WHERE id < 9$$); }
step insert_lower { CALL on_both($$INSERT INTO %s VALUES (3, 3, 'lower', 'noted')$$); }
step insert_higher { CALL on_both($$INSERT INTO %s VALUES (3, 7, 'higher')$$); }
step commit { COMMIT; }

session plain_call
setup { SET client_min_messages = error; SET default_transaction_isolation = 'read committed'; }
step plain_rr { SET default_transaction_isolation = 'repeatable read'; }
step plain_ssi { SET default_transaction_isolation = 'serializable'; }
step plain { SELECT apply('plain'); }
step logged { SELECT apply('plain', jsonb_build_object('output_table', 'output')); }

session viewed_call
setup { SET client_min_messages = error; SET default_transaction_isolation = 'read committed'; }
step viewed_rr { SET default_transaction_isolation = 'repeatable read'; }
step viewed_ssi { SET default_transaction_isolation = 'serializable'; }
step viewed { SELECT apply('viewed'); }

session reader
step contents
{
    SELECT string_agg(t::text, ' ' ORDER BY id) AS contents FROM plain AS t
    UNION SELECT string_agg(t::text, ' ' ORDER BY id) FROM viewed AS t;
}
step output { SELECT action, old_row FROM output; }

permutation update_note plain viewed(plain) commit contents
permutation update_lower plain viewed(plain) commit contents
permutation update_higher plain viewed(plain) commit contents
permutation delete plain viewed(plain) commit contents
permutation insert_lower plain viewed(plain) commit contents
permutation insert_higher plain viewed(plain) commit contents

# A writer of other rows holds nothing up.
permutation update_other plain viewed commit contents

# The output has the row that was really replaced.
permutation update_note logged commit output

permutation plain_rr viewed_rr update_note plain viewed(plain) commit contents
permutation plain_rr viewed_rr delete plain viewed(plain) commit contents
permutation plain_rr viewed_rr insert_lower plain viewed(plain) commit contents
permutation plain_ssi viewed_ssi update_note plain viewed(plain) commit contents
permutation plain_ssi viewed_ssi delete plain viewed(plain) commit contents
permutation plain_ssi viewed_ssi insert_lower plain viewed(plain) commit contents
