#!/bin/sh
# Tries the archive of make dist in a new Debian root, and deletes that. It needs root and mmdebstrap.
# usage: tests/debian/check.sh ARCHIVE [STEP]...
#
# The steps are those of steps.sh. SUITE and MIRROR choose the Debian, and ROOT names a folder to use
# and keep. CFLAGS, DEB_BUILD_OPTIONS and TESTS make the run shorter.
set -eu
archive=${1:?usage: tests/debian/check.sh ARCHIVE [STEP]...}
shift
[ $# -gt 0 ] || set -- demo check package install
: "${SUITE:=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}"

if [ -z "${ROOT-}" ]; then
    ROOT=$(mktemp -d)
    trap 'rm -rf --one-file-system "$ROOT"' EXIT
    trap 'exit 130' INT TERM
    chmod 755 "$ROOT"
fi

# enter DIRECTORY COMMAND...: its mounts and processes end with the command.
enter() {
    # shellcheck disable=SC2016
    env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LANG=C.UTF-8 \
        ${CFLAGS:+"CFLAGS=$CFLAGS"} DEB_BUILD_OPTIONS="${DEB_BUILD_OPTIONS-}" TESTS="${TESTS-}" \
        unshare --mount --pid --kill-child sh -ec '
            mount -t proc proc "$1/proc"
            mount -t sysfs -o ro sysfs "$1/sys"
            mount -t devpts -o ptmxmode=666 devpts "$1/dev/pts"
            chroot "$@"' sh "$@"
}

[ -d "$ROOT/new" ] ||
    mmdebstrap --quiet --variant=apt "$SUITE" "$ROOT/new" ${MIRROR:+"$MIRROR"}

# Steps get copies of their own, so that what one installs cannot hide what another forgets. Only
# check goes on with the build of demo.
for step; do
    printf '\n==== %s ====\n' "$step"
    root=$ROOT/$step
    [ "$step" != check ] || root=$ROOT/demo
    if [ ! -d "$root" ]; then
        cp -a "$ROOT/new" "$root"
        mkdir "$root/srv/tbtool"
        tar -xf "$archive" -C "$root/srv/tbtool" --strip-components=1
    fi
    [ "$step" != install ] || cp "$ROOT"/package/srv/*.deb "$root/srv"
    enter "$root" sh -c "$(cat "$(dirname "$0")/steps.sh")" steps.sh "$step"
done
echo "These steps passed: $*"
