-- A whole job: run it from this directory with psql -f job.sql.
-- psql reads the files, so they need not be on the server.
\set ON_ERROR_STOP on
CREATE EXTENSION IF NOT EXISTS csvparse;

\echo '1. Parse a file'
\set products `cat products.csv`
SELECT rownum, col1, col2, col3 FROM parse_csv(:'products', ',', true);

\echo '2. Load it. The header says which field is which column.'
CREATE TABLE products (
    product_id int PRIMARY KEY,
    version    int NOT NULL,
    name       text NOT NULL,
    price      numeric(10, 2),
    released   date
);
SELECT * FROM load_csv('products', :'products');
TABLE products;

\echo '3. Apply a change feed. The newest version of each key wins, and a stale one is left out.'
\set changes `cat changes.csv`
CALL create_tombstones('products', version => 'version');
CALL upsert_from_csv('products', :'changes', version => 'version', dml_indicator => 'op');
SELECT * FROM products ORDER BY product_id;

\echo '4. Hand a file to your own procedure, like a table-valued parameter'
CREATE TABLE stock (warehouse text, product_id int REFERENCES products, quantity int);
CREATE TYPE stock_row AS (product_id int, quantity int);

CREATE PROCEDURE replace_stock(counts stock_row[], site text)
BEGIN ATOMIC
    DELETE FROM stock WHERE warehouse = site;
    INSERT INTO stock SELECT site, product_id, quantity FROM unnest(counts);
END;

\set stock `cat stock.csv`
CALL bulk_write_csv(:'stock', 'replace_stock', '{"site": "north"}');
TABLE stock;

\echo '5. Stream a compressed file twice, under two names. The log lets its content in once.'
CREATE TABLE sales (product_id int REFERENCES products, quantity int, file text);
\copy sales from program 'gzip < sales.csv' (format csvparse, log_table loads, source_name 'monday.csv.gz', source_column file)
\copy sales from program 'gzip -9 < sales.csv' (format csvparse, log_table loads, source_name 'resent.csv.gz', source_column file)
TABLE sales;
SELECT source, status, bytes, counts, message FROM loads ORDER BY finished_at;
