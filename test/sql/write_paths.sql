-- A table is written from C, and a view by a statement. Both must give the same rows, counts,
-- failures, rejects, output and order of triggers, whatever the table is like.
CREATE ROLE regress_path_writer;
CREATE SCHEMA write_paths AUTHORIZATION regress_path_writer;
GRANT CREATE ON DATABASE :"DBNAME" TO regress_path_writer;
SET ROLE regress_path_writer;
SET search_path = write_paths, public;
SET client_min_messages = error;
SET jit = off;
SELECT setseed(0.7) \gset

CREATE TABLE stage (op text, id int, version int, region text, code int, parent int, maker int, amount int);
CREATE TABLE makers AS SELECT generate_series(1, 20) AS id;
ALTER TABLE makers ADD PRIMARY KEY (id);
CREATE TABLE events (n serial, event text);

CREATE FUNCTION log_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO events (event) VALUES (concat_ws(' ', TG_NAME, TG_OP, TG_TABLE_NAME, to_jsonb(OLD), to_jsonb(NEW)));
    IF TG_WHEN = 'BEFORE' AND TG_LEVEL = 'ROW' THEN
        IF coalesce(NEW.amount, OLD.amount) % 10 = 1 THEN
            RETURN NULL;
        END IF;
        ASSERT NEW.amount IS DISTINCT FROM -2;
        IF NEW.amount % 10 = 2 THEN
            NEW.amount := NEW.amount + 1;
        END IF;
    END IF;
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
END $$;

CREATE FUNCTION log_rows() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO events (event) SELECT concat_ws(' ', TG_NAME, string_agg(c::text, ' ' ORDER BY id)) FROM changed AS c;
    RETURN NULL;
END $$;

CREATE TABLE designs (design text, definition text);
INSERT INTO designs VALUES
    ('plain', 'CREATE TABLE t (COLUMNS, PRIMARY KEY (id), UNIQUE (code), CHECK (amount >= 0))'),
    ('foreign keys', $$
        CREATE TABLE t (COLUMNS, PRIMARY KEY (id), FOREIGN KEY (maker) REFERENCES makers,
                        FOREIGN KEY (parent) REFERENCES t ON DELETE SET NULL);
        CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE)$$),
    ('triggers', 'CREATE TABLE t (COLUMNS, PRIMARY KEY (id), CHECK (amount >= 0)); TRIGGERS'),
    ('partitions', $$
        CREATE TABLE t (COLUMNS, FOREIGN KEY (maker) REFERENCES makers) PARTITION BY LIST (region);
        CREATE TABLE t_eu PARTITION OF t (CHECK (amount >= 0)) FOR VALUES IN ('eu');
        CREATE TABLE t_us (junk int, amount int, maker int, parent int, code int, region text, version int,
                           id int, gone boolean, twice int GENERATED ALWAYS AS (2 * amount) STORED);
        ALTER TABLE t_us DROP junk;
        ALTER TABLE t ATTACH PARTITION t_us FOR VALUES IN ('us');
        TRIGGERS$$),
    ('children', $$
        CREATE TABLE t (COLUMNS, CHECK (amount >= 0));
        CREATE TABLE t_child (extra int DEFAULT 1) INHERITS (t);
        INSERT INTO t_child (id, version, amount) SELECT generate_series(31, 40), 0, 5$$);

CREATE PROCEDURE create_target(schema text, definition text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP SCHEMA IF EXISTS %1$I CASCADE; CREATE SCHEMA %1$I; SET LOCAL search_path = %1$I, write_paths, public', schema);
    EXECUTE replace(replace(definition,
        'COLUMNS', 'id int, version int, region text, code int, parent int, maker int, amount int, gone boolean,
                    twice int GENERATED ALWAYS AS (2 * amount) STORED'),
        'TRIGGERS', $sql$
            CREATE TRIGGER before_row BEFORE INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION log_row();
            CREATE TRIGGER after_row AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION log_row();
            CREATE TRIGGER of_code AFTER UPDATE OF code ON t FOR EACH ROW EXECUTE FUNCTION log_row();
            CREATE TRIGGER before_all BEFORE INSERT OR UPDATE OR DELETE ON t EXECUTE FUNCTION log_row();
            CREATE TRIGGER inserted AFTER INSERT ON t REFERENCING NEW TABLE changed EXECUTE FUNCTION log_rows();
            CREATE TRIGGER updated AFTER UPDATE ON t REFERENCING NEW TABLE changed EXECUTE FUNCTION log_rows();
            CREATE TRIGGER replaced AFTER UPDATE ON t REFERENCING OLD TABLE changed EXECUTE FUNCTION log_rows();
            CREATE TRIGGER deleted AFTER DELETE ON t REFERENCING OLD TABLE changed EXECUTE FUNCTION log_rows()$sql$);
    INSERT INTO t (id, version, region, code, maker, amount) SELECT n, 0, 'eu', n, 1, 5 FROM generate_series(1, 30) AS n;
    IF schema = 'by_statement' THEN
        CREATE VIEW target AS TABLE t;
    END IF;
    SET LOCAL search_path = write_paths, public;
END $$;

-- All that a call leaves behind. A join may edit its rows in any order, so events of one kind are sorted.
CREATE FUNCTION outcome(schema text, call text, options jsonb) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    target text := schema || CASE schema WHEN 'direct' THEN '.t' ELSE '.target' END;
    result text;
    contents text;
BEGIN
    TRUNCATE events, rejects, output;
    BEGIN
        EXECUTE 'SELECT ' || call INTO result USING target::regclass, options;
    EXCEPTION WHEN OTHERS THEN
        result := 'failed';
    END;
    EXECUTE format('SELECT string_agg(t::text, '' '' ORDER BY t::text) FROM %I.t', schema) INTO contents;
    RETURN ARRAY[result, contents,
        (SELECT string_agg(event, E'\n' ORDER BY event) FROM events),
        (SELECT string_agg(phase, ', ' ORDER BY first) FROM (
            SELECT regexp_replace(substring(event FROM '^\w+(?: [A-Z]+)?'), '^(before_row|after_row|of_code).*', 'row ' || left(event, 1)), min(n)
            FROM events WHERE event !~ '^of_code' GROUP BY 1) AS phases (phase, first)),
        (SELECT string_agg((line, sql_error_code)::text, ' ' ORDER BY line) FROM rejects),
        (SELECT string_agg(o::text, ' ' ORDER BY o::text) FROM output AS o)];
END $$;

CREATE TABLE rejects (line bigint, column_name text, sql_error_code text, message text, raw text, target text,
                      source text, rejected_at timestamptz);
CREATE TABLE output (action text, key jsonb, old_row jsonb, new_row jsonb);

CREATE FUNCTION compare(definition text, call text, options jsonb, OUT succeeded int, OUT rejected int)
LANGUAGE plpgsql AS $$
DECLARE
    direct text[];
    by_statement text[];
BEGIN
    CALL create_target('direct', definition);
    CALL create_target('by_statement', definition);
    succeeded := 0;
    rejected := 0;
    FOR round IN 1 .. 7 LOOP
        TRUNCATE stage;
        INSERT INTO stage
        SELECT CASE WHEN random() < 0.2 AND call ~ 'apply' THEN 'D' ELSE 'U' END, id, round, (ARRAY['eu', 'us'])[1 + floor(random() * 2)],
               id, CASE WHEN random() < 0.3 THEN id END, CASE WHEN random() < 0.03 THEN 99 ELSE 1 + floor(random() * 20) END,
               CASE WHEN random() < 0.03 THEN -1 - 2 * (id % 2) WHEN random() < 0.9 THEN floor(random() * 100) END
        FROM generate_series(1, 50) AS n, LATERAL (SELECT n + CASE WHEN call ~ 'load' THEN 100 * round ELSE 0 END) AS chosen (id)
        WHERE random() < 0.4;
        direct := outcome('direct', call, options);
        by_statement := outcome('by_statement', call, options);
        FOR part IN 1 .. 6 LOOP
            ASSERT direct[part] IS NOT DISTINCT FROM by_statement[part],
                   format(E'part %s differs for %s with %s:\n%s\n%s', part, definition, options, direct[part], by_statement[part]);
        END LOOP;
        succeeded := succeeded + (direct[1] <> 'failed')::int;
        rejected := rejected + (direct[5] IS NOT NULL)::int;
    END LOOP;
END $$;

-- A view passes its statement to the table, whose triggers then fire as for any other.
SELECT design, sum(succeeded) > 12 AS mostly_succeeded, sum(rejected) > 1 AS rejected_some
FROM designs,
     unnest(ARRAY['{}', '{"partial": true}', '{"soft_delete": "gone"}', '{"output_table": "output"}',
                  '{"reject_table": "rejects"}', '{"reject_table": "rejects", "output_table": "output", "soft_delete": "gone"}',
                  '{"delete_missing": true, "max_missing": "100%"}']::jsonb[]) AS options,
     compare(definition, $$apply_stage($1, 'stage', 'id', 'version', 'op', $2 || '{"tombstones": false}')$$, options)
GROUP BY design ORDER BY design;

SELECT design, sum(succeeded) > 4 AS mostly_succeeded, sum(rejected) > 0 AS rejected_some
FROM designs, unnest(ARRAY['{}', '{"reject_table": "rejects"}']::jsonb[]) AS options,
     compare(definition, $$load_csv($1, to_csv('SELECT id, version, region, code, parent, maker, amount FROM stage'),
                                    $2 || '{"missing_columns": "pad"}')$$, options)
GROUP BY design ORDER BY design;

RESET ROLE;
DROP OWNED BY regress_path_writer CASCADE;
DROP ROLE regress_path_writer;
