# A call against ordinary statements: their changes are neither lost nor skipped.
# "plain" is written row by row, and "parted", for its trigger, by one statement. Each case runs on both.

setup
{
    CREATE TABLE plain (id int PRIMARY KEY, version int, value text, note text);
    CREATE TABLE parted (LIKE plain INCLUDING ALL) PARTITION BY HASH (id);
    CREATE TABLE part PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0);
    CREATE TRIGGER any_trigger BEFORE UPDATE ON parted
        FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
    INSERT INTO plain VALUES (1, 1, 'old'), (2, 1, 'old'), (9, 1, 'old');
    INSERT INTO parted TABLE plain;
    CREATE VIEW stage (op, id, version, value) AS VALUES ('U', 1, 5, 'new'), ('D', 2, 5, NULL), ('I', 3, 5, 'new');
    CREATE TABLE output (action text, key jsonb, old_row jsonb, new_row jsonb);

    CREATE PROCEDURE on_both(statement text) LANGUAGE plpgsql AS $$
    BEGIN
        EXECUTE format(statement, 'plain');
        EXECUTE format(statement, 'parted');
    END $$;
    CREATE FUNCTION apply(target regclass, options jsonb DEFAULT NULL) RETURNS text LANGUAGE sql AS $$
        SELECT format('%s inserted, %s updated, %s deleted, %s unchanged, %s stale',
                      inserted, updated, deleted, unchanged, stale)
        FROM apply_stage(target, 'stage', 'id', 'version', 'op', options)
    $$;
}
teardown { DROP TABLE plain, parted, output; DROP VIEW stage; DROP ROUTINE on_both, apply; }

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

session parted_call
setup { SET client_min_messages = error; SET default_transaction_isolation = 'read committed'; }
step parted_rr { SET default_transaction_isolation = 'repeatable read'; }
step parted_ssi { SET default_transaction_isolation = 'serializable'; }
step parted { SELECT apply('parted'); }

session reader
step contents
{
    SELECT string_agg(t::text, ' ' ORDER BY id) AS contents FROM plain AS t
    UNION SELECT string_agg(t::text, ' ' ORDER BY id) FROM parted AS t;
}
step output { SELECT action, old_row FROM output; }

permutation update_note plain parted(plain) commit contents
permutation update_lower plain parted(plain) commit contents
permutation update_higher plain parted(plain) commit contents
permutation delete plain parted(plain) commit contents
permutation insert_lower plain parted(plain) commit contents
permutation insert_higher plain parted(plain) commit contents

# A writer of other rows holds nothing up.
permutation update_other plain parted commit contents

# The output has the row that was really replaced.
permutation update_note logged commit output

permutation plain_rr parted_rr update_note plain parted(plain) commit contents
permutation plain_rr parted_rr delete plain parted(plain) commit contents
permutation plain_rr parted_rr insert_lower plain parted(plain) commit contents
permutation plain_ssi parted_ssi update_note plain parted(plain) commit contents
permutation plain_ssi parted_ssi delete plain parted(plain) commit contents
permutation plain_ssi parted_ssi insert_lower plain parted(plain) commit contents
