#!/bin/sh
# --last, --since and --until, and merging by the wall clock
. "$SOURCE_DIR/tests/cli/common.sh"
export TZ=UTC0

# trace SECONDS: an instant in each of 100 seconds, from so long after 2026-03-01T14:00:00Z.
trace() {
    seq 0 99 | awk -v base=$((1772373600 + $1)) '
        BEGIN { printf "{\"baseTimeNanoseconds\":%s000000000,\"traceEvents\":[", base }
        { printf "%s{\"ph\":\"i\",\"name\":\"n%d\",\"pid\":1,\"tid\":1,\"ts\":%d}", \
            (NR > 1 ? "," : ""), $1, $1 * 1000000 }
        END { print "]}" }'
}

# selects COUNT ARGUMENT...
selects() {
    wanted=$1
    shift
    exits 0 tbtool convert --to trace-json -c "$@"
    says out "[.traceEvents[] | select(.ph == \"i\")] | length == $wanted"
}

trace 0 >run.json
tbtool convert -q run.json -o run.tb
tbtool split -q run.json --to tb --duration 5s -o parts
for input in run.json run.tb parts; do
    check "the windows of $input"
    selects 11 $input --last 10s
    selects 100 $input --last 1h
    selects 40 $input --since 14:01
    selects 60 $input --until 14:01
    selects 100 $input --since 13:00 --until 15:00
    selects 100 $input --until 14:30
    selects 15 $input --since 2026-03-01T15:00:30+01:00 --until 14:00:45
    selects 5 $input --last 10s --until '2026-03-01 14:01:33.5'
    selects 0 $input --since 2026-03-02
    selects 0 $input --until 2026-03-01
done
(TZ=EAST-2 selects 40 run.json --since 16:01)

check "only the parts that are needed are read"
exits 0 tbtool info --last 7s parts --report report.json
says report.json '.inputs == 3'
cp -R parts copied
selects 11 copied --last 10s

check "what cannot be answered is refused"
run=$fixtures/perf/good-callchains.data
exits 2 tbtool top "$run" --since 14:05
contains err "no wall clock"
exits 2 tbtool top "$fixtures/pprof/good-cpu.pprof" --last 1s
exits 2 tbtool top run.json --since 2026-03-02 --until 2026-03-01
for wrong in 25:00 2026-02-30 14 14:05x yesterday; do
    exits 2 tbtool top run.json --since $wrong
done

check "--last needs no wall clock"
length=$(tbtool info --json "$run" | jq .duration_ns)
csv_rows "$run" --start $((length - 100000000))ns | sort >expected
tbtool convert -q "$run" -o samples.tb
tbtool split -q "$run" --duration 30ms -o samples
for input in "$run" samples.tb samples; do
    csv_rows "$input" --last 100ms | sort | same_files - expected
done

check "samples of two boots merge by the wall clock"
for boot in 0 500; do
    jq -n --argjson start $((1772373600000 + boot * 1000)) --slurpfile profile \
        "$fixtures/firefox/good-processed-70.json" '$profile[0] | .meta.startTime = $start' >$boot.json
    tbtool convert -q $boot.json -o $boot.tb
done
tbtool merge -q 500.tb 0.tb -o boots.tb
equal "$(tbtool info --json boots.tb | jq .duration_ns)" \
    $(($(tbtool info --json 0.tb | jq .duration_ns) + 500000000000))
equal "$(csv_rows boots.tb --since 14:05 | wc -l)" "$(csv_rows 500.tb | wc -l)"

check "an old stream through a pipe is given no date"
# shellcheck disable=SC2016
exits 2 sh -c 'cat "$0" | tbtool top --since 2001-01-01' "$fixtures/perf/good-pipe.data"
