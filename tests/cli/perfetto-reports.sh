#!/bin/sh
# What Perfetto's traces hold, in reports, in a .tb and in other formats.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=perfetto.sh
. "$SOURCE_DIR/tests/cli/perfetto.sh"

stacks() {
    output_of tbtool convert -q --to folded -c "$@" | tr '\n' '|'
}

for trace in "$plain" "$packed"; do
    check "${trace##*/}: each kind of event is counted"
    exits 0 tbtool verify --json "$trace"
    says out '.format == "perfetto", .status == "sound"'
    exits 0 tbtool info --json "$trace"
    says out '.events | map({(.name): .samples}) | add
        | .span == 482, .counter == 120, .scheduling == 120, .samples == 180'
    says out '.spans == {finished: 241, unfinished: 0, threads: 3}, .start_ns == 1e9, .duration_ns == 6e7,
        (.processes | map(.name) == ["demo", "painter"])'

    check "${trace##*/}: names, times and values are resolved through each sequence's state"
    is_like_the_fixture "$trace"
    equal "$(selves "$trace")" "$self_times"

    check "${trace##*/}: a trip through .tb changes no byte of what is written"
    tbtool convert -q -f "$trace" -o direct.pftrace
    tbtool convert -q -f "$trace" -o trace.tb
    tbtool convert -q -f trace.tb -o back.pftrace
    same_files direct.pftrace back.pftrace
    is_like_the_fixture back.pftrace
    equal "$(selves trace.tb)" "$self_times"
done

check "pipes and gzip give the same as a file"
gzip -n <"$packed" | must tbtool convert -q - --to perfetto -c | same_files - direct.pftrace
equal "$(gzip -n <"$plain" | selves -)" "$self_times"

check "spans give stacks and a flame graph"
equal "$(stacks --event span "$packed")" "main;run 12600000|main;run;frame 29400000|\
main;run;frame;layout 18000000|painter;draw 15000000|worker;decode 6000000|worker;encode 6000000|"
exits 0 tbtool convert --event span "$packed" -o spans.svg
contains spans.svg layout

check "perf samples have their times and stacks"
equal "$(perf_samples "$packed" | sed -n '1p;$p' | tr '\n' '|')" "1000250000 10 1 work|1059650000 10 1 rest|"
for trace in "$packed" trace.tb; do
    equal "$(stacks --event samples "$trace")" "main;main;rest 60|main;main;work 120|"
    exits 0 tbtool top --json --event samples "$trace"
    says out '.rows | map([.name, .self, .total]) == [["work", 120, 120], ["rest", 60, 60], ["main", 0, 180]]'
done
exits 0 tbtool convert --event samples "$packed" -o samples.svg
contains samples.svg rest
lacks samples.svg layout

check "JSON gets categories, arguments and the names of threads, and is told what it lacks"
exits 0 tbtool convert "$packed" -o out.trace.json
contains err scheduling
says out.trace.json '[.traceEvents[] | select(.name == "frame") | [.cat, .args.round]] == [range(60) | ["view", .]]'
says out.trace.json 'any(.traceEvents[]; .name == "thread_name" and .tid == 11 and .args.name == "worker")'

check "JSON keeps the times of its spans as Perfetto, in half the bytes, and on the way back"
for trace in "$fixtures"/trace/good-*.json; do
    tbtool convert -q -f "$trace" -o written.pftrace
    [ "$(size_of written.pftrace)" -le $(($(size_of "$trace") / 2)) ] || fail "$trace is not halved"
    tbtool convert -q -f written.pftrace -o back.trace.json
    for copy in written.pftrace back.trace.json; do
        equal "$(selves $copy)" "$(selves "$trace")"
        equal "$(csv_rows $copy | cut -d, -f 1,6,10 | sort | cksum)" \
            "$(csv_rows "$trace" | cut -d, -f 1,6,10 | sort | cksum)"
    done
done
