# What the tests of Perfetto's traces share. fixtures/perfetto/make_trace.c says what the two traces hold.
# shellcheck shell=sh disable=SC2034,SC2154
export LC_ALL=C
plain=$fixtures/perfetto/good-plain.pftrace
packed=$fixtures/perfetto/good-packed.pftrace
self_times='decode:6000 draw:15000 encode:6000 frame:29400 layout:18000 run:12600'

# selves INPUT...: the sum over the inputs of each name's self time, as NAME:MICROSECONDS.
selves() {
    for input; do output_of tbtool top -q --json -n 0 --event span "$input"; done |
        jq -rs '[.[].rows[]] | group_by(.name) | map("\(.[0].name):\(map(.self) | add / 1000)") | join(" ")'
}

# timeline INPUT: the spans, as "span TID NAME START END", and the counters, as "counter NAME TIME VALUE".
# shellcheck disable=SC2016
timeline() {
    must tbtool convert -q --to trace-json -c "$1" 2>/dev/null | jq -r '
        foreach .traceEvents[] as $e ({}; ($e.tid | tostring) as $tid | .row = null
            | if $e.ph == "B" then .[$tid] += [$e]
              elif $e.ph == "E" then .row = "span \($tid) \(.[$tid][-1].name) \(.[$tid][-1].ts) \($e.ts)"
                  | .[$tid] |= .[:-1]
              elif $e.ph == "C" then .row = "counter \($e.name) \($e.ts) \($e.args.value)"
              else . end; .row // empty)' | output_of sort
}

# planned_rows: the timeline of the fixtures, worked out without tbtool.
planned_rows() {
    awk 'BEGIN {
        print "span 10 run 1000000 1060000"
        for (round = 0; round < 60; round++) {
            time = 1000000 + 1000 * round
            print "span 10 frame", time + 10, time + 800
            print "span 10 layout", time + 100, time + 400
            print "span 11", (round < 30 ? "decode" : "encode"), time + 500, time + 700
            print "span 20 draw", time + 200, time + 450
            print "counter queue", time + 710, round
            print "counter bytes", time + 720, 10 * (round % 30 + 1)
        }
    }' | sort
}

# perf_samples INPUT...: the time, thread, CPU and function of each.
perf_samples() {
    for input; do must tbtool convert -q --to csv -c "$input"; done |
        awk -F, '$2 == "samples" { print $1, $4, $5, $10 }' | output_of sort
}

# events_of_kind EVENT INPUT
events_of_kind() {
    output_of tbtool info --json "$2" | jq --arg name "$1" '[.events[] | select(.name == $name).samples] | add // 0'
}

# is_like_the_fixture INPUT
is_like_the_fixture() {
    planned_rows >recipe.rows
    timeline "$1" | same_files - recipe.rows
    equal "$(perf_samples "$1" | cksum)" "$(perf_samples "$plain" | cksum)"
    equal "$(events_of_kind scheduling "$1")" 120
}
