# A parent that is deleted or updated during a load or an upsert behaves as under COPY.
# Each of three sessions writes a child of its own, and all must end alike.

setup
{
    CREATE TABLE parent (id int PRIMARY KEY, note text);
    INSERT INTO parent VALUES (1), (2);
    CREATE TABLE child (id text PRIMARY KEY, parent int REFERENCES parent);
    CREATE INDEX ON child (parent);
    INSERT INTO child VALUES ('upsert', 2);
    DO $$ BEGIN
        EXECUTE format('COPY (SELECT ''copy'', 1) TO %L', current_setting('data_directory') || '/write_parents.txt');
    END $$;
}
teardown { DROP TABLE child, parent; }

session owner
setup { BEGIN; }
step delete { DELETE FROM parent WHERE id = 1; }
step change_key { UPDATE parent SET id = 3 WHERE id = 1; }
step change_note { UPDATE parent SET note = 'noted' WHERE id = 1; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session copier
step copy_rc { BEGIN; }
step copy_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM parent LIMIT 0; }
step copy_ssi { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT FROM parent LIMIT 0; }
step copy { COPY child FROM 'write_parents.txt'; }
step copy_end { COMMIT; }

session loader
step load_rc { BEGIN; }
step load_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM parent LIMIT 0; }
step load_ssi { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT FROM parent LIMIT 0; }
step load { DO $$ BEGIN PERFORM load_csv('child', E'id,parent\nload,1'); END $$; }
step load_end { COMMIT; }

session upserter
setup { SET client_min_messages = warning; }
step upsert_rc { BEGIN; }
step upsert_rr { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM parent LIMIT 0; }
step upsert_ssi { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT FROM parent LIMIT 0; }
step upsert { CALL upsert_from_csv('child', E'id,parent\nupsert,1'); }
step drop_parent { CALL upsert_from_csv('parent', E'op,id\nD,1', dml_indicator => 'op'); }
step upsert_end { COMMIT; }

session reader
step children { SELECT string_agg(id, ' ' ORDER BY id) AS children FROM child WHERE parent = 1; }

permutation copy_rc load_rc upsert_rc delete copy load(copy) upsert(load) commit copy_end load_end upsert_end children
permutation copy_rc load_rc upsert_rc change_key copy load(copy) upsert(load) commit copy_end load_end upsert_end children
permutation copy_rc load_rc upsert_rc delete copy load(copy) upsert(load) rollback copy_end load_end upsert_end children
permutation copy_rc load_rc upsert_rc change_note commit copy load upsert copy_end load_end upsert_end children
permutation copy_rr load_rr upsert_rr delete copy load(copy) upsert(load) commit copy_end load_end upsert_end children
permutation copy_rr load_rr upsert_rr change_key copy load(copy) upsert(load) commit copy_end load_end upsert_end children
permutation copy_rr load_rr upsert_rr delete copy load(copy) upsert(load) rollback copy_end load_end upsert_end children
permutation copy_rr load_rr upsert_rr change_note commit copy load upsert copy_end load_end upsert_end children
permutation copy_ssi load_ssi upsert_ssi delete copy load(copy) upsert(load) commit copy_end load_end upsert_end children
permutation copy_ssi load_ssi upsert_ssi change_key copy load(copy) upsert(load) commit copy_end load_end upsert_end children
permutation copy_ssi load_ssi upsert_ssi delete copy load(copy) upsert(load) rollback copy_end load_end upsert_end children
permutation copy_ssi load_ssi upsert_ssi change_note commit copy load upsert copy_end load_end upsert_end children

# The parent stays locked until the child is committed.
permutation load_rc load delete load_end commit children
permutation upsert_rc upsert change_key upsert_end commit children
permutation load_rc load change_note commit load_end children

# An upsert that deletes a parent finds a child that was committed while it waited, or since its snapshot.
permutation commit copy_rc upsert_rc copy drop_parent copy_end upsert_end children
permutation commit copy_rc upsert_rr copy copy_end drop_parent upsert_end children
permutation commit copy_ssi upsert_ssi copy drop_parent copy_end upsert_end children
permutation commit copy_rc upsert_rc drop_parent copy upsert_end copy_end children
