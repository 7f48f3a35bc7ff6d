#!/bin/sh
# downsample on timelines: what stays exact, what is given up, and what the summary says of it.
. "$SOURCE_DIR/tests/cli/common.sh"

# calls FORM: 40 long frames, each with 100 calls of a function that spends its time in two others.
# As X, a span is written when it ends; as B, it has two events.
calls() {
    awk -v form="$1" '
        function event(phase, name, time, rest) {
            printf ",\n{\"ph\":\"%s\",\"name\":\"%s\",\"pid\":1,\"tid\":2,\"ts\":%d%s}", phase, name, time, rest
        }
        function enter(name) { starts[++depth] = now; if (form == "B") event("B", name, now) }
        function leave(name) {
            if (form == "B") event("E", name, now)
            else event("X", name, starts[depth], ",\"dur\":" now - starts[depth])
            depth--
        }
        BEGIN {
            printf "{\"traceEvents\":[{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":1,\"tid\":2,\"args\":{\"name\":\"main\"}}"
            for (frame = 0; frame < 40; frame++) {
                enter("frame")
                for (call = 0; call < 100; call++) {
                    now += 1; enter("step")
                    now += 1; enter("hot"); now += 12; leave("hot")
                    now += 1; enter("cold"); now += 4; leave("cold")
                    now += 1; leave("step")
                }
                now += 5; leave("frame"); now += 10
            }
            print "]}"
        }'
}

# The spans of one thread, each with its name, start and end in nanoseconds, parents first.
# shellcheck disable=SC2016
spans='def spans: [.traceEvents[] | select(.ph == "X" or .ph == "B" or .ph == "E")]
    | reduce .[] as $e ({open: [], all: []}; ($e.ts * 1000 | round) as $t
        | if $e.ph == "X" then .all[.all | length] = {name: $e.name, from: $t, to: ($t + ($e.dur * 1000 | round))}
          elif $e.ph == "B" then .open += [{name: $e.name, from: $t}]
          else .all[.all | length] = .open[-1] + {to: $t} | .open |= .[:-1] end)
    | .all + .open | sort_by(.from, -.to);
  def walk_spans: reduce spans[] as $s ({open: [], self: {}, jutting: 0};
        .open |= map(select(.to > $s.from)) | .open[-1] as $parent
        | .self[$s.name] += $s.to - $s.from
        | if $parent then .self[$parent.name] -= $s.to - $s.from else . end
        | .jutting += (if $parent and $s.to > $parent.to then 1 else 0 end) | .open += [$s]);'

thin() {
    exits 0 tbtool downsample -f --report report "$@"
}

# fills FILE SIZE
fills() {
    size=$(size_of "$1")
    if [ "$size" -gt "$2" ] || [ "$size" -lt $(($2 * 8 / 10)) ]; then
        fail "$1 has $size bytes for a limit of $2"
    fi
}

for form in X B; do
    check "$form: long spans stay, short ones keep their time, and all nest"
    calls $form >calls.json
    events=$(samples_in calls.json)
    thin --factor 20 calls.json -o thin.json
    contains err "or longer are exact"
    contains err "of the self time is under a wrong name"
    says report ".thinned | .events == $events and .kept == $(samples_in thin.json)"
    says report '.thinned | .kept <= .events / 20 + 1, .kept > .events / 25'
    says report '.thinned.exact_from_ns == 19001'
    says thin.json "$spans"'[spans[] | select(.name == "frame")]
        == [range(40) | {name: "frame", from: (. * 2015000), to: (. * 2015000 + 2005000)}]'
    says thin.json "$spans"'walk_spans.jutting == 0'
    says thin.json '[.traceEvents[] | select(.ph == "M").args.name] == ["main"]'
    says thin.json '[.traceEvents[] | select(.name == "hot" and .ph != "E").args.true_dur] | unique == [12]'

    check "$form: the summary's error is the real one"
    error=$(jq "$spans"'walk_spans.self | [.hot - 48e6, .cold - 16e6, .step - 12e6, .frame - 4.2e6]
        | map(fabs) | add / 2 / 80.2e6' thin.json)
    says report "$error < 0.03, (.thinned.misplaced_share - $error | fabs) < 1e-6"

    check "$form: the totals from before are kept, also through a second thinning and a .tb"
    thin --factor 3 thin.json -o again.tb
    tbtool convert -q -f again.tb -o again.trace.json
    for file in thin.json again.trace.json; do
        says $file '.tbtoolTotals.names | map([.name, .count, .total_ns]) == [["frame", 40, 80200000],
            ["step", 4000, 76000000], ["hot", 4000, 48000000], ["cold", 4000, 16000000]]'
    done
done

check "a pipe gives the same as a file, and another order the same spans"
must tbtool downsample -q --factor 20 - <calls.json | same_files - thin.json
calls X | jq '.traceEvents |= reverse' >reversed.json
thin --factor 20 reversed.json -o thin.json
says thin.json "$spans"'walk_spans | .jutting == 0, (.self.hot / 48e6 - 1 | fabs) < 0.05'

check "a size is filled, also when compressed"
jq -c '.traceEvents |= map(if .ph == "X" then .args.n = (.ts * .ts % 99991) else . end)' \
    reversed.json >varied.json
for output in fit.trace.json fit.trace.json.gz fit.trace.json.zst fit.tb; do
    tbtool convert -q -f varied.json -o $output
    whole=$(size_of $output)
    for limit in $((whole * 9 / 10)) $((whole / 2)) $((whole / 4)); do
        thin --max-size $limit varied.json -o $output
        fills $output $limit
    done
done
thin --max-size 12000 reversed.json -o fit.json
fills fit.json 12000

check "what fits stays as it is, and what cannot fit is refused"
thin --max-size 2M reversed.json -o fit.json
equal "$(jq -cS . fit.json | cksum)" "$(jq -cS . reversed.json | cksum)"
exits 2 tbtool downsample --max-size 50 calls.json -o none.json
contains err "does not fit"
absent none.json

check "a rate counts the events of each second"
thin --rate 10000 calls.json -o thin.json
says report '.thinned.kept | . > 700 and . <= 806'

check "a format of samples gets exact totals"
thin --factor 50 calls.json -o thin.folded
equal "$(awk '{ sum += $NF } END { print sum }' thin.folded)" 80200000
says report '.downsampled[0] | .kept < .samples / 40'

check "a viewer of timelines gets a timeline"
for viewer in chrome devtools speedscope; do
    thin --for $viewer calls.json
    equal "$(jq -cS . calls.downsampled.trace.json | cksum)" "$(jq -cS . calls.json | cksum)"
done
thin --for perfetto calls.json
says report '.output.format == "perfetto", (.thinned | .kept == .events)'
tbtool convert -q calls.downsampled.pftrace -o back.trace.json
equal "$(jq -c "$spans spans" back.trace.json | cksum)" "$(jq -c "$spans spans" calls.json | cksum)"

check "samples are thinned before they are drawn as a timeline"
thin --for chrome --max-size 40000 "$fixtures/perf/good-callchains.data" -o fit.json
contains err "with the same total"
fills fit.json 40000
says fit.json 'any(.traceEvents[]; .ph == "X")'

check "source files go first, then the largest args, and no span"
jq -c '.traceEvents |= map(if .name == "frame" then .args.text = "x" * 5000 else . end
        | if .name == "hot" then .args.text = "y" * 100 else . end)
    | .file_info.files["a.py"] = ["z" * 300000, 1]' reversed.json >bulky.json
size=$(size_of bulky.json)
thin --max-size $((size - 250000)) bulky.json -o fit.json
contains err "source files"
says report '.thinned.left_out | .source_files, .args == 0'
thin --max-size $((size - 700000)) bulky.json -o fit.json
contains err "bulky args"
fills fit.json $((size - 700000))
says report '.thinned | .kept == .events, .exact_from_ns == 0'
says fit.json '(has("file_info") | not), all(.traceEvents[] | select(.name == "frame"); .args == {}),
    any(.traceEvents[]; .name == "hot" and .args.text)'

check "flows, async events, counters and instants"
jq -c '.traceEvents += ({pid: 1, tid: 2, cat: "c"} | [
    . + (range(39) | {name: "long", id: ., ph: "s", ts: (. * 2015 + 2002)},
        {name: "long", id: ., ph: "f", bp: "e", ts: (. * 2015 + 4017)}),
    . + (range(39) | {name: "short", id: ., ph: "s", ts: (. * 2015 + 5)},
        {name: "short", id: ., ph: "f", bp: "e", ts: (. * 2015 + 4018)}),
    . + (range(1000) | {name: "job", id: (. % 7), ph: "b", ts: (. * 80), args: {job: .}},
        {name: "job", id: (. % 7), ph: "e", ts: (. * 80 + 50), args: {job: .}}),
    . + (range(2000) | {name: "heap", ph: "C", ts: (. * 40),
        args: {used: (if . == 777 then 999 else . % 10 end), free: (if . == 333 then -5 else 1 end)}}),
    . + (range(2000) | {name: (if . == 1234 then "rare" else "tick" end), ph: "i", ts: (. * 40)})])' \
    reversed.json >mixed.json
thin --factor 10 mixed.json -o thin.json
says thin.json '.traceEvents | map(select(.ph == "s" or .ph == "f").name) == [range(78) | "long"]'
says thin.json '.traceEvents | map(select(.name == "job")) | group_by(.args.job)
    | length > 50, length < 200, all(map(.ph) == ["b", "e"])'
says thin.json '.traceEvents | map(select(.ph == "C")) | length < 300, last.ts == 79960,
    any(.args.used == 999), any(.args.free == -5)'
says thin.json '.traceEvents | map(select(.ph == "i").name) | length < 300, any(. == "rare")'

check "of two spans that overlap, the shorter gives way; an end without a begin goes"
jq -n '{traceEvents: [{ph: "X", name: "enter", ts: 0, dur: 10}, {ph: "X", name: "scope", ts: 6, dur: 100},
    {ph: "X", name: "late", ts: 90, dur: 17}, {ph: "B", name: "b", ts: 200}, {ph: "E", name: "lost", ts: 205},
    {ph: "E", name: "b", ts: 210} | .pid = 1]}' >overlap.json
thin --for speedscope overlap.json -o thin.json
contains err "2 overlapping spans"
says thin.json "$spans"'spans | map([.from, .to] | map(. / 1000)) == [[0, 6], [6, 106], [90, 106], [200, 210]]'

check "a parent is written before the child that starts with it"
calls X | jq '.traceEvents |= map(if .name == "hot" then .ts -= 1 else . end)' >together.json
thin --factor 10 together.json -o thin.json
says thin.json '[.traceEvents[] | select(.ph == "X")] | length > 1000, . == sort_by(.ts, -.dur)'

check "a V8 profile stays whole, or goes whole"
jq -c '.traceEvents += [{ph: "P", name: "Profile", id: 1, pid: 1, tid: 2, ts: 0, args: {data: {startTime: 0}}},
    (range(50) | {ph: "P", name: "ProfileChunk", id: 1, pid: 1, tid: 3, ts: (. * 1000),
        args: {data: {cpuProfile: {nodes: [{id: (. + 1), callFrame: {functionName: "f"}}],
            samples: [range(200) | 1]}, timeDeltas: [range(200) | 5]}}})]' reversed.json >v8.json
profile='[.traceEvents[] | select(.ph == "P")]'
for goal in --factor=50 --max-size=200000; do
    thin $goal v8.json -o thin.json
    equal "$(jq -cS "$profile" thin.json)" "$(jq -cS "$profile" v8.json)"
done
thin --max-size 30000 v8.json -o thin.json
contains err "profile data"
says thin.json "$profile == []"
says report .thinned.left_out.profile_data
fills thin.json 30000

check "a large value beside the events goes only if it crowds them out"
jq -c '.systemTraceEvents = "t" * 100000 | .displayTimeUnit = "ns"' reversed.json >system.json
thin --max-size 300000 system.json -o thin.json
says thin.json '.systemTraceEvents | length == 100000'
thin --max-size 90000 system.json -o thin.json
contains err "large values"
says thin.json '(has("systemTraceEvents") | not), .displayTimeUnit == "ns"'
fills thin.json 90000

check "sorting keeps an end before the span that starts there"
jq -n '{traceEvents: [{ph: "B", name: "a", ts: 0}, {ph: "E", name: "a", ts: 5},
    {ph: "X", name: "child", ts: 5, dur: 1}, {ph: "X", name: "parent", ts: 5, dur: 9} | .pid = 1]}' >tie.json
thin --for perfetto --to trace-json tie.json -o thin.json
says thin.json '[.traceEvents[].name] == ["a", "a", "parent", "child"]'
