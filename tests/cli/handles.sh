#!/bin/sh
# However few file handles there are, a job gives its usual result or exits with 4.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

# The shell that runs libtool's wrapper needs more handles than the program does.
program=$BUILD_DIR/.libs/tbtool
[ -x "$program" ] || program=$BUILD_DIR/tbtool

# limited COUNT ARGUMENT...
limited() (
    exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
    # A coverage build could not write its counts.
    export GCOV_ERROR_FILE=/dev/null
    # shellcheck disable=SC3045
    ulimit -n "$1"
    shift
    LD_LIBRARY_PATH=$BUILD_DIR/.libs exec "$program" "$@"
)

# Only a tool that works with enough handles may have the test skipped.
output_of limited 32 --version >/dev/null
limited 4 --version >/dev/null 2>&1 || skip "this build needs more handles to start"

outcome() {
    find made -type f -exec cksum {} + | sort
    rm -rf made
    mkdir made
}

try() {
    check "$*"
    mkdir -p made
    exits 0 tbtool "$@" --no-symbols --report made/report.json
    outcome >usual
    contains usual made/report.json
    [ "$(wc -l <usual)" -gt 1 ] || fail "there is no output"
    for count in 4 5 6 7 8 32; do
        code=0
        limited $count "$@" --no-symbols --report made/report.json 2>err || code=$?
        outcome >found
        if [ $code -eq 4 ] && [ $count -lt 32 ]; then
            contains err "Too many open files"
        else
            equal "$code with $count handles: $(cat found)" "0 with $count handles: $(cat usual)"
        fi
    done
}

for input in perf/good-directory.data legacy/good-result legacy/good-oprofile; do
    try convert -q "$fixtures/$input" -o made/out.csv
    try merge -q "$fixtures/perf/good-fixed-period.data" "$fixtures/$input" -o made/out.csv
    try split -q --by event --to csv "$fixtures/$input" -o made/parts
done
cp "$fixtures/tb/good-two-segments.tb" one.tb
cp one.tb two.tb
try salvage -q one.tb two.tb -o made/out.tb
