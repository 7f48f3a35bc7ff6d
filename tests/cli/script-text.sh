#!/bin/sh
# The text that perf itself prints for a recording gives the same answers as the recording.
. "$SOURCE_DIR/tests/cli/common.sh"
needs_perf

symfs=$fixtures/perf/symfs

# The kernel and the C library of the recording are not at hand.
functions_of() {
    output_of tbtool top --json -n 0 --symfs "$symfs" "$1" 2>/dev/null |
        jq -c '[.event, .samples, .weight], (.rows[] | select(.module == "/opt/demo/workload") |
            select(.name | test("workload") | not) | [.name, .samples, .self, .total])' | sort
}

for name in good-callchains good-two-events good-fixed-period; do
    cp "$fixtures/perf/$name.data" run.data
    functions_of run.data >wanted
    [ "$(wc -l <wanted)" -gt 1 ] || fail "$name has no named function"
    for fields in +pid +misc -symoff -time; do
        check "$name with the fields $fields"
        perf script -i run.data --symfs "$symfs" -F $fields >run.txt 2>/dev/null
        exits 0 tbtool verify run.txt
        functions_of run.txt >found
        same_files wanted found
    done
done
