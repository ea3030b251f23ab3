-- Every C entry point, with all that its code may assume about its arguments and result.
CREATE FUNCTION pg_temp.layout(type oid) RETURNS text LANGUAGE sql AS $$
    SELECT CASE
        WHEN typrelid <> 0 THEN
            (SELECT format('(%s)', string_agg(pg_temp.layout(atttypid), ',' ORDER BY attnum))
             FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0)
        WHEN typcategory = 'A' THEN pg_temp.layout(typelem) || '[]'
        ELSE typname::text END
    FROM pg_type WHERE oid = type
$$;

SELECT prosrc, string_agg(signature, ';' ORDER BY signature)
FROM pg_proc,
     concat_ws(':', prokind, proisstrict, proretset, pg_temp.layout(prorettype), proargmodes,
               ARRAY(SELECT pg_temp.layout(unnest(coalesce(proallargtypes, proargtypes))))) AS signature
WHERE probin LIKE '%csvparse%'
GROUP BY prosrc ORDER BY prosrc COLLATE "C";
