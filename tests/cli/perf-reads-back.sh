#!/bin/sh
# perf reads whatever tbtool makes of a fresh recording, with the same totals and names, and warns of
# nothing new. RECORDER and READER name the two perfs, which are by default the one on the PATH.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
needs_recording
${CC:-cc} -O1 -fno-omit-frame-pointer -pthread -o workload "$fixtures/workload.c" ||
    skip "the workload cannot be compiled"

# view FILE...: the samples as perf names them. Its warnings are left in the file warnings.
view() {
    : >warnings
    for viewed; do
        case $viewed in
        *.pipe) ${READER:-perf} script -i - -F comm,event,period,ip,sym,dso -G <"$viewed" ;;
        *) ${READER:-perf} script -i "$viewed" -F comm,event,period,ip,sym,dso -G ;;
        esac 2>>warnings || fail "perf cannot read $viewed: $(cat warnings)"
    done >samples
    [ -s samples ] || fail "perf finds no sample in $*"
    sort -u -o warnings warnings
}

periods() {
    awk '{ sum[$3] += $2 } END { for (event in sum) printf "%s %.0f\n", event, sum[event] }' samples |
        sort
}

names() {
    awk '{ print $1, $3, $5, $6 }' samples | sort
}

# agrees exactly|thinned FILE...: with the original.
agrees() {
    how=$1
    shift
    view "$@"
    prints_nothing comm -23 warnings original.warnings
    equal "$(periods)" "$original_periods"
    names >result.names
    if [ "$how" = exactly ]; then
        same_files result.names original.names
    else
        # A kept sample of a counter group also takes on what the others' members counted.
        cut -d ' ' -f 1,3- original.names | sort -u >original.places
        cut -d ' ' -f 1,3- result.names | sort -u | prints_nothing comm -23 - original.places
    fi
}

for events in 'task-clock -g' task-clock,page-faults '{task-clock,page-faults}:S'; do
    for mode in data pipe; do
        check "perf record -e $events, as a $mode"
        rm -rf run.* parts
        # shellcheck disable=SC2086
        case $mode in
        data) ${RECORDER:-perf} record -q -N -e $events -F 4000 -o run.data ./workload 200 ;;
        pipe) ${RECORDER:-perf} record -q -N -e $events -F 4000 -o - ./workload 200 >run.pipe ;;
        esac
        view run.$mode
        mv warnings original.warnings
        original_periods=$(periods)
        names >original.names
        contains original.names divide

        tbtool split -q --size 12K run.$mode -o parts
        agrees exactly parts/*
        for job in "exactly salvage run.$mode" "thinned downsample --factor 5 run.$mode" \
            "exactly merge $(echo parts/*)"; do
            rm -f result.data
            # shellcheck disable=SC2086
            tbtool ${job#* } -q -f --to perf -o result.data
            agrees "${job%% *}" result.data
            # shellcheck disable=SC2086
            must tbtool ${job#* } -q --to perf -o - | cat >result.pipe
            agrees "${job%% *}" result.pipe
        done
    done
done
