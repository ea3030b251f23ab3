-- All that before.sql made still works.
CALL upsert_from_csv('items', E'op,id,version,name\nU,1,2,b\nI,2,4,late\nI,y,1,bad\n', NULL, 'version', 'op',
                     '{"reject_table": "rejects", "output_table": "changes"}');
DO $$
BEGIN
    ASSERT (SELECT array_agg(items::text) = '{"(1,2,b)"}' FROM items), 'the tombstone holds';
    ASSERT (SELECT count(*) = 2 FROM rejects), 'the reject table grows';
    ASSERT (SELECT count(*) = 2 FROM changes), 'the output table grows';
    ASSERT (SELECT name = 'g' FROM typed);
    ASSERT (SELECT col2 = 'b' FROM untyped);
    ASSERT (SELECT line = 2 FROM checked);
    ASSERT (SELECT count(*) = 3 FROM (SELECT FROM fields UNION ALL SELECT FROM sniffed
                                      UNION ALL SELECT FROM from_file) AS views);
    ASSERT load_items(E'id,version,name\n3,1,c') = 1;
    ASSERT apply_items(E'id,version,name\n4,1,d') = 1;
    ASSERT NOT has_function_privilege('public', 'create_tombstones(regclass, text, text)', 'EXECUTE');

    ASSERT EXISTS (TABLE items_tombstones);
    TRUNCATE items;
    ASSERT NOT EXISTS (TABLE items_tombstones), 'the trigger forgets the tombstones';
END
$$;
GRANT EXECUTE ON PROCEDURE create_tombstones TO PUBLIC;
