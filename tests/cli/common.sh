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
# shellcheck source=assertions.sh
. "$SOURCE_DIR/tests/cli/assertions.sh"
trap end_test EXIT
export HOME="$test_home"
unset PERF_BUILDID_DIR
fixtures=$test_home/fixtures
scratch=$test_home/scratch
cp -Rp "$SOURCE_DIR/fixtures" "$fixtures"
chmod -R u+w "$fixtures"
mkdir "$scratch"
cd "$scratch"

# A sanitizer's report must not pass for one of tbtool's own exit codes.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
# Reports of races go to files, which end_test looks for, so that no pipeline can hide one.
export TSAN_OPTIONS="exitcode=99 log_path=$test_home/race"

# samples_in INPUT: how many verify can read, of an input that may be damaged.
samples_in() {
    tbtool verify --json "$1" | jq .samples | grep -x '[0-9][0-9]*' ||
        fail "verify gives no count of samples for $1"
}

# csv_rows ARGUMENT...: the samples that convert gives, of which there must be some.
csv_rows() {
    output_of tbtool convert -q --to csv -c "$@" | output_of sed 1d
}

size_of() {
    wc -c <"$1" || fail "$1 cannot be read"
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

# A recording that is to be cut is kept on this CPU. perf writes one CPU's buffer after the other,
# so the mappings of a program that moves between CPUs can come last in the file.
first_cpu() {
    sed -n 's/^Cpus_allowed_list:[^0-9]*\([0-9]*\).*/\1/p' /proc/self/status
}
