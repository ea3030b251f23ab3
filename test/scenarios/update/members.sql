-- Every member of the extension, with its definition and its comment.
SELECT pg_describe_object(d.classid, d.objid, 0) COLLATE "C" AS member,
       obj_description(d.objid, d.classid::regclass::name),
       pg_get_functiondef(p.oid), (SELECT array_agg(a::text ORDER BY a::text) FROM unnest(coalesce(p.proacl, acldefault('f', p.proowner))) AS a),
       pg_get_viewdef(c.oid), c.relacl,
       (SELECT string_agg(a.attname || ' ' || format_type(a.atttypid, a.atttypmod), ', ' ORDER BY a.attnum)
        FROM pg_attribute AS a WHERE a.attrelid = t.typrelid AND NOT a.attisdropped)
FROM pg_depend AS d
JOIN pg_extension AS e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
LEFT JOIN pg_proc AS p ON (d.classid, d.objid) = (p.tableoid, p.oid)
LEFT JOIN pg_type AS t ON (d.classid, d.objid) = (t.tableoid, t.oid)
LEFT JOIN pg_class AS c ON (d.classid, d.objid) = (c.tableoid, c.oid)
WHERE e.extname = 'csvparse' AND d.deptype = 'e'
ORDER BY member;
