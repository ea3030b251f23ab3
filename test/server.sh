# shellcheck shell=bash
# Throwaway servers. Each lives in $SCRATCH and listens only on a Unix socket there.

# PostgreSQL refuses to run as root.
as_server_user() {
    if ((EUID == 0)); then
        (cd / && setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@")
    else
        "$@"
    fi
}

# Mirrors the installation under $SCRATCH and adds the extension there. A server finds its
# libraries relative to its own binary, so the real installation stays as it is.
# The extension is built here, unless INSTALL_FROM names a root that it was installed into.
server_install() {
    local root=$SCRATCH/install kind dir
    for kind in sharedir pkglibdir bindir; do
        dir=$("$PG_CONFIG" --$kind)
        mkdir -p "$root$dir"
        cp -rsn "$dir/." "$root$dir"
    done
    cp --remove-destination "$dir"/{postgres,initdb,pg_ctl} "$root$dir"
    find "$root" -path "$root/*csvparse*" -type l -delete
    if [[ -n ${INSTALL_FROM:-} ]]; then
        cp -r "$INSTALL_FROM/." "$root"
    else
        make -s -j "$(nproc)" install PG_CONFIG="$PG_CONFIG" DESTDIR="$root"
    fi
    export PATH=$root$dir:$PATH
}

# server_control NAME ACTION [OPTION...] runs pg_ctl.
server_control() {
    local name=$1
    shift
    as_server_user pg_ctl -s -D "$SCRATCH/servers/$name" -l "$SCRATCH/servers/$name.log" "$@"
}

# server_start NAME PORT [SETTING...] creates a server, unless its directory exists, and starts it.
server_start() {
    local name=$1 port=$2 data=$SCRATCH/servers/$1
    shift 2
    [[ -d $data ]] ||
        as_server_user initdb -D "$data" -U postgres -A trust -E UTF8 --no-locale -N >/dev/null
    printf '%s\n' "port = $port" "listen_addresses = ''" \
        "unix_socket_directories = '$SCRATCH/servers'" "$@" >>"$data/postgresql.conf"
    server_control "$name" start || {
        cat "$data.log" >&2
        return 1
    }
}

server_remove() {
    if [[ -f $SCRATCH/servers/$1/postmaster.pid ]]; then
        server_control "$1" stop -m immediate || true
    fi
    rm -rf "${SCRATCH:?}/servers/$1"
}

# with_own_server SCRIPT [SETTING...] runs a Python scenario that watches or harms its server.
with_own_server() {
    local script=$1
    shift
    [[ -d /proc/self/fd ]] || {
        echo "needs /proc to watch a backend"
        exit 77
    }
    trap 'server_remove own' EXIT
    server_start own 5460 'fsync = off' "$@"
    PGPORT=5460 psql -Xqc 'CREATE EXTENSION csvparse'
    PGPORT=5460 /usr/bin/python3 "$script"
}
