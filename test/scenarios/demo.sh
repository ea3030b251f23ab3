#!/usr/bin/env bash
# What "make demo" runs gives the results that it is there to show.
set -euo pipefail

createdb demo
trap 'dropdb demo' EXIT
export PGDATABASE=demo

docs/examples/demo.sh
CSV=docs/examples/products.csv docs/examples/demo.sh
diff -u - <(psql -XAt -c 'SELECT product_id, price, quantity FROM products JOIN stock USING (product_id) ORDER BY 1' \
    -c 'SELECT count(*), sum(price), max(released) FROM imported' \
    -c 'SELECT file, sum(quantity) FROM sales GROUP BY file' -c 'SELECT source, status FROM loads ORDER BY 1') <<'OUT'
1|0.12|1200
2|0.07|800
5|7.50|35
4|19.07|2022-01-10
monday.csv.gz|251
monday.csv.gz|loaded
resent.csv.gz|skipped
OUT
