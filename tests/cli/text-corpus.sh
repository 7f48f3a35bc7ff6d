#!/bin/sh
# Other people's text, pprof and gperftools profiles.
. "$SOURCE_DIR/tests/cli/common.sh"
needs_corpus

weight_of() {
    must tbtool convert -q --no-symbols "$1" --to csv -c |
        awk -F, 'NR > 1 { sum += $6 } END { printf "%.0f", sum }'
}

check "each heading of perf script text is a sample"
for file in "$corpus"/perf-script/*; do
    exits 0 tbtool verify "$file"
    equal "$(samples_in "$file")" "$(grep -c '^[^#[:space:]]' "$file")"
done

check "folded stacks keep their counts"
for file in "$corpus"/folded/*; do
    exits 0 tbtool convert -f "$file" -o again.folded
    equal "$(samples_in again.folded)" "$(awk '{ sum += $NF } END { print sum }' "$file")"
done

check "totals are those of go tool pprof, also after a round trip"
while read -r name milliseconds; do
    equal "$(weight_of "$corpus/pprof/$name")" "${milliseconds}000000"
    tbtool convert -q -f --no-symbols "$corpus/pprof/$name" -o again.pb.gz
    equal "$(weight_of again.pb.gz)" "${milliseconds}000000"
done <<END
pprof-cppbench.cpu 7120
pprof-cppbench.cpu_no_samples_type 7120
pprof-go.crc32.cpu 2110
pprof-java.cpu 70
pprof-large.cpu 240290
speedscope-simple.prof 1500
END
