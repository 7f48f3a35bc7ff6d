#!/bin/sh
# Fresh recordings, killed or piped, come back in a form that perf itself reads.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
needs_recording
${CC:-cc} -O1 -fno-omit-frame-pointer -pthread -o workload "$fixtures/workload.c" ||
    skip "the workload cannot be compiled"

# perf_shows FILE: every sample, some of them with the workload's names.
perf_shows() {
    exits 0 perf script -i "$1" -G -F ip,sym
    equal "$(wc -l <out)" "$(samples_in "$1")"
    contains out divide
}

check "a whole recording has the samples that perf shows"
perf record -q -N -e cpu-clock -g -o sound.data ./workload 100
perf_shows sound.data

# The workload outlives a killed perf, so it leaves its pid and runs in short turns.
cat >turns <<'TURNS'
echo $$ >turns.pid
for _ in $(seq 600); do ./workload 100; done
TURNS

for options in -g '-g -z' '--call-graph dwarf,1024'; do
    check "perf record $options, killed"
    rm -f perf.data
    # shellcheck disable=SC2086
    if ! perf record -q -e cpu-clock $options -o probe.data true 2>/dev/null; then
        echo "not checked: this perf cannot record so"
        continue
    fi
    # shellcheck disable=SC2086
    taskset -c "$(first_cpu)" perf record -q -e cpu-clock -m 8 $options sh turns &
    eventually holds_at_least 500 perf.data
    kill -KILL $! "$(cat turns.pid)"
    wait $! || true
    finds_damage perf.data '.damage[-1].kind == "unfinished"'
    exits 0 tbtool salvage -f perf.data
    equal "$(samples_in perf.salvaged.data)" "$(samples_in perf.data)"
    perf_shows perf.salvaged.data
done

check "perf reads to the end of a file that had a hole"
garbled perf.salvaged.data $(($(size_of perf.salvaged.data) / 2)) 4096 >holed.data
salvages holed.data mended.data
perf_shows mended.data

check "perf, convert, downsample and verify make a pipeline"
perf record -q -e cpu-clock -g -o - ./workload 200 | must tbtool convert | tee whole.tb |
    must tbtool downsample --factor 10 | tbtool verify --json >out
says out ".status == \"sound\" and .samples > 0 and (.samples - $(samples_in whole.tb) / 10 | fabs) <= 1"

check "perf reads tbtool's pipe mode"
must tbtool convert -q --to perf -c whole.tb | perf script -i - -G -F ip,sym >out
equal "$(wc -l <out)" "$(samples_in whole.tb)"

if env --default-signal=INT setsid true 2>/dev/null; then
    check "Ctrl-C on the whole pipeline finishes the file"
    env --default-signal=INT setsid sh -c 'echo $$ >group.pid; trap : INT
        perf record -q -e cpu-clock -m 8 -g -o - sh turns | tbtool convert -o live.tb' &
    eventually holds_at_least 100 live.tb.part
    kill -INT "-$(cat group.pid)"
    wait $!
    exits 0 tbtool verify live.tb
    holds_at_least 100 live.tb || fail "samples are lost"
fi
