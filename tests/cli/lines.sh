#!/bin/sh
# --inline: what it finds, and where that goes.
# shellcheck source=probe.sh
. "$SOURCE_DIR/tests/cli/probe.sh"

check "C++ names are demangled, and callers have the lines of their calls"
build_probe g++ -g
expected probe:: >wanted
calls_in --inline run.txt | same_files - wanted

check "C has its inlined calls too"
build_probe gcc -g
expected "" >wanted
calls_in --inline run.txt | same_files - wanted

check "top hints at the option until it is given"
exits 0 tbtool top run.txt
contains err "probe has debug information: --inline"
exits 0 tbtool top --inline --json run.txt
is_empty err
says out '.rows | map([.name, .self, .total]) ==
    [["inner", 7, 7], ["middle", 0, 7], ["outer", 0, 7], ["main", 0, 5]]'

check "the writers get the calls and the lines"
for format in folded csv firefox speedscope pprof; do
    tbtool convert -q --inline run.txt --to $format -o direct.$format
done
contains direct.folded "outer;middle;inner;outer;middle;inner 2"
sampled=$(line_of "inner goes on")
called=$(line_of "inner calls")
for input in run.txt direct.pprof direct.firefox; do
    option=--inline
    [ $input = run.txt ] || option=-q
    csv_rows $option --columns file,line $input >rows
    contains rows ",$PWD/source/probe.c,$sampled"
done
says direct.firefox ".threads[0] | .funcTable.length == 4 and
    ([.frameTable | .line, .inlineDepth] | transpose | map(select(.[1] == 2)[0]) | sort ==
        [$called, $sampled])"
says direct.speedscope '.shared.frames | length == 4 and all(.line > 0 and (.file | endswith(".c")))'
tbtool convert -q --inline run.txt -o lines.perf.txt --to perf-script
tbtool convert -q lines.perf.txt --to folded -c | same_files - direct.folded
exits 0 tbtool convert --inline run.txt -o run.data
contains err "no place for inlined calls"

check "a .tb stores them, at once or later"
tbtool convert -q --inline run.txt -o at-once.tb
tbtool convert -q run.txt -o plain.tb
tbtool convert -q --inline plain.tb -o later.tb
rm probe
for stored in at-once.tb later.tb; do
    calls_in $stored | same_files - wanted
    calls_in --inline $stored | same_files - wanted
    exits 0 tbtool top --inline $stored
    is_empty err
done

check "more programs than are opened ahead, in batch after batch"
build_probe gcc -g
for number in $(seq 20); do
    cp probe "probe$number"
    ./probe "$PWD/probe$number"
done >round.txt
awk '{ round = round $0 "\n" } END { for (i = 0; i < 1000; i++) printf "%s", round }' round.txt >many.txt
exits 0 tbtool top --inline --json -n 100 many.txt
says out '[.rows[] | select(.self > 0) | [.name, .self]] == [range(20) | ["inner", 7000]]'

check "a program without debug information is named, and draws no hint"
build_probe gcc
exits 0 tbtool top --inline run.txt --report report.json
contains err "found no debug information for $PWD/probe"
says report.json '.modules_without_lines | length == 1'
exits 0 tbtool top run.txt
is_empty err

check "it does not go with --no-symbols"
exits 2 tbtool top --inline --no-symbols run.txt
contains err "leave out one of them"

check "a pprof has lost its host, so a binary without a recorded build id names nothing unasked"
tbtool convert -q --no-symbols run.txt -o bare.pb.gz
exits 0 tbtool top --json bare.pb.gz
says out '.rows[0].name | startswith("probe+0x")'
exits 0 tbtool top --json --symfs / bare.pb.gz
says out '.rows[0].name == "outer"'
