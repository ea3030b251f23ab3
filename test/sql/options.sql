SELECT csvparse_internal.pick_options('{"trim": true, "on_tie": "LAST", "soft_delete": null}', 'upsert');

CREATE TEMPORARY TABLE option_target (id int PRIMARY KEY);
SELECT parse_csv('', options => '{"delimeter": ";"}');
SELECT parse_csv('', options => '{"parallel": 2}');
SELECT parse_csv('', options => '{"on_tie": "last"}');
SELECT parse_csv('', options => '{"max_rows": 1.5}');
SELECT parse_csv('', options => '{"widths": [3, 0]}');
SELECT parse_csv('', options => '[]');
SELECT load_csv('option_target', '', '{"header": "yes"}');
SELECT load_csv('option_target', '', '{"columns": [1]}');
CALL bulk_write('option_target', 'any', options => '{"batch_size": 0}');
