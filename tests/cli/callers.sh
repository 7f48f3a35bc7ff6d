#!/bin/sh
# top's callers, callees and further groupings, and the selections by name
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

run=$fixtures/perf/good-callchains.data
symfs=$fixtures/perf/symfs

# top_rows ARGUMENT...: NAME=SELF/TOTAL for each row of top.
top_rows() {
    output_of tbtool top -q --json -n 0 "$@" | jq -r '[.rows[] | "\(.name)=\(.self)/\(.total)"] | join(" ")'
}

printf '%s\n' 'main;a;f 1' 'main;b;f;f;f 2' 'main;a;f;g;f;g 4' 'main;b;f;h 8' 'main;c 16' >run.folded

check "a call counts once for a stack"
equal "$(top_rows run.folded --callers f)" "b=2/10 a=1/5 g=0/4"
equal "$(top_rows run.folded --callees f)" "h=8/8 g=4/4"
equal "$(top_rows run.folded --sort total)" "main=0/31 c=16/16 f=3/15 b=0/10 h=8/8 a=0/5 g=4/4"
exits 0 tbtool top run.folded --callers f
contains out "f: 48.4% total, 9.7% self"

check "focus and ignore judge the whole stack"
equal "$(top_rows run.folded --focus '^b$' --ignore h)" "f=2/2 b=0/2 main=0/2"
equal "$(top_rows run.folded --focus g --focus c --by host)" "[unknown]=20/20"

check "what matches nothing says what there is"
exits 2 tbtool top run.folded --callers mai
contains err "did you mean main"
exits 0 tbtool top run.folded --focus nothing
contains err "the most frequent are c, h"
exits 0 tbtool top "$run" --comm nothing
contains err "the names are workload"
exits 2 tbtool top run.folded --focus '('

check "a perf.data is parted by a function without loss"
tbtool convert -q "$run" --symfs "$symfs" --focus divide -o with.data
tbtool convert -q "$run" --symfs "$symfs" --ignore divide --comm workload -o without.data
equal $(($(samples_in with.data) + $(samples_in without.data))) "$(samples_in "$run")"
exits 0 tbtool top with.data --symfs "$symfs" --json
says out '[.rows[] | select(.name == "divide") | .total] == [.weight]'

check "parts are one run, on one host"
mkdir all
tbtool split -q "$run" --duration 100ms -o all
exits 0 tbtool top all --by run --json
says out '.row_count == 1 and .rows[0].self == .weight'
exits 0 tbtool top all --by host --json
says out '[.rows[].name] == ["example"]'

check "lines have their file"
exits 0 tbtool top "$fixtures/pprof/good-cpu.pprof" --by line --json -n 0
says out '([.rows[].self] | add) == .weight and any(.rows[]; .name == "\(.file):\(.line)")'

cat >run.json <<'END'
[{"ph":"X","name":"leaf","ts":10,"dur":5,"pid":1,"tid":1},
{"ph":"X","name":"work","ts":10,"dur":20,"pid":1,"tid":1},
{"ph":"X","name":"outer","ts":0,"dur":100,"pid":1,"tid":1},
{"ph":"B","name":"work","ts":0,"pid":1,"tid":2},{"ph":"B","name":"leaf","ts":1,"pid":1,"tid":2},
{"ph":"E","ts":2,"pid":1,"tid":2},{"ph":"E","ts":3,"pid":1,"tid":2},
{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"second"}}]
END

check "a trace is judged by its stacks of spans"
equal "$(top_rows run.json --focus work)" "work=17000/23000 leaf=6000/6000 outer=0/20000"
equal "$(top_rows run.json --ignore work)" "outer=80000/80000"
equal "$(top_rows run.json --callers leaf)" "work=6000/6000"
equal "$(top_rows run.json --comm second)" "work=2000/3000 leaf=1000/1000"

check "and keeps whole spans where it stays a trace"
tbtool convert -q run.json --focus work -o work.trace.json
equal "$(top_rows work.trace.json)" "work=17000/23000 leaf=6000/6000"
tbtool convert -q run.json --ignore work -o rest.trace.json
equal "$(top_rows rest.trace.json)" "outer=100000/100000"

check "a flame graph's title stays text, and its times have a unit"
tbtool convert -q "$run" --title '<b>&"x' -o flame.svg
contains flame.svg '&lt;b&gt;&amp;'
contains flame.svg '599.5 ms'

check "an empty selection is not blamed on missing names"
exits 2 tbtool top "$fixtures/text/good-chains.perf.txt" --comm nobody --callers main
contains err "no sample to look for 'main' in"
