#!/usr/bin/env bash
# Builds the extension, starts a throwaway server that has it, runs a command and cleans up.
# The command gets PGHOST and its kin, and in SCRATCH a directory that the server can read.
set -euo pipefail
cd "$(dirname "$0")/.."
source test/server.sh

clean_up() {
    local data
    for data in "$SCRATCH"/servers/*/; do
        server_remove "$(basename "$data")"
    done
    rm -rf "$SCRATCH"
}

# Nothing in the caller's environment may point a client at another server.
for variable in $(compgen -e PG | grep -v '^PG_' || true); do
    unset "$variable"
done

umask 022
SCRATCH=$(mktemp -d /tmp/throwaway.XXXXXX)
trap clean_up EXIT
export SCRATCH PG_CONFIG=${PG_CONFIG:-pg_config}
export PGHOST=$SCRATCH/servers PGPORT=5432 PGUSER=postgres PGDATABASE=postgres

# The servers trust every connection, so only their own user may reach the sockets.
chmod 755 "$SCRATCH"
mkdir -m 700 "$SCRATCH/servers"
((EUID != 0)) || chown nobody "$SCRATCH/servers"

server_install
server_start main "$PGPORT"
if [[ -z ${IN_PLACE:-} && $(server_extension_dir) != */"${SCRATCH##*/}"/* ]]; then
    echo "This server ignores a mirror, as conda's does. Set IN_PLACE=1 to install into it." >&2
    exit 1
fi
"$@"
