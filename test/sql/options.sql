SELECT csvparse_internal.check_options('{"on_tie": "LAST", "soft_delete": null}', 'upsert');
SELECT csvparse_internal.pick_options('{"trim": true, "on_tie": "last"}', 'read');

SELECT csvparse_internal.check_options('{"delimeter": ";"}', 'read');
SELECT csvparse_internal.check_options('{"on_tie": "last"}', 'read');
SELECT csvparse_internal.check_options('{"header": "yes"}', 'typed');
SELECT csvparse_internal.check_options('{"max_rows": 1.5}', 'read');
SELECT csvparse_internal.check_options('{"batch_size": 0}', 'bulk');
SELECT csvparse_internal.check_options('{"columns": [1]}', 'typed');
SELECT csvparse_internal.check_options('[]', 'read');
