# A batch that loses to another connection is tried again and applied once.
# The procedures stop at a gate, an advisory lock, so that each race has one outcome.

setup
{
    CREATE TYPE item AS (id int);
    CREATE VIEW items AS SELECT generate_series(1, 2) AS id;
    CREATE TABLE sink (id int);
    CREATE TABLE total AS SELECT 0 AS n;
    CREATE SEQUENCE calls;

    CREATE PROCEDURE count_rows(items item[]) LANGUAGE plpgsql AS $$
    BEGIN
        PERFORM nextval('calls');
        INSERT INTO sink SELECT * FROM unnest(items);
        PERFORM pg_advisory_xact_lock_shared(1);
        UPDATE total SET n = n + cardinality(items);
    END
    $$;
    CREATE PROCEDURE append_total(items item[]) LANGUAGE plpgsql AS $$
    BEGIN
        PERFORM nextval('calls');
        INSERT INTO sink SELECT id + n FROM unnest(items), total;
        PERFORM pg_advisory_xact_lock_shared(1);
    END
    $$;
    CREATE PROCEDURE send(name text, mode text) LANGUAGE plpgsql AS $$
    BEGIN
        CALL bulk_write('items', name, options => jsonb_build_object('retry_delay', '1ms', 'commit', mode));
    END
    $$;
}

teardown
{
    DROP PROCEDURE count_rows, append_total, send;
    DROP TABLE sink, total;
    DROP VIEW items;
    DROP TYPE item;
    DROP SEQUENCE calls;
}

session writer
setup { RESET ALL; SET client_min_messages = warning; SET deadlock_timeout = '10ms'; }
step repeatable { SET default_transaction_isolation = 'repeatable read'; }
step serializable { SET default_transaction_isolation = 'serializable'; }
step impatient { SET lock_timeout = '10ms'; }
step write { CALL send('count_rows', 'end'); }
step write_batch { CALL send('count_rows', 'batch'); }
step append { CALL send('append_total', 'batch'); }
step show { SELECT last_value AS calls, ARRAY(SELECT id FROM sink ORDER BY id) AS ids FROM calls; }
step show_total { TABLE total; }

session rival
setup { SET deadlock_timeout = '1h'; }
step lock_total { BEGIN; LOCK total; }
step lock_sink { LOCK sink; COMMIT; }
step unlock { COMMIT; }
step add_100 { UPDATE total SET n = n + 100; }
step skew { BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE total SET n = 100 + (SELECT count(*) FROM sink); COMMIT; }

session gate
step close { DO $$ BEGIN PERFORM pg_advisory_lock(1); END $$; }
step open { DO $$ BEGIN PERFORM pg_advisory_unlock(1); END $$; }

# A deadlock, under both modes.
permutation close write(lock_sink) lock_total lock_sink open show show_total
permutation close write_batch(lock_sink) lock_total lock_sink open show show_total

# A serialization failure in the procedure. Only a new transaction can get past it.
permutation repeatable close write_batch add_100 open show show_total
permutation repeatable close write add_100 open show show_total

# One that COMMIT itself raises.
permutation serializable close append skew open show

# A lock that is never granted uses up the attempts.
permutation impatient lock_total write(*) show unlock
