#!/bin/sh
# Long runs take paths that short ones do not: reading ahead, and writing in the background.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
perf=$fixtures/perf

"$BUILD_DIR/tests/bench/stretch" "$perf/good-callchains.data" 170 >long.data
[ "$(size_of long.data)" -gt 18000000 ] || fail "long.data is too short for this test"
tbtool convert -q --no-symbols long.data -o long.tb

check "a long run keeps every record, copied directly and through .tb"
for input in long.data long.tb; do
    rm -f copy.data
    exits 0 tbtool salvage -f -j 2 $input -o copy.data
    equal "$(records_of copy.data)" "$(records_of long.data)"
done

# A copy does without stacks once it has begun, which here is after the first recording.
for name in two-events group dwarf compressed; do
    check "good-$name is copied as it would be through .tb"
    cat "$perf/good-$name.data" "$perf/good-$name.data" "$perf/good-$name.data" >thrice.data
    tbtool convert -q -f thrice.data -o direct.data
    must tbtool convert -q --no-symbols -c thrice.data | tbtool convert -q -f -o indirect.data
    equal "$(samples_in direct.data)" $((3 * $(samples_in "$perf/good-$name.data")))
    equal "$(records_of direct.data)" "$(records_of indirect.data)"
done

check "the bytes do not depend on the threads"
for job in 'convert --to tb long.data' 'convert --to perf long.tb' 'convert --to csv long.tb' \
    'downsample --factor 10 long.data'; do
    rm -f with-1 with-4
    for threads in 1 4; do
        # shellcheck disable=SC2086
        tbtool $job -q -f --no-symbols -j $threads -o with-$threads
    done
    same_files with-1 with-4
done

check "a disk that fills up late leaves no output"
cramped() (
    # Whether the shell counts blocks of 512 or 1,024 bytes, that is past 8 MiB and before the end.
    ulimit -f 17400
    "$@"
)
exits 4 cramped tbtool salvage -j 2 long.data -o cramped.data
contains err "cramped.data: cannot write"
absent cramped.data cramped.data.part
