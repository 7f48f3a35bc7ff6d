#!/bin/sh
# run.sh DIRECTORY SECONDS [TARGET]...: fuzzes the targets, or all of them, side by side.
#
# DIRECTORY gets the build, and for each target inputs/TARGET, which later runs go on from and
# which takes files of your own, TARGET.log and any finding as findings/TARGET-*. Once a finding is
# mended, keep it in tests/fuzz/kept/TARGET under a name that says what is odd about it.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/findings"
cd "$1"
top=$PWD seconds=$2
shift 2
sh "$here/build.sh" build
[ -d inputs ] || sh "$here/seed.sh" build inputs
# shellcheck disable=SC2046
[ $# -gt 0 ] || set -- $(ls inputs)

# This makes allocation cheaper. tests/fuzz/replay shows the whole story of a finding.
export ASAN_OPTIONS=malloc_context_size=2:quarantine_size_mb=16

# Each output is synced, so a directory in memory is many times as fast.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fuzz() (
    mkdir "$scratch/$1"
    cd "$scratch/$1"
    [ ! -d "$here/kept/$1" ] || cp "$here/kept/$1"/* "$top/inputs/$1"
    FUZZ_TARGET=$1 TMPDIR=$PWD nice -n 19 "$top/build/tests/fuzz/fuzzer" "$top/inputs/$1" \
        -max_total_time="$seconds" -max_len=32768 -timeout=120 -report_slow_units=60 \
        -malloc_limit_mb=512 -print_final_stats=1 -artifact_prefix="$top/findings/$1-" \
        >"$top/$1.log" 2>&1 ||
        echo "$1: has a finding; see $top/$1.log"
    times >used
    echo "$1: $(sed -n 's/^stat::number_of_executed_units: *//p' "$top/$1.log") runs," \
        "user and system time $(tail -n 1 used)"
)

for target; do
    fuzz "$target" &
done
wait
[ -z "$(ls findings)" ]
