#!/bin/sh
# Splitting, selecting from and merging JSON traces.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

# Thread 1 has X events, children first; thread 2 has B and E. Names and keys stand last.
jq -nc '
def at($tid): {pid: 1, tid: $tid};
{traceEvents: [
    {ph: "I", name: "TracingStartedInBrowser", pid: 9, tid: 9, ts: 0, args: {data: {frames: []}}},
    at(1) + {ph: "N", name: "layer", id: "0x7", ts: 1},
    at(1) + {ph: "O", name: "layer", id: "0x7", ts: 2, args: {snapshot: 1}},
    at(1) + {ph: "C", name: "heap", ts: 3, args: {used: 5}},
    at(1) + {ph: "C", name: "heap", ts: 4, args: {free: 6}},
    at(1) + {ph: "b", cat: "net", name: "fetch", id: 3, ts: 5},
    at(1) + {ph: "P", name: "Profile", id: "0x1", ts: 6, args: {data: {startTime: 6}}},
    at(2) + {ph: "B", name: "loop", ts: 0, args: {first: 1}},
    (range(200) as $i | ($i * 100) as $t |
        at(1) + {ph: "X", name: "leaf", ts: ($t + 20.125), dur: 10, sf: $i},
        at(1) + {ph: "X", name: "step", ts: ($t + 10), dur: 80},
        at(2) + {ph: "B", name: "turn", ts: ($t + 50)}, at(2) + {ph: "E", ts: ($t + 120)}),
    (range(20) as $i | at(3) + {ph: "P", name: "ProfileChunk", id: "0x1", ts: ($i * 1000 + 906),
        args: {data: {timeDeltas: [(if $i == 0 then 400 else 500 end), 500], cpuProfile: ({samples: [2, 2]} +
            if $i > 0 then {} else {nodes: [{id: 1, callFrame: {functionName: "(root)"}},
                {id: 2, parent: 1, callFrame: {functionName: "script"}}]} end)}}}),
    at(1) + {ph: "e", cat: "net", name: "fetch", id: 3, ts: 20090},
    at(2) + {ph: "E", ts: 20100},
    at(1) + {ph: "X", name: "main", ts: 0, dur: 20100},
    {ph: "M", name: "process_name", pid: 1, args: {name: "app"}},
    {ph: "M", name: "process_name", pid: 77, args: {name: "idle"}},
    at(1) + {ph: "M", name: "thread_name", args: {name: "first"}},
    at(2) + {ph: "M", name: "thread_name", args: {name: "second"}}],
 stackFrames: ({root: {name: "root"}} +
    ([range(300) | {key: tostring, value: {name: "frame \(.)", parent: "root"}}] | from_entries)),
 samples: [range(40) | {ts: (. * 500), tid: 1, sf: ., weight: 1}],
 sources: {"a.py": ("say(\"é\\n\")\n" * 2000)},
 otherData: {version: 3}}' >whole.json

# as_set FILE: the trace, whatever the order of its events and keys.
as_set() {
    output_of jq -Sc '.traceEvents |= sort' "$1"
}

# self_times FILE...: by name, over all of them.
self_times() {
    for file; do must tbtool top -q --json -n 0 "$file"; done |
        output_of jq -sc '[.[].rows[]] | group_by(.name) | map({(.[0].name): (map(.self) | add)}) | add'
}

as_set whole.json >whole.set
times='{"leaf":2000000,"loop":6100000,"main":4100000,"step":14000000,"turn":14000000}'

check "no part is over the limit, and each has what it needs to open alone"
exits 0 tbtool split --size 16K whole.json -o sized
contains err '"sources"'
set -- sized/*
[ $# -gt 5 ] || fail "there are only $# parts"
for part; do
    [ "$(size_of "$part")" -le 16384 ] || fail "$part is too large"
    says "$part" '.otherData.version == 3'
    says "$part" '[.traceEvents[] | select(.ph == "M") | .args.name] == ["app", "idle", "first", "second"]'
    says "$part" '[.traceEvents[] | select(.ph == "C") | .args] == [{used: 5}, {free: 6}]'
    says "$part" '[.traceEvents[] | select(.name == "layer") | .ph][:2] == ["N", "O"]'
    says "$part" '[.traceEvents[] | select(.name == "fetch") | .ph] == ["b", "e"]'
    says "$part" 'any(.traceEvents[]; .name == "TracingStartedInBrowser")'
    says "$part" '[.traceEvents[].ph] | indices("B") | length > 0'
    says "$part" '[.traceEvents[].ph] | (indices("B") | length) == (indices("E") | length)'
    # shellcheck disable=SC2016
    says "$part" '.stackFrames as $frames | [(.traceEvents[], .samples[]?).sf | values | tostring] |
        all(.[]; $frames[$frames[.].parent].name == "root")'
done
equal "$(self_times "$@")" "$times"

check "a part's V8 samples have their names and their true times"
for part; do
    # shellcheck disable=SC2016
    must jq '[.traceEvents[] | select(.ph == "P").args.data] |
        select(any(.[]; .cpuProfile.samples[0] == 2)) |
        select(any(.[]; .cpuProfile.nodes[1].callFrame.functionName == "script")) |
        foreach .[].timeDeltas[]? as $delta (.[0].startTime; . + $delta)' "$part"
done >sampled
equal "$(cat sampled)" "$(seq 406 500 20000)"

check "merge undoes each kind of split, in any order of the parts, also through .tb and pipes"
for how in "--size 16K" "--duration 3ms" "--by thread" "--by event" "--size 9K --to tb" \
    "--by process --duration 7ms --size 20K"; do
    # shellcheck disable=SC2086,SC2002
    cat whole.json | must tbtool split -qf $how - -o parts
    # shellcheck disable=SC2046
    exits 0 tbtool merge -qf $(find parts -name 'part-*' | sort -r) -o merged.trace.json
    is_empty err
    as_set merged.trace.json | same_files - whole.set
done
equal "$(grep -o '"frame 7"' merged.trace.json | wc -l)" 1

check "merges of some parts merge with the rest"
set -- sized/*
tbtool merge -q "$1" "$2" "$4" -o some.trace.json
tbtool merge -q "$3" "$5" -o others.tb
shift 5
tbtool merge -qf some.trace.json - "$@" -o merged.trace.json <others.tb
as_set merged.trace.json | same_files - whole.set

check "a part that has been converted is still a part"
set -- sized/*
tbtool convert -q "$1" -o copy.trace.json
tbtool convert -q "$2" -o copy.tb
tbtool convert -q "$3" -o third.tb
tbtool convert -q third.tb -o third.trace.json
shift 3
tbtool merge -qf copy.trace.json copy.tb third.trace.json "$@" -o merged.trace.json
as_set merged.trace.json | same_files - whole.set

check "parts by duration are no longer than that, and parts by thread know their page and profile"
tbtool split -q --duration 3ms whole.json -o timed
for part in timed/*; do
    says "$part" '[.traceEvents[] | select(.ts) | .ts, .ts + (.dur // 0)] | max - min <= 3000'
done
equal "$(self_times timed/*)" "$times"
tbtool split -q --by thread whole.json -o threads
says threads/*-tid2.trace.json '[.traceEvents[] | select(.ph == "M") | .args.name] == ["app", "second"]'
says threads/*-tid2.trace.json 'any(.traceEvents[]; .name == "TracingStartedInBrowser")'
says threads/*-tid1.trace.json '[.traceEvents[] | select(.name == "ProfileChunk")] | length == 20'

check "names, keys and parents may stand far behind an event at time 0"
jq -nc '{traceEvents: ([(range(20000) | {name: "child", ts: ., dur: 1}), {name: "parent", ts: 0, dur: 20000},
    {ph: "M", name: "thread_name", args: {name: "last"}}] | map({ph: "X", pid: 1, tid: 1} + .)), key: 1}' >zero.json
for limit in "--size 500K" "--duration 7ms"; do
    # shellcheck disable=SC2086
    tbtool split -qf $limit zero.json -o parts
    equal "$(jq -c '[.key, .traceEvents[:3][].name]' parts/* | uniq -c | tr -d ' ')" \
        '3[1,"thread_name","parent","child"]'
done

check "a cut avoids a span that outlasts its parent"
jq -nc '[range(100) | (. * 100) as $t | {name: "enter", ts: $t, dur: 2}, {name: "late", ts: ($t + 1), dur: 90},
    {name: "inner", ts: ($t + 5 + range(8) * 10), dur: 5} | . + {ph: "X", pid: 1, tid: 1}]' >overlaps.json
tbtool split -q --size 5K overlaps.json -o clear
jq -s '[.[].traceEvents[] | select(.name == "late").dur]' clear/* >lengths
says lengths '. == [range(100) | 90]'

check "a window clips its spans, and windows that meet merge into the whole"
tbtool convert -q whole.json -o whole.tb
for input in whole.json whole.tb; do
    tbtool convert -qf --start 10025us --end 10060us "$input" -o window.trace.json
    says window.trace.json '[.traceEvents[] | select(.ph == "X") | [.name, .ts, .dur]] ==
        [["main", 10025, 35], ["step", 10025, 35], ["leaf", 10025, 5.125]]'
    says window.trace.json '[.traceEvents[] | select(.tid == 2 and .ts) | [.ph, .ts]] ==
        [["B", 10025], ["B", 10050], ["E", 10060], ["E", 10060]]'
    says window.trace.json '[.traceEvents[] | select(.name == "Profile").args.data.startTime] == [9906]'
    says window.trace.json '[.traceEvents[] | select(.ph == "M" or .ph == "C")] | length == 6'
    tbtool convert -qf --end 10025us "$input" -o before.trace.json
    tbtool convert -qf --start 10060us "$input" -o after.tb
    tbtool merge -qf after.tb before.trace.json window.trace.json -o merged.trace.json
    as_set merged.trace.json | same_files - whole.set
done

check "a thread keeps its names, its samples and the chunks of its profile"
tbtool convert -q --tid 1 whole.json -o first.trace.json
says first.trace.json '[.traceEvents[] | select(.tid != 1) | .name] | unique == ["ProfileChunk", "process_name"]'
says first.trace.json '.samples | length == 40'
tbtool convert -q --pid 9 whole.json -o browser.trace.json
says browser.trace.json '[.traceEvents[].name] == ["TracingStartedInBrowser"] and .samples == null'

check "a begin, its end and the flows in it share one verdict"
jq -c 'map({pid: 1, tid: 1} + .)' >flows.json <<'END'
[{"ph":"B","name":"long","cat":"a","ts":0}, {"ph":"s","cat":"a","name":"in long","id":1,"ts":1},
 {"ph":"B","name":"short","cat":"b","ts":2}, {"ph":"s","cat":"a","name":"in short","id":2,"ts":3},
 {"ph":"E","ts":4}, {"ph":"f","cat":"a","name":"to brief","id":1,"ts":5},
 {"ph":"f","bp":"e","cat":"a","name":"in brief","id":2,"ts":7},
 {"ph":"X","name":"brief","cat":"a","ts":6,"dur":2},
 {"ph":"f","cat":"a","name":"to wide","id":3,"ts":9}, {"ph":"X","name":"wide","cat":"b","ts":10,"dur":10},
 {"ph":"E","ts":30}, {"ph":"M","name":"thread_name","args":{"name":"t"}}]
END
selected() {
    must tbtool convert -qc --to trace-json "$@" flows.json | output_of jq -c '[.traceEvents[] | .name // .ts]'
}
equal "$(selected --min-duration 10us)" '["thread_name","long","in long","to wide","wide",30]'
equal "$(selected --label cat=a)" '["thread_name","long","in long","to brief","brief","in brief",30]'

# rank ORIGIN TIME NAME: the origin stands last, as PyTorch has it.
rank() {
    cat <<END
{"traceEvents":[{"ph":"X","name":"$3","pid":5,"tid":5,"ts":$2,"dur":4,"sf":1,"bind_id":"0x2"},
{"ph":"X","name":"all","pid":"Spans","tid":"t","ts":$2,"dur":4},
{"ph":"s","cat":"c","name":"f","id":1,"pid":5,"tid":5,"ts":$2},
{"ph":"f","cat":"c","name":"f","id":1,"pid":5,"tid":5,"ts":$2,"bp":"e"},
{"ph":"b","cat":"c","name":"a","id":"x","pid":5,"tid":5,"ts":$2},
{"ph":"e","cat":"c","name":"a","id":"x","pid":5,"tid":5,"ts":$2},
{"ph":"M","name":"process_name","pid":5,"args":{"name":"$3"}}],
"stackFrames":{"1":{"name":"$3"}},"samples":[{"ts":$2,"tid":5,"sf":1}],"rank":"$3",$1}
END
}

check "ranks are aligned by their origins, and their pids, ids and frames stay apart"
rank '"baseTimeNanoseconds":1700000000002000500' 10 late >late.json
rank '"baseTimeNanoseconds":1700000000000000000' 10 early >early.json
rank '"beginningOfTime":1700000000001000' -20 negative >negative.json
exits 0 tbtool merge late.json early.json negative.json -o job.trace.json
contains err '5 becomes 10000005'
says job.trace.json '[.traceEvents[] | select(.sf) | [.name, .pid, .tid, .ts]] ==
    [["early", 10000005, 5, 10], ["negative", 20000005, 5, 980], ["late", 5, 5, 2010.5]]'
says job.trace.json '[.traceEvents[] | select(.ph == "M") | [.args.name, .pid]] ==
    [["late", 5], ["early", 10000005], ["negative", 20000005]]'
says job.trace.json '[.traceEvents[] | select(.id)] | group_by(.id) | map(map(.pid) | [length, (unique | length)]) ==
    [range(6) | [2, 1]]'
says job.trace.json '[.traceEvents[].bind_id | values] | unique | length == 3'
says job.trace.json '[.traceEvents[] | select(.name == "all").pid | select(startswith("Spans"))] | unique | length == 3'
# shellcheck disable=SC2016
says job.trace.json '.stackFrames as $frames | (.traceEvents[] | select(.sf) | $frames[.sf | tostring].name == .name),
    [.samples[] | [$frames[.sf | tostring].name, .pid, .ts]] ==
        [["early", 10000005, 10], ["negative", 20000005, 980], ["late", 5, 2010.5]]'
says job.trace.json '[.rank, .["rank (2)"], .["rank (3)"]] == ["late", "early", "negative"]'
equal "$(grep -o '"b[a-zA-Z]*Time[^,}]*' job.trace.json)" '"baseTimeNanoseconds":1700000000000000000
"beginningOfTime":1700000000000000'

check "a merge of ranks goes through .tb, and can be split and merged again"
as_set job.trace.json >job.set
tbtool merge -q late.json early.json negative.json -o job.tb
tbtool convert -qc --to trace-json job.tb | as_set - | same_files - job.set
tbtool split -qf --by process --to trace-json job.tb -o parts
tbtool merge -qf parts/* -o merged.trace.json
as_set merged.trace.json | same_files - job.set

check "traces that differ only in their last bytes are still two"
for origin in 1000000 3000000; do
    jq -c ".baseTimeNanoseconds = $origin" zero.json >"twin$origin.json"
done
tbtool convert -q twin3000000.json -o twin.tb
for twin in twin3000000.json twin.tb; do
    exits 0 tbtool merge -qf twin1000000.json "$twin" -o job.trace.json
    is_empty err
    says job.trace.json '[.traceEvents[] | select(.name == "parent") | [.pid, .ts]] == [[1, 0], [10000001, 2000]]'
done

check "a trace without an origin keeps its times, with a warning"
rank '"x":0' 7 lone >lone.json
exits 0 tbtool merge -f late.json lone.json -o job.trace.json
contains err 'lone.json: does not say when its times start'
says job.trace.json '[.traceEvents[] | select(.sf) | .ts] == [7, 10]'

check "windows that overlap draw a warning when they are merged, and adjacent ones do not"
tbtool convert -qf --end 2ms "$fixtures/trace/good-object.json" -o early.trace.json
for start in 1ms 2ms; do
    tbtool convert -qf --start $start "$fixtures/trace/good-object.json" -o late.trace.json
    exits 0 tbtool merge -f early.trace.json late.trace.json -o both.trace.json
    if [ $start = 1ms ]; then contains err "count twice"; else lacks err "count twice"; fi
done
