# shellcheck shell=bash
# What the archive and the package say about themselves.
# shellcheck disable=SC2034

abstract=$(sed -n "s/^comment = '\(.*\)'/\1/p" csvparse.control)

if ! name=$(git config user.name) || ! email=$(git config user.email); then
    echo "The maintainer is taken from git config: set user.name and user.email." >&2
    exit 1
fi
maintainer="$name <$email>"
