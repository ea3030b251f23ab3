-- Exact first, then any case, then letters and digits alone.
SELECT csvparse_internal.match_names('{Order Date,[OrderDate],nope}', '{order_date}') AS tie;
SELECT csvparse_internal.match_names('{id,ID,Order Date,nope,%}', '{ID,id,order_date,#}');
SELECT csvparse_internal.match_names('{Order Date,ORDER_DATE}', '{order_date}') AS closer_wins;
SELECT csvparse_internal.match_names('{Id}', '{ID,id}') AS tie;
SELECT csvparse_internal.match_names(ARRAY[repeat('x', 70)], ARRAY[repeat('x', 63)]) AS cut_name;

SELECT name, csvparse_internal.near_miss(name, '{id,name,quantity,customer_name}')
FROM unnest('{nmae,quantty,costumer name,op,ip,note}'::text[]) AS name;

-- A message shows only the start of a long heading.
\set SHOW_CONTEXT never
SELECT * FROM parse_csv_as(NULL::record, 'id,' || repeat('x', 5000) || E'\n1,2') AS t(id int);
