# Two sessions bring one content at once. The target has no key to fall back on.

setup
{
    CREATE TABLE target (name text);
    CREATE FUNCTION send(name text, mode text) RETURNS bigint SET client_min_messages = warning
    RETURN (SELECT loaded FROM load_csv('target', E'name\n' || name, jsonb_build_object('log_table', 'loads', 'mode', mode)));
}
teardown { DROP FUNCTION send; DROP TABLE target, loads; }

session first
step create_log { SELECT send('old', 'append'); }
step a_append { BEGIN; SELECT send('a', 'append'); }
step a_replace { BEGIN; SELECT send('a', 'replace'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session second
step read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_same { SELECT send('a', 'append'); }
step b_other { SELECT send('b', 'append'); }
step b_replace_same { SELECT send('a', 'replace'); }
step b_replace_old { SELECT send('old', 'replace'); }
step b_commit { COMMIT; }
step contents { SELECT string_agg(name, ' ' ORDER BY name) AS contents FROM target; }

permutation create_log a_append read_committed b_same a_commit b_commit contents
permutation create_log a_append repeatable_read b_same a_commit b_commit contents
permutation create_log a_append serializable b_same a_commit b_commit contents
permutation create_log a_append read_committed b_same a_rollback b_commit contents

# Neither finds the log.
permutation a_append read_committed b_same a_commit b_commit contents

# Another content does not wait.
permutation create_log a_append read_committed b_other a_commit b_commit contents

# What was the latest snapshot when the second call began no longer is.
permutation create_log a_replace repeatable_read b_replace_same a_commit b_commit contents
permutation create_log a_replace repeatable_read b_replace_old a_commit b_commit contents
