-- Targets as they are in real databases.
\set SHOW_CONTEXT never
CREATE SCHEMA upsert_targets;
SET search_path = upsert_targets, public;
\pset tuples_only on
\pset format unaligned

-- Dropped, generated and unstaged columns, and a foreign key that must not cascade.
CREATE TABLE items (junk int, id int PRIMARY KEY, price int CHECK (price > 0), note text NOT NULL DEFAULT 'new',
                    doubled int GENERATED ALWAYS AS (price * 2) STORED);
ALTER TABLE items DROP junk;
CREATE INDEX ON items (doubled);
CREATE TABLE lines (item int REFERENCES items ON DELETE CASCADE);
CREATE TABLE item_stage (op text, id int, price int, doubled int);
INSERT INTO items (id, price, note) VALUES (1, 1, 'kept'), (2, 2, 'doomed');
INSERT INTO lines VALUES (1), (2);
INSERT INTO item_stage VALUES ('U', 1, 10, 0), ('D', 2, NULL, 0), ('I', 3, 30, 0);
CALL upsert_from_stage('items', 'item_stage', dml_indicator => 'op');
SET enable_seqscan = off;
SELECT * FROM items ORDER BY doubled;
RESET enable_seqscan;
TABLE lines;
CALL upsert_from_stage('items', 'item_stage', 'doubled');

-- Constraints hold for updates as for inserts, and a failure undoes the rest.
UPDATE item_stage SET op = 'D' WHERE id = 1;
UPDATE item_stage SET price = -1 WHERE id = 3;
CALL upsert_from_stage('items', 'item_stage', dml_indicator => 'op');
CREATE VIEW blank AS SELECT 1 AS id, NULL AS note;
CALL upsert_from_stage('items', 'blank');
CREATE TABLE reviews (id int PRIMARY KEY, item int REFERENCES items);
INSERT INTO reviews VALUES (1, 1);
CREATE VIEW review_stage AS SELECT 1 AS id, 9 AS item;
CALL upsert_from_stage('reviews', 'review_stage');
DELETE FROM item_stage WHERE id = 3;
CALL upsert_from_stage('items', 'item_stage', dml_indicator => 'op');
SELECT count(*) FROM items;

-- Given identity values are kept, and the sequence moves past them, but never back.
CREATE TABLE tickets (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, title text, n serial);
CREATE TABLE ticket_stage (id int, title text);
INSERT INTO ticket_stage VALUES (40, 'a');
CALL upsert_from_stage('tickets', 'ticket_stage');
UPDATE ticket_stage SET title = 'b';
CALL upsert_from_stage('tickets', 'ticket_stage');
INSERT INTO tickets (title) VALUES ('c');
UPDATE ticket_stage SET id = 7, title = 'd';
CALL upsert_from_stage('tickets', 'ticket_stage', options => '{"partial": true}');
INSERT INTO tickets (title) VALUES ('e');
SELECT * FROM tickets ORDER BY id;
UPDATE ticket_stage SET id = 8;
CALL upsert_from_stage('tickets', 'ticket_stage', 'title');

-- A table that refers to itself is checked once the whole batch is in.
CREATE TABLE staff (id int PRIMARY KEY, boss int REFERENCES staff ON DELETE CASCADE);
INSERT INTO staff VALUES (1, NULL), (2, 1);
CREATE VIEW staff_stage (op, id, boss) AS VALUES ('D', 1, NULL), ('U', 2, 4), ('I', 3, 4), ('I', 4, NULL);
CALL upsert_from_stage('staff', 'staff_stage', dml_indicator => 'op');
SELECT * FROM staff ORDER BY id;

-- A unique value can pass from a deleted row to an updated one, and from that to a new one.
CREATE TABLE users (id int PRIMARY KEY, email text UNIQUE);
CREATE TABLE user_stage (op text, id int, email text);
INSERT INTO users VALUES (2, 'b'), (3, 'c');
INSERT INTO user_stage VALUES ('I', 1, 'b'), ('U', 2, 'c'), ('D', 3, NULL);
CALL upsert_from_stage('users', 'user_stage', dml_indicator => 'op');

-- Two rows can swap values only under a deferrable key.
UPDATE user_stage SET email = translate(email, 'bc', 'cb');
CALL upsert_from_stage('users', 'user_stage', dml_indicator => 'op');
ALTER TABLE users DROP CONSTRAINT users_email_key, ADD UNIQUE (email) DEFERRABLE,
                  DROP CONSTRAINT users_pkey, ADD PRIMARY KEY (id) DEFERRABLE INITIALLY DEFERRED;
CALL upsert_from_stage('users', 'user_stage', dml_indicator => 'op');
UPDATE user_stage SET email = 'b';
CALL upsert_from_stage('users', 'user_stage', dml_indicator => 'op');
SELECT * FROM users ORDER BY id;

-- Triggers find their tables on the caller's path, and fire only for what really happens.
CREATE TABLE watched (id int PRIMARY KEY, a text, b text);
CREATE TABLE updates (entry text);
CREATE FUNCTION log_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO updates VALUES (concat_ws(' ', TG_NAME, TG_OP, OLD, NEW));
    RETURN CASE WHEN NEW.a = 'skip' THEN NULL ELSE coalesce(NEW, OLD) END;
END $$;
INSERT INTO watched VALUES (1, 'a'), (2, 'b'), (3, 'c');
CREATE TRIGGER after_row AFTER INSERT OR UPDATE OR DELETE ON watched FOR EACH ROW EXECUTE FUNCTION log_change();
CREATE TRIGGER of_a AFTER UPDATE OF a ON watched FOR EACH ROW EXECUTE FUNCTION log_change();
CREATE TRIGGER of_b AFTER UPDATE OF b ON watched FOR EACH ROW EXECUTE FUNCTION log_change();
CREATE TABLE watched_stage (op text, id int, a text);
INSERT INTO watched_stage VALUES ('U', 1, 'A'), ('D', 2, NULL), ('U', 3, 'c'), ('I', 4, 'd');
CALL upsert_from_stage('watched', 'watched_stage', dml_indicator => 'op');
DELETE FROM updates RETURNING *;

-- A row that a trigger skips counts as unchanged.
CREATE TRIGGER before_row BEFORE INSERT OR UPDATE ON watched FOR EACH ROW EXECUTE FUNCTION log_change();
UPDATE watched_stage SET op = 'U', a = CASE WHEN id < 3 THEN 'skip' ELSE 'C' END WHERE id < 4;
CALL upsert_from_stage('watched', 'watched_stage', dml_indicator => 'op');
SELECT * FROM updates ORDER BY 1;

-- A trigger may upsert too.
CREATE TABLE copies (LIKE watched INCLUDING ALL);
CREATE FUNCTION copy_all() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CALL upsert_from_stage('copies', 'watched');
    RETURN NULL;
END $$;
CREATE TRIGGER copy_all AFTER UPDATE ON watched EXECUTE FUNCTION copy_all();
UPDATE watched_stage SET a = 'again' WHERE id <> 2;
CALL upsert_from_stage('watched', 'watched_stage', dml_indicator => 'op');

-- Rows move between partitions, and a partition keeps to its bounds.
CREATE TABLE sales (id int, region text) PARTITION BY LIST (region);
CREATE TABLE sales_eu PARTITION OF sales FOR VALUES IN ('eu');
CREATE TABLE sales_us (region text, id int);
ALTER TABLE sales ATTACH PARTITION sales_us FOR VALUES IN ('us');
INSERT INTO sales VALUES (1, 'eu'), (2, 'us');
CREATE VIEW sale_stage (id, region) AS VALUES (1, 'us'), (2, 'eu');
CALL upsert_from_stage('sales_eu', 'sale_stage', 'id');
CALL upsert_from_stage('sales', 'sale_stage', 'id');
SELECT tableoid::regclass, * FROM sales ORDER BY id;

-- Inheritance children and updatable views.
CREATE TABLE parent (id int, region text);
CREATE TABLE child () INHERITS (parent);
INSERT INTO child VALUES (1, 'old');
CALL upsert_from_stage('parent', 'sale_stage', 'id');
SELECT tableoid::regclass, * FROM parent ORDER BY id;
CREATE VIEW american AS SELECT * FROM parent WHERE region = 'us' WITH CHECK OPTION;
CALL upsert_from_stage('american', 'sale_stage', 'id');

-- Names stay names, and values stay values.
CREATE TABLE "Odd; ""Table"" %s" ("Key, 100%" text PRIMARY KEY, "t" int, "c1" text, "it's; --" text, "select" text);
CREATE TEMPORARY TABLE deletes (LIKE "Odd; ""Table"" %s", "%1$s" text);
INSERT INTO deletes VALUES ('''); DROP TABLE users; --', 1, '%s', '%1$I', '$1', 'I');
CALL create_tombstones('"Odd; ""Table"" %s"');
CALL upsert_from_stage('"Odd; ""Table"" %s"', 'deletes', '"Key, 100%"', 't', '%1$s');
UPDATE deletes SET t = 2, c1 = NULL;
CALL upsert_from_stage('"Odd; ""Table"" %s"', 'deletes', '[Key, 100%]', 't', '%1$s',
                       '{"partial": true, "output_table": "\"100%; output\""}');
SELECT key, new_row FROM "100%; output";
UPDATE deletes SET "%1$s" = 'D';
CALL upsert_from_stage('"Odd; ""Table"" %s"', 'deletes', NULL, 't', '%1$s');

-- From PL/pgSQL, several times in one transaction, while the target changes shape.
CREATE TEMPORARY TABLE growing (id int PRIMARY KEY);
DO $$
BEGIN
    CALL upsert_from_stage('growing', 'sale_stage');
    ALTER TABLE growing ADD region text;
    CALL upsert_from_stage('growing', 'sale_stage');
    BEGIN
        ALTER TABLE growing RENAME id TO other;
        CALL upsert_from_stage('growing', 'sale_stage');
    EXCEPTION WHEN undefined_column THEN
        RAISE NOTICE '%', SQLERRM;
    END;
    COMMIT;
    CALL upsert_from_stage('growing', 'sale_stage');
END $$;

SET client_min_messages = warning;
DROP SCHEMA upsert_targets CASCADE;
