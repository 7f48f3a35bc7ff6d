# What check.sh does inside a new Debian root, which has the archive unpacked in /srv/tbtool.
# shellcheck shell=sh
set -eu
cd /srv/tbtool
export DEBIAN_FRONTEND=noninteractive

apt_get() {
    apt-get -qq -y --no-install-recommends "$@" >/dev/null
}

step_demo() {
    ./bootstrap demo
}

step_check() {
    MAKEFLAGS=${TESTS:+TESTS=$(echo "$TESTS" | sed 's/ /\\ /g')} ./bootstrap check
}

step_package() {
    unset CFLAGS TESTS
    apt_get update
    apt_get build-dep .
    dpkg-buildpackage --no-sign
    apt_get install lintian
    lintian --allow-root --fail-on error ../*.changes
}

step_install() {
    apt_get update
    apt_get install /srv/tbtool_*.deb /srv/libtbtrace0_*.deb
    sources=$PWD
    cd "$(mktemp -d)"
    cp "$sources/fixtures/perf/bad-killed.data" perf.data
    ln -s "$sources/fixtures/perf/symfs" symfs

    # The commands of the demo, each after the exit code that it must have.
    sed -n 's/^ *show \([0-9] tbtool \)/\1/p' "$sources/bootstrap" >demo
    while read -r wanted command; do
        echo "\$ $command"
        code=0
        $command </dev/null || code=$?
        [ "$code" -eq "$wanted" ]
    done <demo
    grep -q divide flame.svg

    echo "An example builds against libtbtrace-dev."
    apt_get install /srv/libtbtrace-dev_*.deb gcc libc6-dev pkgconf
    # shellcheck disable=SC2046
    gcc /usr/share/doc/tbtool/examples/write-run.c $(pkg-config --cflags --libs tbtrace) -o write-run
    ./write-run own.tb
    tbtool verify own.tb
}

"step_$1"
