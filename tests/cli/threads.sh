#!/bin/sh
# Each kind of work that has threads, on a run that is long enough to start them: reading ahead,
# unwinding, reading debug information, thinning, packing a .tb, and writing in the background. CI
# also runs this under ThreadSanitizer.
# shellcheck source=salvaging.sh
. "$SOURCE_DIR/tests/cli/salvaging.sh"

stretched() {
    "$BUILD_DIR/tests/bench/stretch" "$fixtures/perf/good-callchains.data" "$1"
}

check "a file of over 16 MiB is written and synced in the background"
stretched 170 >longest.data
exits 0 tbtool salvage -j 4 longest.data -o copy.data
equal "$(records_of copy.data)" "$(records_of longest.data)"

stretched 40 >long.data
tbtool convert -q -j 4 --no-symbols long.data -o long.tb
equal "$(samples_in long.tb)" "$(samples_in long.data)"
garbled long.data 3000000 4096 >holed.data
garbled long.tb $(($(size_of long.tb) / 2)) 4096 >holed.tb
tbtool convert -q -j 4 --no-symbols --end 3s long.tb -o long.perf.txt
"$BUILD_DIR/tests/bench/stretch" "$fixtures/perf/good-dwarf.data" 100 >stacks.data

while read -r job; do
    check "$job gives the same bytes with any number of threads"
    for threads in 1 8; do
        # shellcheck disable=SC2086
        must tbtool $job -q --symfs "$fixtures/perf/symfs" -j $threads >with-$threads </dev/null
    done
    same_files with-1 with-8
done <<END
salvage holed.data -c
salvage holed.tb -c
downsample --factor 10 long.tb -c
downsample --max-size 50K --end 2s long.tb -c
merge long.tb $fixtures/perf/good-pipe.data -c
convert long.perf.txt -c
top --json long.data
convert --unwind stacks.data -c --to tb
END

check "parts that are written side by side hold every sample"
tbtool split -q -j 4 --no-symbols --by thread --to tb long.data -o parts
cat parts/* >parts.tb
equal "$(samples_in parts.tb)" "$(samples_in long.data)"

check "a job that meets damage stops its threads, and leaves no output"
exits 1 tbtool convert -j 4 --no-symbols holed.data -o stopped.tb
absent stopped.tb stopped.tb.part

check "debug information is read while further batches come"
if grep -q 'define HAVE_LIBDW' "$BUILD_DIR/config.h" && command -v gcc >/dev/null; then
    gcc -O2 -g -gz -fPIE -pie "$SOURCE_DIR/tests/lines/probe.c" -o probe
    ./probe "$PWD/probe" >once.txt
    awk '{ text = text $0 "\n" } END { for (i = 0; i < 6000; i++) printf "%s", text }' once.txt >often.txt
    exits 0 tbtool top --inline --json -j 4 often.txt
    says out '.rows[0] | .name == "inner" and .samples == 18000'
fi
