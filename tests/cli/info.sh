#!/bin/sh
# tbtool info
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

run=$fixtures/perf/good-two-events.data

check "the JSON has the run's facts"
exits 0 tbtool info --json "$run"
mv out perf.json
equal "$(jq -c '[.format, .host, .lost_samples, [.events[].period]]' perf.json)" \
    '["perf","example",0,[500000,4]]'
equal "$(jq '[.events[].samples] | add' perf.json)" "$(samples_in "$run")"
equal "$(jq '.timeline | add' perf.json)" "$(samples_in "$run")"

check "the advice is spelt for each recorder, without the old period"
period=$(jq '.events[0].advised_period' perf.json)
exits 0 tbtool info "$run"
contains out "-e cpu-clock -c $period"
contains out "cpu-clock:sa=$period"
contains out "cpu-clock:$period"
contains out "an hour"
contains out "workload ("
contains out "timeline"

check "a .tb's index says the same as its source"
tbtool convert -q --no-symbols "$run" -o run.tb
facts='{samples, start_ns, end_ns, host, command, lost_samples, events, processes, process_count}'
equal "$(must tbtool info --json run.tb | jq -c "$facts")" "$(jq -c "$facts" perf.json)"

check "a selection is counted, not taken from the index"
exits 0 tbtool info --json run.tb --event page-faults/period=4/
equal "$(jq -c '[.samples, (.events | length)]' out)" "$(jq -c '[.events[1].samples, 1]' perf.json)"

check "thinning and merging show"
tbtool downsample -q --factor 4 run.tb -o thin.tb
exits 0 tbtool info thin.tb
contains out "thinned to 1 in 4"
tbtool merge -q --no-symbols run.tb "$fixtures/perf/good-pipe.data" -o both.tb
exits 0 tbtool info both.tb
contains out "  runs "

check "stack memory draws the hint to unwind"
exits 0 tbtool info "$fixtures/perf/good-dwarf.data"
contains out "--unwind"

check "a damaged file is described, and owned up to"
exits 1 tbtool info "$fixtures/perf/bad-killed.data"
contains out "an unknown number"
contains err "is damaged"

check "a profile without times gets no advice"
echo "main;work 5" >plain.folded
exits 0 tbtool info plain.folded
contains out "5 samples"
lacks out "Next time"
for input in good-cpu.pprof good-heap.pprof good-64-bit.cpu; do
    exits 0 tbtool info "$fixtures/pprof/$input"
    lacks out "Next time"
done

check "nor does a recorder that takes no period, also through a .tb"
for input in vtune-trace/good-linux vtune-database/good-user-mode v8/good-nodes.cpuprofile \
    jfr/good-closed.jfr speedscope/good-sampled.speedscope.json; do
    case $input in
    vtune-database/*) grep -q '^#define HAVE_SQLITE' "$BUILD_DIR/config.h" || continue ;;
    esac
    exits 0 tbtool convert -f "$fixtures/$input" -o kept.tb
    for run in "$fixtures/$input" kept.tb; do
        exits 0 tbtool info "$run"
        contains out "per second"
        lacks out "Next time"
    done
done
