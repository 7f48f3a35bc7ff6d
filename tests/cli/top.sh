#!/bin/sh
# tbtool top
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

run=$fixtures/perf/good-callchains.data
symfs=$fixtures/perf/symfs

check "the table has shares, bars and the heaviest function first"
exits 0 env LC_ALL=C tbtool top "$run" --symfs "$symfs" -n 2
contains out "samples of cpu-clock"
grep -Eq '^ *[0-9.]+% +############ +[0-9.]+% +[0-9,]+ +workload +divide$' out || fail "$(cat out)"
contains out "more rows; -n 0 shows all"
exits 0 env LC_ALL=C.UTF-8 tbtool top "$run" --symfs "$symfs"
contains out "████████████"

check "the rows of every grouping add up to the run"
for by in function module process thread cpu address; do
    exits 0 tbtool top "$run" --symfs "$symfs" --by $by -n 0 --json
    equal "$(jq '[.rows[].samples] | add' out)" "$(samples_in "$run")"
    equal "$(jq '([.rows[].self] | add) == .weight and ([.rows[].total] | max) <= .weight' out)" true
    exits 0 tbtool top "$run" --symfs "$symfs" --by $by
    contains out "  $by"
done

check "a recursive function's total is that of its callee, not a multiple"
exits 0 tbtool top "$run" --symfs "$symfs" --json
total_of() {
    jq --arg name "$1" '.rows[] | select(.name == $name) | .total' out
}
[ "$(total_of render_page)" -le "$(total_of serve)" ] || fail "render_page outweighs its caller"
[ "$(total_of render_page)" -gt $(($(total_of serve) / 4)) ] || fail "render_page is too light"

check "other events are named, and can be shown"
exits 0 tbtool top "$fixtures/perf/good-group.data" --no-symbols
contains out "Other events, for --event: page-faults"
exits 0 tbtool top "$fixtures/perf/good-group.data" --no-symbols --event page-faults --json
equal "$(jq -c '[.event, .weight]' out)" \
    "$(must tbtool info --json "$fixtures/perf/good-group.data" | jq -c '.events[1] | [.name, .weight]')"

check "a damaged file is shown, and owned up to"
exits 1 tbtool top "$fixtures/perf/bad-killed.data" --symfs "$symfs"
contains out divide
contains err "is damaged"

check "a name stays text on the terminal"
mkdir root
LC_ALL=C sed "s/divide/$(printf '\033[2J\377!')/" "$symfs/opt/demo/workload" >root/workload
exits 0 tbtool top "$run" --symfs root
contains out '\x1b[2J\xff!'

check "each input gets an answer, and a pipe will do"
echo "main;work 3" >plain.folded
exits 0 tbtool top --json --no-symbols "$run" plain.folded
equal "$(wc -l <out)" 2
equal "$(must tbtool top --json <plain.folded | jq .samples)" 3

check "an empty selection is no error, but an unknown grouping is"
exits 0 tbtool top "$run" --pid 1
contains out "no samples"
exits 2 tbtool top "$run" --by event

check "an empty selection says what there is"
exits 0 tbtool top "$fixtures/perf/good-callchains.data" --tid 9 --cpu 7
contains err "it has the tids 29618, 29619, 29620; it has no CPUs"
exits 0 tbtool top "$fixtures/pprof/good-cpu.pprof" --label user=nobody
contains err "it has the labels pid=77"

check "a trace without spans names no event that could not have samples"
echo '[{"ph": "i", "pid": 1, "tid": 1, "name": "tick", "ts": 5}]' >instant.json
exits 0 tbtool top instant.json
equal "$(cat out)" "instant.json: no samples"

check "an unknown --by lists the words that the command takes"
exits 2 tbtool top "$run" --by func
contains err "takes function, line, module"
exits 2 tbtool split "$run" --by func
contains err "takes event, process, thread or cpu"
