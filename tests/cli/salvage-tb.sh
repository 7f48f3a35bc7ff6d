#!/bin/sh
# A damaged .tb gives all that is left of it, and the report says exactly what is not.
. "$SOURCE_DIR/tests/cli/salvaging.sh"

exits 0 tbtool convert --symfs "$fixtures/perf/symfs" "$fixtures/perf/good-callchains.data" -o run.tb
rows_of run.tb >run.rows
contains run.rows /opt/demo/workload,divide
size=$(size_of run.tb)

for injury in zeroed garbled deleted inserted; do
    for offset in 0 $((size / 2)) $((size - 4096)); do
        check "4 KiB $injury at $offset lose nothing"
        $injury run.tb "$offset" 4096 >spot.tb
        # The middle can be padding, which is zeros already.
        ! cmp -s run.tb spot.tb || continue
        finds_damage spot.tb '.lost_samples == 0 and all(.damage[]; .repaired)'
        salvages spot.tb whole.tb --strict
        rows_of whole.tb | same_files run.rows -
    done
done

check "a pipe is repaired as well"
garbled run.tb 500 4096 | rows_of - | same_files run.rows -

check "other commands stop at damage, and name salvage"
garbled run.tb 500 100 >spot.tb
exits 1 tbtool convert spot.tb -o stopped.data
contains err salvage
absent stopped.data stopped.data.part
exits 0 tbtool convert --salvage spot.tb -o went-on.data
equal "$(samples_in went-on.data)" "$(samples_in run.tb)"

# 66 chunks of 8,192 samples, each in a function of its own.
long=$fixtures/tb/good-two-segments.tb
total=$((66 * 8192))
at_2=$(chunk_offset "$long" 2)
at_3=$(chunk_offset "$long" 3)
at_4=$(chunk_offset "$long" 4)
at_40=$(chunk_offset "$long" 40)

check "a hole beyond repair is counted exactly, and the rest keeps its names"
zeroed "$long" "$at_2" $((at_40 - at_2)) >holed.tb
finds_damage holed.tb ".samples == $total - 38 * 8192 and (.damage | length == 1) and (.damage[0] |
    .offset == $at_2 and .length == $at_40 - $at_2 and .kind == \"zeroed\" and
    .lost_samples == 38 * 8192 and (.estimated | not))"
exits 0 tbtool salvage holed.tb
contains err "next: tbtool top holed.salvaged.tb"
exits 0 tbtool convert holed.salvaged.tb --to folded -c
sort out >found
{ seq 0 1 && seq 40 65; } | sed 's/.*/main;f& 8192/' | sort | same_files found -

check "the result is sound, and remembers the loss"
exits 0 tbtool verify holed.salvaged.tb
contains out "earlier salvage"
contains out 311,296

check "--strict writes the output, and exits with 1 for the loss"
exits 1 tbtool salvage --strict holed.tb -o strict.tb
same_files holed.salvaged.tb strict.tb

check "a cut file gives its whole chunks, under the name it was to have"
head -c $((at_4 - 1)) "$long" >cut.tb.part
exits 0 tbtool salvage cut.tb.part
equal "$(samples_in cut.salvaged.tb)" $((3 * 8192))
head -c $((at_2 / 4)) "$long" >stump.tb
exits 3 tbtool salvage stump.tb
absent stump.salvaged.tb stump.salvaged.tb.part

check "a file without its start gives the rest"
bytes_from "$long" $((at_40 - 1)) >headless.tb
finds_damage headless.tb ".samples == 26 * 8192 and .lost_samples == 40 * 8192"

check "duplicated, displaced and foreign chunks are told apart"
{ head -c "$at_4" "$long" && bytes_from "$long" "$at_2"; } >twice.tb
finds_damage twice.tb ".samples == $total and .damage[0].kind == \"duplicate\""
{ deleted "$long" "$at_2" $((at_3 - at_2)) && head -c "$at_3" "$long" | tail -c $((at_3 - at_2)); } >moved.tb
finds_damage moved.tb ".samples == $total and any(.damage[]; .kind == \"reordered\")"
{ head -c "$at_3" "$long" && head -c "$(chunk_offset run.tb 1)" run.tb && bytes_from "$long" "$at_3"; } >mixed.tb
finds_damage mixed.tb ".samples == $total and .damage[0].kind == \"foreign\""

check "files in a row are one sound input"
cat run.tb "$long" run.tb >row.tb
exits 0 tbtool verify --json row.tb
says out ".samples == $total + 2 * $(samples_in run.tb)"

check "copies are united"
head -c "$at_40" "$long" >front.tb
exits 0 tbtool salvage --strict holed.tb front.tb -o united.tb
equal "$(samples_in united.tb)" $total
exits 2 tbtool salvage holed.tb run.tb -o not-copies.tb
contains err "not copies"

check "several files end with a table of which are usable"
echo 'Dear diary' >diary.txt
exits 3 tbtool verify run.tb spot.tb holed.tb stump.tb diary.txt
tail -n 5 out | sed 's/  .* / /' >found
printf '%s\n' 'sound run.tb' 'repairable spot.tb' 'partly usable holed.tb' 'unusable stump.tb' \
    'unusable diary.txt' | same_files found -

check "different files each get their own output, and a line of the report"
exits 0 tbtool salvage -f holed.tb spot.tb front.tb --report report.json
equal "$(jq -r .output.file report.json | xargs)" "holed.salvaged.tb spot.salvaged.tb"
equal "$(samples_in holed.salvaged.tb)" $total
contains err repairable

check "the command to run next can be pasted"
cp spot.tb "it's here.tb"
exits 1 tbtool verify "it's here.tb"
exits 0 sh -c "$(sed -n 's/^next: //p' out)"
exits 0 tbtool verify "it's here.salvaged.tb"

check "a hole and a cut are both named, wherever they lie"
size=$(size_of run.tb)
for hole in 20 30 40; do
    head -c $((size * 65 / 100)) run.tb >both.tb
    dd if=/dev/zero of=both.tb bs=1 seek=$((size * hole / 100)) count=600 conv=notrunc 2>/dev/null
    tbtool verify --json both.tb >out || true
    says out '[.damage[].kind] == ["zeroed", "truncated"]'
done

check "merge blames the damaged input, and not its neighbour"
for quiet in "" -q; do
    exits 0 tbtool merge -f $quiet --salvage run.tb holed.tb -o merged.tb
    contains err holed.tb
    lacks err run.tb
    exits 0 tbtool merge -f $quiet --salvage run.tb holed.tb front.tb -o merged.tb
    contains err "in holed.tb"
    contains err "in front.tb"
    lacks err run.tb
done
