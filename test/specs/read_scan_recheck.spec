# After a concurrent update, EvalPlanQual runs a reader's scan node again. The change must not be lost.

setup
{
    CREATE TABLE target (id int PRIMARY KEY, value text, touched int);
    INSERT INTO target VALUES (1, 'old', 0), (2, 'old', 0), (3, 'old', 0);
    CREATE TYPE pair AS (id int, value text);
    CREATE VIEW one_file AS SELECT * FROM parse_csv_as(NULL::pair, E'id,value\n9,other\n1,first\n2,second');
    CREATE VIEW two_files AS
        SELECT * FROM parse_csv_as(NULL::pair, E'id,value\n9,other\n1,first')
        UNION ALL SELECT * FROM parse_csv_as(NULL::pair, E'id,value\n8,other\n2,second');
}
teardown { DROP VIEW one_file, two_files; DROP TYPE pair; DROP TABLE target; }

session other
setup { BEGIN; }
step touch { UPDATE target SET touched = 1; }
step commit { COMMIT; }

# PostgreSQL itself loses the row when it rechecks a nested loop over any UNION ALL, even of tables.
session writer
setup { SET enable_nestloop = off; }
step from_one { UPDATE target AS t SET value = s.value FROM one_file AS s WHERE s.id = t.id; }
step from_two { UPDATE target AS t SET value = s.value FROM two_files AS s WHERE s.id = t.id; }
step merge { MERGE INTO target AS t USING two_files AS s ON s.id = t.id WHEN MATCHED THEN UPDATE SET value = s.value; }
step correlated { UPDATE target AS t SET value = (SELECT s.value FROM one_file AS s WHERE s.id = t.id) WHERE id < 3; }
step delete { DELETE FROM target AS t USING two_files AS s WHERE s.id = t.id; }
step lock { SELECT t.id, touched, s.value FROM target AS t JOIN two_files AS s USING (id) ORDER BY 1 FOR UPDATE OF t; }
step contents { SELECT string_agg(t::text, ' ' ORDER BY id) AS contents FROM target AS t; }

permutation touch from_one commit contents
permutation touch from_two commit contents
permutation touch merge commit contents
permutation touch correlated commit contents
permutation touch delete commit contents
permutation touch lock commit
