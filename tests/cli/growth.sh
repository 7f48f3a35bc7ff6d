#!/bin/sh
# Inputs with very many mappings, forks, events, threads or files give the right results.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
shapes=$BUILD_DIR/tests/bench/shapes

# by_module INPUT: the samples of each module.
by_module() {
    csv_rows --no-symbols "$1" | cut -d , -f 9 | sort | uniq -c | awk '{ printf "%s ", $1 }'
}

for shape in mappings remappings forks; do
    "$shapes" $shape 3000 1 >one.data
    "$shapes" $shape 3000 2 >two.data
    equal "$(by_module one.data)" "1000 1000 1000 "
    tbtool merge -qf one.data two.data -o both.data
    equal "$(by_module both.data)" "2000 2000 2000 "
    tbtool split -qf --size 100K one.data -o parts
    tbtool merge -qf parts/* -o whole.data
    equal "$(by_module whole.data)" "1000 1000 1000 "
done

"$shapes" events 300 >events.data
equal "$(csv_rows events.data | cut -d , -f 2 | sort -u | grep -c '^event-')" 300
tbtool top --json events.data >top.json
says top.json '.weight == 1000, ([.other_events[].weight] | add) == 299000'
tbtool diff --json events.data events.data >diff.json
contains diff.json event-0
"$shapes" attrs 65536 >most.data
tbtool verify -q most.data
"$shapes" attrs 65537 >too-many.data
exits 3 tbtool verify too-many.data
contains err "over the limit of 65536"

# Copies find each other among other files, wherever they stand.
tbtool convert -q events.data -o first.tb
tbtool convert -q one.data -o second.tb
cp first.tb copy.tb
tbtool salvage -q first.tb one.data second.tb copy.tb
equal "$(echo ./*.salvaged.*)" "./first.salvaged.tb ./one.salvaged.data ./second.salvaged.tb"

# Ordered files need no temporary file, and give what they give with one, which --salvage uses.
"$shapes" samples 400000 >long.data
for format in tb perf; do
    tbtool split -qf --duration 500ms --to $format long.data -o parts
    TMPDIR=$scratch/missing tbtool merge -qf parts/* -o direct.tb
    exits 4 env TMPDIR="$scratch/missing" tbtool merge -qf --salvage parts/* -o spooled.tb
    tbtool merge -qf --salvage parts/* -o spooled.tb
    same_files direct.tb spooled.tb
done
"$shapes" samples 200000 2 >beside.data
tbtool merge -qf long.data beside.data -o direct.tb
tbtool merge -qf --salvage long.data beside.data -o spooled.tb
same_files direct.tb spooled.tb

# speedscope's time to open a file goes with its profiles times its frames.
awk 'BEGIN { for (t = 1; t <= 2000; t++) for (i = 0; i < 12 + (t == 7); i++)
    printf "pool %d %.6f: 1000 task-clock:\n\t%x job_%d_%d (/opt/demo/pool)\n\n", t, ++n / 1000, 16 * n, t, i }' >pool.txt
tbtool downsample -q --for speedscope pool.txt -o pool.speedscope.json
equal "$(jq -c '[(.profiles | length) * (.shared.frames | length) <= 20000000,
    ([.profiles[].weights[]] | add), ([.profiles[].endValue] | add),
    [.profiles[].name | select(. == "pool 7" or . == "other threads")]]' \
    pool.speedscope.json)" '[true,24001,24001,["pool 7","other threads"]]'
tbtool convert -q pool.txt -o all.speedscope.json
equal "$(jq '.profiles | length' all.speedscope.json)" 2000
