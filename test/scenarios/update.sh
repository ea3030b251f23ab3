#!/usr/bin/env bash
# ALTER EXTENSION UPDATE gives what a new installation gives: from each earlier release to this one,
# and from this one to two made-up releases after it.
set -euo pipefail
shopt -s nullglob
source test/server.sh

scripts=$(server_extension_dir)
current=$(psql -XAtc "SELECT default_version FROM pg_available_extensions WHERE name = 'csvparse'")
tree=$SCRATCH/update
trap 'rm -rf "$tree" "$scripts"/csvparse--*99.*.sql' EXIT

# Builds the SQL scripts of the tree in hand, and offers them to the server.
offer_scripts() {
    # shellcheck disable=SC2016  # make expands it
    make -s -C "$tree" --eval '.SECONDEXPANSION:' --eval 'scripts: $$(DATA_built)' scripts
    mv "$tree"/csvparse--*.sql "$scripts"
}

# members_after STATEMENTS describes all of the extension in a new database.
members_after() {
    createdb updated
    psql -XqAt -d updated -v ON_ERROR_STOP=1 -c 'CREATE SCHEMA etl' -c "$1" -f test/scenarios/update_members.sql
    dropdb updated
}

# A user's view must not stand in the way.
check_update() {
    members_after "CREATE EXTENSION csvparse SCHEMA etl VERSION '$2'" >"$tree/new"
    members_after "CREATE EXTENSION csvparse SCHEMA etl VERSION '$1';
                   CREATE VIEW v AS SELECT * FROM etl.parse_csv('a,b');
                   ALTER EXTENSION csvparse UPDATE TO '$2'" >"$tree/updated"
    diff -u "$tree/new" "$tree/updated"
}

# make_release FROM TO CHANGES
make_release() {
    sed -i "s/^default_version = .*/default_version = '$2'/" "$tree/csvparse.control"
    echo "$3" >"$tree/sql/updates/$1.sql"
    offer_scripts
}

for changes in sql/updates/*.sql; do
    old=$(basename "$changes" .sql)
    mkdir "$tree"
    git archive "v$old" | tar -x -C "$tree"
    offer_scripts
    check_update "$old" "$current"
    rm -r "$tree"
done

mkdir -p "$tree/sql/"{updates,next}
cp -r Makefile csvparse.control sql "$tree"

echo 'CREATE TYPE @extschema@.added AS (a int);' >"$tree/sql/next/types.sql"
echo 'CREATE FUNCTION @extschema@.added() RETURNS int RETURN 1;' >"$tree/sql/next/added.sql"
make_release "$current" 99.9.0 'CREATE TYPE @extschema@.added AS (a int);'
check_update "$current" 99.9.0

echo 'CREATE TYPE @extschema@.added AS (a int, b int);' >"$tree/sql/next/types.sql"
echo 'CREATE FUNCTION @extschema@.added() RETURNS int RETURN 2;' >"$tree/sql/next/added.sql"
make_release 99.9.0 99.10.0 'ALTER TYPE @extschema@.added ADD ATTRIBUTE b int;'
check_update "$current" 99.10.0
check_update 99.9.0 99.10.0
grep -q 'RETURN 2' "$tree/updated"

# A forgotten change must show.
make_release 99.9.0 99.10.0 '-- nothing'
check_update 99.9.0 99.10.0 >"$tree/difference" || true
grep -q '^-.*b integer' "$tree/difference"
