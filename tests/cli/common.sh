# What every test of the command line starts with. It leaves the test in an empty directory, with
# tbtool on the PATH. A test ends at its first failed command.
# shellcheck shell=sh disable=SC2034
set -eu

: "${SOURCE_DIR:?run this through make check}" "${BUILD_DIR:?}"
PATH=$BUILD_DIR:$PATH
corpus=$SOURCE_DIR/../shared/corpus

# A home of its own keeps out the user's cache of binaries. The fixtures are copied, since the source
# may be read-only, and then so would be what a test copies from it to damage.
test_home=$(mktemp -d)
trap 'rm -rf "$test_home"' EXIT
export HOME="$test_home"
unset PERF_BUILDID_DIR
fixtures=$test_home/fixtures
scratch=$test_home/scratch
cp -Rp "$SOURCE_DIR/fixtures" "$fixtures"
chmod -R u+w "$fixtures"
mkdir "$scratch"
cd "$scratch"

# A sanitizer's report must not pass for one of tbtool's own exit codes.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 TSAN_OPTIONS=exitcode=99

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# Names the behaviour that the next lines check.
check() {
    echo "check: $*"
}

# exits CODE COMMAND...: leaves what the command printed in the files out and err.
exits() {
    wanted_code=$1
    shift
    code=0
    "$@" >out 2>err || code=$?
    [ "$code" -eq "$wanted_code" ] || fail "'$*' exited with $code, not $wanted_code: $(cat err)"
}

equal() {
    [ "$1" = "$2" ] || fail "'$1' is not '$2'"
}

# contains FILE TEXT
contains() {
    grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(head -c 2000 "$1")"
}

lacks() {
    ! grep -qF -- "$2" "$1" || fail "$1 has '$2'"
}

same_files() {
    cmp "$1" "$2" || fail "$1 and $2 differ"
}

size_of() {
    wc -c <"$1"
}

# samples_in INPUT: how many verify can read.
samples_in() {
    tbtool verify --json "$1" | jq .samples
}

needs_corpus() {
    [ -d "$corpus" ] || skip "there is no corpus beside the source tree"
}

needs_perf() {
    perf --version >/dev/null 2>&1 || skip "perf is not installed"
}

# A user who may record at all may still be refused call chains.
needs_recording() {
    needs_perf
    perf record -q -N -e cpu-clock -g -o probe.data true >/dev/null 2>&1 ||
        skip "perf may not record here; see /proc/sys/kernel/perf_event_paranoid"
    rm -f probe.data
}
