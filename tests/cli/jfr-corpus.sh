#!/bin/sh
# Other people's flight recordings, against the counts of the JDK's own reader.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=jfr.sh
. "$SOURCE_DIR/tests/cli/jfr.sh"

needs_corpus
output_of grep '^jfr/' "$corpus/EXPECTED-profiles.tsv" | cut -f 1-4 >expected

while read -r name samples leaf leaf_samples; do
    check "$name: the samples and the hottest leaf, also after a .tb"
    exits 0 tbtool convert -f "$corpus/$name" -o run.tb
    exits 0 tbtool convert -f run.tb -o back.jfr
    for input in "$corpus/$name" back.jfr; do
        exits 0 tbtool info --json "$input"
        says out "([.events[] | select(.name == \"jdk.ExecutionSample\").samples] | add // 0) == $samples"
        [ "$samples" -gt 0 ] || continue
        exits 0 tbtool top --json -n 0 --event jdk.ExecutionSample "$input"
        says out "(.rows | map(.samples) | max) == $leaf_samples,
            (.rows | map(select(.name == \"$leaf\").samples) | add) == $leaf_samples"
    done
done <expected

check "batched wall-clock samples weigh what they count"
equal "$(weights "$corpus/jfr/async-wall-batched.jfr.gz" | grep Wall)" profiler.WallClockSample:26246

check "stacks after a hole are not taken for methods, though async-profiler's keys are all small"
gzip -dc "$corpus/jfr/async-2.9-kafka.jfr.gz" >whole.jfr
with_zeros whole.jfr 64924 100 >holed.jfr
exits 0 tbtool salvage holed.jfr -o salvaged.jfr
for name in whole salvaged; do
    output_of tbtool top --json -n 0 $name.jfr | jq -r '.rows[].name' | sort -u >$name.names
done
contains salvaged.names kafka.server.KafkaRequestHandler.run
equal "$(comm -13 whole.names salvaged.names)" "[unknown]"

check "noise among the stacks makes no new one"
gzip -dc "$corpus/jfr/async-wall-batched.jfr.gz" >whole.jfr
{
    head -c 161063 whole.jfr
    printf '\045\172\024\332\335\316\321\152\262\262\023\255\164\016\200\144'
    tail -c +161080 whole.jfr
} >garbled.jfr
exits 0 tbtool salvage -f garbled.jfr -o salvaged.jfr
for name in whole salvaged; do
    output_of tbtool convert -q --to folded -c $name.jfr | sed 's/ [0-9]*$//' | sort >$name.stacks
done
contains salvaged.stacks App.fib
equal "$(comm -13 whole.stacks salvaged.stacks)" "pool-2-thread-1;[unknown]"

check "diff scales a recording that was sampled at another interval, also as a .tb"
tbtool convert -qf "$corpus/jfr/jdk11-datadog.jfr.gz" -o each-9ms.tb
exits 0 tbtool top --json --event jdk.ExecutionSample each-9ms.tb
counted=$(jq .samples out)
exits 0 tbtool diff --json --event jdk.ExecutionSample "$corpus/jfr/jdk11-hotmethods.jfr.gz" each-9ms.tb
says out ".after == ($counted * 0.9 | round)"
contains err "every 9000 us and the first run every 10000 us"
