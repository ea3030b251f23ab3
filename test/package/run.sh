#!/usr/bin/env bash
# Installs the last commit as users would, each way into a scratch root, and runs the demo job.
set -euo pipefail
cd "$(dirname "$0")/../.."

checkout=$PWD
version=$(git show HEAD:csvparse.control | sed -n "s/^default_version = '\(.*\)'/\1/p")
author=$(git log -1 --format=%an) email=$(git log -1 --format=%ae)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# run_demo ROOT EXAMPLES starts a server that has no other csvparse than the one under ROOT.
# The job stops at an error, and its last step shows a skipped file.
run_demo() {
    local output
    output=$(INSTALL_FROM=$1 test/with-server.sh "$2/demo.sh")
    grep -qE '^ resent.csv.gz +\| skipped ' <<<"$output"
}

from_clone() {
    git clone -q "file://$checkout" "$work/clone"
    git -C "$work/clone" config user.name "$author"
    git -C "$work/clone" config user.email "$email"
    make -s -j "$(nproc)" -C "$work/clone" install DESTDIR="$work/clone-root"
    run_demo "$work/clone-root" "$work/clone/docs/examples"
}

from_archive() {
    local tree=$work/csvparse-$version
    make -s -C "$work/clone" dist
    unzip -q "$work/clone/csvparse-$version.zip" -d "$work"
    python3 test/package/check_meta.py "$tree" "$version" "$author <$email>"
    make -s -j "$(nproc)" -C "$tree" install DESTDIR="$work/archive-root"
    run_demo "$work/archive-root" "$tree/docs/examples"
}

from_package() {
    make -s -C "$work/clone" deb
    [[ $(dpkg-deb --field "$work"/clone/*.deb Version) == "$version-1" ]]
    dpkg-checkbuilddeps -d "$(dpkg-deb --field "$work"/clone/*.deb Depends)" /dev/null
    dpkg-deb --extract "$work"/clone/*.deb "$work/package-root"
    run_demo "$work/package-root" "$work"/package-root/usr/share/doc/*/docs/examples
}

passed=0 failed=0
for way in from_clone from_archive from_package; do
    # In the background, because errexit does not hold inside a condition.
    "$way" &
    if wait $!; then
        passed=$((passed + 1))
        echo "install $way ... ok"
    else
        failed=$((failed + 1))
        echo "install $way ... FAILED"
    fi
done

echo "$passed passed, $failed failed"
((failed == 0))
