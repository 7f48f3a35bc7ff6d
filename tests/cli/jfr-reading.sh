#!/bin/sh
# Reading flight recordings: every sample with its time, thread, weight and frames.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=jfr.sh
. "$SOURCE_DIR/tests/cli/jfr.sh"

for name in flushed closed; do
    check "$name: each sample is as the recipe lists it"
    input=$fixtures/jfr/good-$name.jfr
    exits 0 tbtool verify --json "$input"
    says out '.format == "jfr", .damaged_places == 0'
    jfr_rows "$input" | same_files - $name.rows
    equal "$(weights "$input")" "$(weights_in $name.rows)"

    check "$name: a pipe and a compressed file give the same"
    gzip -n <"$input" | jfr_rows - | same_files - $name.rows
done

check "weights have their units, and the run its wall clock"
exits 0 tbtool info --json "$flushed"
says out '(.events | map({(.name): .unit}) | add |
    .["jdk.ObjectAllocationSample"] == "bytes", .["jdk.JavaMonitorEnter"] == "nanoseconds"),
    .wall_start_ns == 1700000000000000000'

check "top shows the execution samples, by function and by line"
exits 0 tbtool top --json -n 0 "$flushed"
hottest=$(grep -c 'ExecutionSample.*step0$' flushed.rows)
says out ".event == \"jdk.ExecutionSample\", .samples == 600,
    (.rows[] | select(.name == \"demo.Work\$Inner.step0\").self == $hottest),
    (.rows[] | select(.name == \"demo.Main.main\").total == 600)"
exits 0 tbtool top --json -n 0 --by line "$flushed"
# shellcheck disable=SC2016
says out '([.rows[].self] | add) == 600, any(.rows[]; .name == "demo.Work$Inner.step0:\(.line)" and .file == null)'
exits 0 tbtool convert --to csv --columns line --end 50us -c "$flushed"
equal "$(sed 1d out | awk -F , '{ print $NF }')" 50

check "after cat, each JVM's keys keep their own names"
cat "$flushed" "$closed" >both.jfr
sort flushed.rows closed.rows >both.rows
jfr_rows both.jfr | same_files - both.rows
exits 0 tbtool verify both.jfr
contains err "several recordings in a row"
tbtool merge -q "$flushed" "$closed" -o mended.jfr
exits 0 tbtool verify mended.jfr "$flushed"
is_empty err

check "a repository directory is one run"
mkdir -p repository/2023_11_14_22_13_20_100
second=$(chunk_end "$flushed" 0)
head -c "$second" "$flushed" >repository/2023_11_14_22_13_20_100/2023_11_14_22_13_20.jfr
tail -c +$((second + 1)) "$flushed" >repository/2023_11_14_22_13_20_100/2023_11_14_22_13_24.jfr
jfr_rows repository | same_files - flushed.rows
jfr_rows repository/* | same_files - flushed.rows

check "the format of Oracle's JDK 8 is refused by its version"
{ printf 'FLR\0\0\0\0\11' && tail -c +9 "$closed"; } >old.jfr
exits 3 tbtool top old.jfr
contains err 0.9
