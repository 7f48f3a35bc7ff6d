#!/bin/sh
# Every release reads the version 1 files that the first one wrote. If this fails, mend the reader.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
frozen=$fixtures/tb

# gives INPUT NAME: later releases may add columns, so each row need only start as it did.
gives() {
    gzip -dc "$frozen/$2.csv.gz" | tail -n +2 >wanted
    rows_of "$1" >found
    equal "$(wc -l <found)" "$(wc -l <wanted)"
    paste -d '\n' wanted found |
        awk 'NR % 2 { wanted = $0; next } index($0 ",", wanted ",") != 1 { print; exit 1 }' ||
        fail "$1 does not give the samples of $2"
}

for name in zstd zlib group dwarf downsampled several-runs names-only offsets salvaged planes; do
    check "good-$name is sound, gives its samples, and has an index that agrees"
    file=$frozen/good-$name.tb
    exits 0 tbtool verify "$file"
    gives "$file" "good-$name"
    exits 0 tbtool info --json "$file"
    says out ".samples == $(awk -F, '{ sum += $7 } END { print sum }' wanted)"
done

check "perf's records come back byte for byte"
while read -r name checksum; do
    exits 0 tbtool convert "$frozen/$name.tb" -o "$name.data"
    equal "$(records_of "$name.data")" "$checksum"
done <"$frozen/perf-records.cksum"
[ -s "$frozen/perf-records.cksum" ] || fail "no checksum is listed"

check "thinning, earlier losses and the run's description are remembered"
exits 0 tbtool info --json "$frozen/good-downsampled.tb"
says out '.host == "example" and .events[0].period == 5000000'
exits 0 tbtool verify --json "$frozen/good-salvaged.tb"
says out '.earlier_losses | length == 1 and .[0].kind == "zeroed" and .[0].lost_samples == 129'

check "each segment has its own symbols"
exits 0 tbtool convert "$frozen/good-two-segments.tb" --to folded -c
sort out >found
seq 0 65 | sed 's/.*/main;f& 8192/' | sort >wanted
same_files wanted found

check "parity repairs"
finds_damage "$frozen/bad-repairable.tb" '.damage[0].repaired'
gives "$frozen/bad-repairable.tb" good-zstd

check "a cut file gives its whole chunks"
finds_damage "$frozen/bad-cut.tb" '.samples == 3 * 8192 and .damage[0].lost_samples == null'

check "a later version is refused, and not taken for damage"
for command in verify salvage info; do
    exits 3 tbtool $command <"$frozen/unsupported-version-2.tb"
    contains err "too new"
done
