#!/bin/sh
# Other people's Perfetto traces, against the counts of Perfetto's trace processor.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=perfetto.sh
. "$SOURCE_DIR/tests/cli/perfetto.sh"

needs_corpus
output_of grep '^perfetto/' "$corpus/EXPECTED-traces.tsv" | cut -f 1,5,6,7,12 >expected

while read -r name threads spans span_time samples; do
    check "$name: the spans on threads and the samples are all there, also after a .tb"
    tbtool convert -q -f "$corpus/$name" -o trace.tb
    tbtool convert -q -f trace.tb -o back.pftrace
    for trace in "$corpus/$name" back.pftrace; do
        exits 0 tbtool info --json "$trace"
        says out ".spans.finished == $spans, (.spans.threads // 0) == $threads,
            ([.events[] | select(.name == \"span\").weight] | add // 0) == $span_time,
            ([.events[] | select(.name == \"cpu-clock\").samples] | add // 0) == $samples"
    done
    tbtool convert -q -f "$corpus/$name" -o direct.pftrace
    same_files direct.pftrace back.pftrace
done <expected
