# Two calls on one history or one group take turns, and a diff waits for neither.

setup
{
    CREATE TABLE dim (id int, value text, since int, until int);
    CREATE UNIQUE INDEX ON dim (id) WHERE until IS NULL;
    INSERT INTO dim VALUES (1, 'old', 10, NULL);
    CREATE TABLE facts (invoice int, value text);
    INSERT INTO facts VALUES (1, 'old'), (2, 'other');
    CREATE FUNCTION history() RETURNS jsonb
    RETURN jsonb_build_object('history', jsonb_build_object('from', 'since', 'to', 'until'));
    CREATE FUNCTION change(record text) RETURNS bigint LANGUAGE sql AS $$
        SELECT inserted + updated FROM apply_csv('dim', E'id,at,value\n' || record, 'id', 'at',
                                                 options => history())
    $$;
    CREATE FUNCTION reload(record text) RETURNS bigint LANGUAGE sql AS $$
        SELECT missing FROM apply_csv('facts', E'invoice,value\n' || record, '', options => jsonb_build_object('replace_by', 'invoice'))
    $$;
}
teardown { DROP TABLE dim, facts; DROP FUNCTION change, reload, history; }

session first
setup { BEGIN; }
step a_change { SELECT change('1,30,a'); }
step a_by_hand { UPDATE dim SET until = 30; INSERT INTO dim VALUES (1, 'a', 30, NULL); }
step a_reload { SELECT reload('1,a'); }
step a_edit_fact { UPDATE facts SET invoice = 2 WHERE invoice = 1; }
step a_commit { COMMIT; }

session second
step read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_change { SELECT change('1,20,b'); }
step b_reload { SELECT reload('1,b'); }
step b_commit { COMMIT; }

session reader
step diff { SELECT action FROM diff_csv('dim', E'id,at,value\n1,20,b', 'id', 'at',
                                        options => history()); }
step history { SELECT string_agg(dim::text, ' ' ORDER BY since) AS history FROM dim; }
step facts { SELECT string_agg(facts::text, ' ' ORDER BY invoice, value) AS facts FROM facts; }

permutation read_committed a_change diff b_change a_commit b_commit history
permutation repeatable_read a_change b_change a_commit b_commit history
permutation read_committed a_by_hand b_change a_commit b_commit history
permutation read_committed a_reload b_reload a_commit b_commit facts
permutation repeatable_read a_reload b_reload a_commit b_commit facts

# A row that has left the group meanwhile is not deleted with it.
permutation read_committed a_edit_fact b_reload a_commit b_commit facts
