#!/bin/sh
# verify and salvage on flight recordings that were killed, cut or partly zeroed.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=jfr.sh
. "$SOURCE_DIR/tests/cli/jfr.sh"

# salvaged ROWS INPUT [OPTION]...: leaves the samples in the file got. None may differ from ROWS, except
# by what is unknown.
salvaged() {
    original=$1
    shift
    exits 1 tbtool verify --json "$1"
    mv out report
    exits 0 tbtool salvage -f "$@" -o salvaged.jfr
    exits 0 tbtool verify salvaged.jfr
    jfr_rows salvaged.jfr >got
    prints_nothing invented "$original" got
}

# has_all CONDITION: the samples of the original that meet it are there, unchanged.
has_all() {
    output_of awk "{ second = \$1 / 1000000 } $1" "$original" >wanted
    prints_nothing comm -23 wanted got
}

second=$(chunk_end "$flushed" 0)
third=$(chunk_end "$flushed" "$second")

check "a killed JVM gives what it flushed, and the samples after that without their new names"
salvaged flushed.rows "$killed"
says report '.damage | map(.kind) == ["unfinished"]'
has_all 'second < 10'
equal "$(wc -l <got)" "$(awk '$1 < 11000000' flushed.rows | wc -l)"
equal "$(grep '^10200000 ' got)" "10200000 jdk.ExecutionSample 101 1 "
mv got killed.rows

check "so do its repository and a pipe"
mkdir repository
head -c "$third" "$killed" >repository/2023_11_14_22_13_20.jfr
tail -c +$((third + 1)) "$killed" >repository/2023_11_14_22_13_28.jfr
salvaged flushed.rows repository
same_files got killed.rows
gzip -n <"$killed" | must tbtool salvage -q - --to jfr -c | jfr_rows - | same_files - killed.rows

check "damage stops a conversion that does not ask for salvage"
exits 1 tbtool convert "$killed" -o refused.jfr
absent refused.jfr

check "a cut end loses only what was cut off"
head -c $(($(offset_of "$flushed" step24 1) - 400)) "$flushed" >case.jfr
salvaged flushed.rows case.jfr
says report '.damage | map(.kind) == ["truncated"]'
has_all 'second < 6'
contains got "6500000 jdk.ExecutionSample"

check "a hole among events loses only those"
with_zeros "$flushed" $((second + 300)) 200 >case.jfr
salvaged flushed.rows case.jfr
has_all 'second < 4.05 || second >= 4.6'

check "frames whose names were in a hole are unknown"
with_zeros "$flushed" $(($(offset_of "$flushed" step20 1) - 3)) 36 >case.jfr
salvaged flushed.rows case.jfr
equal "$(wc -l <got)" "$(wc -l <flushed.rows)"
has_all '!/step2[0-3]$/'
lacks got step21

check "the names after a hole are kept, though it is in their own pool"
with_zeros "$closed" $(($(offset_of "$closed" query1 1) - 3)) 20 >case.jfr
salvaged closed.rows case.jfr
has_all '!/query[0-5]$/'

check "a hole anywhere in the constants gives no frame another's name"
names=$(offset_of "$closed" query0 1)
for start in $(seq $((names - 500)) 37 $((names + 120))); do
    with_zeros "$closed" "$start" 24 >case.jfr
    exits 0 tbtool salvage -f case.jfr -o salvaged.jfr
    jfr_rows salvaged.jfr >got
    prints_nothing invented closed.rows got
done

check "a lost header is restored from its copy"
for start in 0 "$second"; do
    with_zeros "$flushed" "$start" 68 >case.jfr
    salvaged flushed.rows case.jfr
    same_files got flushed.rows
done

check "lost metadata is taken from the chunk before, or the one after"
for chunk in 1 2; do
    with_zeros "$flushed" "$(offset_of "$flushed" jdk.types.Symbol $chunk)" 500 >case.jfr
    salvaged flushed.rows case.jfr
    same_files got flushed.rows
done

check "without a neighbour it takes --like"
with_zeros "$flushed" "$(offset_of "$flushed" jdk.types.Symbol 1)" 500 | head -c "$second" >case.jfr
exits 3 tbtool salvage case.jfr -o nothing.jfr
contains err --like
salvaged flushed.rows case.jfr --like "$flushed"
has_all 'second < 4'

check "a cut chunk that would have ended with its names gives times and threads"
head -c $(($(chunk_end "$closed" 0) + 3000)) "$closed" >case.jfr
salvaged closed.rows case.jfr
has_all 'second < 4'
contains got "5020000 jdk.ExecutionSample 202"

check "a cut start loses nothing of later chunks"
tail -c +3001 "$flushed" >case.jfr
salvaged flushed.rows case.jfr
has_all 'second >= 4'

check "bytes that were put into a chunk do not part it from its metadata"
{ head -c 400 "$closed" && echo "some bytes that do not belong here" && tail -c +401 "$closed"; } >case.jfr
salvaged closed.rows case.jfr
has_all 'second >= 1'
lacks report "no chunk"

check "bytes that are missing from the constants give no frame another's name"
for start in $(seq $((names - 500)) 41 $((names + 120))); do
    { head -c "$start" "$closed" && tail -c +$((start + 19)) "$closed"; } >case.jfr
    exits 0 tbtool salvage -f case.jfr -o salvaged.jfr
    jfr_rows salvaged.jfr >got
    prints_nothing invented closed.rows got
done
