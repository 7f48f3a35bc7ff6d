#!/bin/sh
# Reports and sample formats from a trace, and a run of samples as a trace.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

# trace FILE: the lines "PH NAME TS [DUR [PID [TID]]]" as a trace. The name "-" is none.
trace() {
    awk 'BEGIN { printf "[" }
         { printf "%s\n{\"ph\":\"%s\",\"ts\":%s,\"pid\":%d,\"tid\":%d", (NR > 1 ? "," : ""), $1, $3,
                  (NF > 4 ? $5 : 1), (NF > 5 ? $6 : 1)
           if ($2 != "-") printf ",\"name\":\"%s\"", $2
           if ($1 == "X") printf ",\"dur\":%s", $4
           printf "}" }
         END { print "]" }' >"$1"
}

# tops ARGUMENT...: top's rows by name, as NAME:SELF:TOTAL in microseconds.
tops() {
    output_of tbtool top -q --json -n 0 "$@" |
        jq -r '.rows | map("\(.name):\(.self / 1000):\(.total / 1000)") | sort | join(" ")'
}

span_time() {
    output_of tbtool info --json "$1" | jq '.events[] | select(.name == "span").weight'
}

stacks() {
    output_of tbtool convert -q --to folded -c "$@" | tr '\n' '|'
}

trace calls.json <<EOF
X leaf 30 10
X walk 20 40
X walk 10 70
B main 0
i mark 5
E - 100
X leaf 0 25 2 1
EOF
calls="leaf:35:35 main:30:100 walk:60:70"

check "info counts events, and adds up whole spans and pairs"
exits 0 tbtool info --json calls.json
says out '.samples == 7 and .spans == {finished: 5, unfinished: 0, threads: 2}'
equal "$(span_time calls.json)" 245000
exits 0 tbtool info calls.json
contains out "7 events"
lacks out sample

check "self leaves out children, and total counts nested spans of one name once"
equal "$(tops calls.json)" "$calls"
exits 0 tbtool top --json calls.json
says out '.event == "span" and .unit == "nanoseconds" and .samples == 5 and .weight == 125000'
exits 0 tbtool top calls.json
grep -q '48.0%  *60.0 us .* 2  walk$' out || fail "walk's row is not readable: $(cat out)"

check "a .tb and a pipe give the same"
exits 0 tbtool convert calls.json -o calls.tb
equal "$(tops calls.tb)" "$calls"
equal "$(span_time calls.tb)" 245000
equal "$(gzip <calls.json | tops -)" "$calls"
equal "$(tbtool convert -q --to tb -c calls.json | tops -)" "$calls"

check "equal tids in two processes are two threads"
exits 0 tbtool top --json --by thread calls.json
says out '[.rows[] | [.pid, .tid, .self]] == [[1, 1, 100000], [2, 1, 25000]]'

check "a window cuts the spans, and other rows are counted on request"
equal "$(tops --start 35us --end 70us calls.json)" "leaf:5:5 main:0:35 walk:30:35"
exits 0 tbtool top --json --event instant calls.json
says out '[.rows[] | [.name, .samples]] == [["mark", 1]]'

check "each sample format holds the spans' time"
for input in calls.json calls.tb; do
    equal "$(stacks $input)" \
        "leaf 25000|main 30000|main;walk 30000|main;walk;walk 30000|main;walk;walk;leaf 10000|"
    exits 0 tbtool convert -f $input -o calls.pb.gz
    equal "$(tops calls.pb.gz)" "$calls"
    exits 0 tbtool convert --to speedscope -c $input
    says out '[.profiles[] | [.unit, (.weights | add)]] | sort ==
        [["nanoseconds", 25000], ["nanoseconds", 100000]]'
    exits 0 tbtool convert --to firefox -c $input
    says out '[.threads[].samples.weight[]] | add * 1000 | round == 125'
    equal "$(csv_rows $input | awk -F, '$10 == "walk" { sum += $6 } END { print sum }')" 60000
    exits 0 tbtool convert --to svg -c $input
    contains out "<title>main (100 us, 80.00%)"
done

check "spans of one length are still weighed by time"
printf 'X a 0 7\nX a 10 7\n' | trace even.json
equal "$(stacks even.json)" "a 14000|"

check "of spans that overlap, the later one has the time"
printf 'X first 0 20\nX second 10 30\n' | trace overlap.json
equal "$(tops overlap.json)" "first:10:20 second:30:30"
seq 0 999 | awk '{ print "X request", $1, 500 }' | trace requests.json
equal "$(tops requests.json)" "request:1499:1499"
equal "$(output_of tbtool convert -q --to folded -c requests.json | wc -l)" 17

check "a begin without an end lasts to its thread's last event, and a stray end ends nothing"
trace open.json <<EOF
E early 0
B main 10
B work 20
E other 25
E work 30
X last 40 10
X elsewhere 0 90 1 2
EOF
equal "$(tops open.json)" "elsewhere:90:90 last:10:10 main:20:40 work:10:10"
exits 0 tbtool info --json open.json
says out '.spans.finished == 3 and .spans.unfinished == 1'
equal "$(span_time open.json)" 110000

check "ends of calls that are too deep do not end their callers"
awk 'BEGIN { for (i = 0; i < 131080; i++) print (i < 65540 ? "B" : "E"), "deep", i }' |
    trace deep.json
equal "$(tops deep.json 2>err)" "deep:131079:131079"
contains err "over 65536 open spans"

check "clang's sums are pointed out"
printf 'X ExecuteCompiler 1 9\nX Total_ExecuteCompiler 0 9 1 2\n' | trace sums.json
tr _ ' ' <sums.json >clang.json
exits 0 tbtool top clang.json
contains err "--tid"
equal "$(tops --tid 1 clang.json)" "ExecuteCompiler:9:9"

check "V8's samples are an event of their own, on the profiled thread"
jq -n 'def node($id; $name; $parent): {$id, $parent, callFrame: {functionName: $name}};
    def chunk($ts; $nodes; $samples): {ph: "P", name: "ProfileChunk", id: "0x1", pid: 1, tid: 9, $ts,
        args: {data: {cpuProfile: {$nodes, $samples}, timeDeltas: ($samples | map(10))}}};
    [{ph: "X", name: "task", pid: 1, tid: 1, ts: 100, dur: 80},
     {ph: "P", name: "Profile", id: "0x1", pid: 1, tid: 1, ts: 100, args: {data: {startTime: 100}}},
     chunk(130; [(node(1; "(root)"; 0) | del(.parent)), node(2; "run"; 1)]; [2, 2]),
     chunk(150; [node(3; "parse"; 2)]; [3]),
     chunk(170; [node(4; "scan"; 3)]; [4, 3, 2])]' >v8.json
exits 0 tbtool top --json v8.json
says out '.event == "span" and [.other_events[] | [.name, .samples]] == [["v8-cpu", 6]]'
profile="parse:20:30 run:30:60 scan:10:10"
equal "$(tops --event v8-cpu v8.json)" "$profile"
equal "$(jq reverse v8.json | tops --event v8-cpu -)" "$profile"
equal "$(tbtool convert -q --to tb -c v8.json | tops --event v8-cpu -)" "$profile"
equal "$(csv_rows --event v8-cpu v8.json | cut -d, -f1,4 | sed -n '1p;$p' | xargs)" \
    "110000,1 160000,1"
equal "$(samples_in v8.json)" 5
equal "$(tbtool convert -q --event v8-cpu --to trace-json -c v8.json | tops -)" "$profile"

check "a lost chunk gives unknown frames"
jq 'del(.[3])' v8.json >lost.json
equal "$(stacks --event v8-cpu --values samples lost.json 2>err)" \
    "[unknown] 1|[unknown];scan 1|run 3|"
contains err "does not describe"
jq '. + [.[4] | (.ts = 180 | .args.data = {endTime: 180}), .ts = 900]' v8.json >restarted.json
equal "$(tops --event v8-cpu restarted.json 2>err)" \
    "[unknown]:20:30 parse:20:30 run:30:60 scan:20:20"
contains err "lacks its start"

check "so are the samples that a trace lists beside its events"
jq '{samples: [{ts: 5, tid: 1, sf: 2, weight: 3000, name: "cycles"},
               {ts: 6, tid: 1, sf: "1", weight: 1000, name: "cycles"}],
     traceEvents: ., stackFrames: {"2": {name: "inner", parent: "1"}, "1": {name: "outer"}}}' \
    calls.json >listed.json
equal "$(tops listed.json)" "$calls"
equal "$(tops --event cycles listed.json)" "inner:3:3 outer:1:4"

# nests FILE: taken in the file's order, no span of a thread ends after one that it starts in.
# shellcheck disable=SC2016
nests() {
    says "$1" '[.traceEvents[] | select(.ph == "X") | (.ts * 1000 | round) as $from |
            {pid, tid, $from, to: ($from + (.dur * 1000 | round))}] |
        group_by([.pid, .tid])[] | sort_by(.from) |
        foreach .[] as $span ([]; map(select(. > $span.from)) + [$span.to]; .[-1] == min)'
}

check "a recording becomes nested spans, with each function's self and total time"
recording=$fixtures/perf/good-callchains.data
symbols=$fixtures/perf/symfs
exits 0 tbtool convert --symfs "$symbols" "$recording" -o run.trace.json
nests run.trace.json
says run.trace.json 'any(.traceEvents[]; .name == "thread_name" and .args.name == "workload")'
equal "$(tops run.trace.json)" "$(tops --symfs "$symbols" "$recording")"

check "and its parts have all of that time"
exits 0 tbtool split --to trace-json --duration 100ms --symfs "$symbols" "$recording" -o parts
set -- parts/*.trace.json
[ $# -gt 1 ] || fail "there is only $*"
exits 0 tbtool top --json "$@"
equal "$(jq -s 'map(.weight) | add' out)" "$(tbtool top -q --json "$recording" | jq .weight)"

check "a timeline shows one event, and says so"
exits 0 tbtool convert --to trace-json -c "$fixtures/perf/good-two-events.data"
contains err "choose another with --event"

check "samples without times are laid side by side"
printf 'main;read 2\nmain;write 3\n' >plain.folded
exits 0 tbtool convert plain.folded -o plain.trace.json
contains err "side by side"
contains err "drawn as 1 ms"
equal "$(tops plain.trace.json)" "main:0:5000 read:2000:2000 write:3000:3000"

check "beside a timeline's own spans, samples get threads of their own"
exits 0 tbtool convert --event span --event v8-cpu v8.json -o both.trace.json
equal "$(tops both.trace.json)" "$profile task:80:80"
contains both.trace.json "v8-cpu of thread 1"

check "real traces have the span time that other readers found"
[ -d "$corpus/trace-json" ] || exit 0
grep '^trace-json/' "$corpus/EXPECTED-traces.tsv" | cut -f 1,8 >expected
while read -r file nanoseconds; do
    equal "$(span_time "$corpus/$file")" "$nanoseconds"
done <expected
