#!/bin/sh
# verify and salvage on Perfetto's traces with a hole, a cut start or a cut end.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=perfetto.sh
. "$SOURCE_DIR/tests/cli/perfetto.sh"

planned_rows >all.rows
perf_samples "$plain" >all.samples

# salvaged: from case.pftrace, with its timeline in the file rows and verify's report in the file report.
salvaged() {
    exits 1 tbtool verify --json case.pftrace
    mv out report
    exits 0 tbtool salvage -f case.pftrace -o salvaged.pftrace
    exits 0 tbtool verify salvaged.pftrace
    timeline salvaged.pftrace >rows
}

# has_all PATTERN: the rows of the original that match are there, unchanged.
has_all() {
    output_of grep -E "$1" all.rows >wanted
    prints_nothing comm -23 wanted rows
}

check "a cut end loses only what was cut off"
head -c 14000 "$plain" >case.pftrace
salvaged
says report '.damage | map(.kind) == ["truncated"]'
has_all '^(span .. [^r][a-z]*|counter [a-z]*) 10([01].|2[0-8])... '
prints_nothing comm -13 all.rows rows
perf_samples salvaged.pftrace >samples
equal "$(head -n 87 samples)" "$(head -n 87 all.samples)"

check "damage stops a conversion that does not ask for salvage"
exits 1 tbtool convert case.pftrace -o refused.pftrace
absent refused.pftrace

check "a compressed packet that is cut gives its first packets"
head -c 10500 "$packed" >case.pftrace
salvaged
has_all '^span 11 decode 10([01].|2[0-2])... '
prints_nothing comm -13 all.rows rows

check "after a hole, names stay, absolute times are exact, and deltas are called uncertain"
{ head -c 4096 "$plain" && head -c 4096 /dev/zero && tail -c +8193 "$plain"; } >case.pftrace
salvaged
says report '.damage | length == 1, (.[0] | .kind == "zeroed", .offset <= 4096, .offset + .length >= 8192)'
contains report uncertain
has_all '^(span (11|20) [a-z]*|counter queue) 10(0[0-7]|1[89]|[2-5].)... '
has_all '^span 10 (frame|layout) 100[0-7]... '
[ "$(grep -c '^span 10 layout' rows)" -ge 50 ] || fail "spans of the sequence of deltas are missing"
perf_samples salvaged.pftrace >samples
equal "$(tail -n 126 samples)" "$(tail -n 126 all.samples)"
prints_nothing comm -13 all.samples samples

check "a pipe is salvaged as a file is"
gzip -n <case.pftrace | must tbtool salvage -q - --to perfetto -o piped.pftrace
timeline piped.pftrace | same_files - rows

check "after a cut start, what has its own time is placed, and named from the next reset on"
tail -c +4001 "$plain" >case.pftrace
salvaged
says report '.damage[0].offset == 0'
contains report "cannot be placed in time"
has_all '^span 20 draw 10(09|[1-5].)... '
tbtool convert -q salvaged.pftrace -o salvaged.trace.json
says salvaged.trace.json '[.traceEvents[] | select(.ph == "b")] | map(.ts) == [range(8; 60) | 1000500 + 1000 * .],
    all(if .ts < 1030000 then .name | startswith("[unknown") else .name == "encode" end)'
equal "$(perf_samples salvaged.pftrace | cut -d ' ' -f 1 | tail -n 150)" \
    "$(cut -d ' ' -f 1 all.samples | tail -n 150)"

check "what tbtool has written can be placed in time after a cut start"
jq -n '[range(3000) | {ph: "X", name: "work", pid: 1, tid: (. % 2), ts: (10 * .), dur: 5}]' >long.json
tbtool convert -q long.json -o long.pftrace
tail -c +2001 long.pftrace >case.pftrace
exits 0 tbtool salvage -f case.pftrace -o salvaged.trace.json
says salvaged.trace.json '[.traceEvents[] | select(.ph == "X").ts][-2400:] == [range(600; 3000) | 10 * .]'
