#!/bin/sh
# Real databases of VTune results, alone and beside their raw files.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
needs_corpus
grep -q 'define HAVE_SQLITE' "$BUILD_DIR/config.h" || skip "this build has no SQLite"
command -v zstd >/dev/null || skip "zstd is not installed"

cp -R "$corpus/vtune-database" .
chmod -R u+w vtune-database
zstd -q -d --rm vtune-database/*/sqlite-db/dicer.db.zst

# totals_of INPUT...: each event's samples and weight.
totals_of() {
    csv_rows --no-symbols "$@" |
        awk -F, '{ n[$2] += $7; w[$2] += $6 } END { for (e in n) printf "%s %d %.0f\n", e, n[e], w[e] }' | sort
}

weights_of() {
    totals_of "$@" | cut -d' ' -f1,3
}

# has_rows NAME INPUT FILTER: the filter is true of each expected row and of what top gives for it.
has_rows() {
    output_of grep "^vtune-database/$1" "$corpus/EXPECTED-vtune-database.tsv" >expected
    tbtool top -q --json -n 0 --event "$(cut -f2 expected | uniq)" "$2" >top.json
    while IFS='	' read -r _ _ function samples total; do
        jq --arg name "$function" --argjson samples "$samples" --argjson total "$total" \
            '{$samples, $total, found: (if $name == "*" then {samples, self: .weight}
                else first(.rows[] | select(.name == $name)) end)}' top.json >row.json
        says row.json "$3"
    done <expected
}
exact='.found.samples == .samples and .found.self == .total'

for result in vtune-database/*; do
    check "$result gives the expected functions, and keeps its totals through each command"
    has_rows "${result##*/}" "$result" "$exact"
    totals_of "$result" >totals
    salvages "$result" whole.tb
    totals_of whole.tb | same_files - totals
    rm -rf parts
    tbtool split -q --duration 200ms "$result" -o parts
    tbtool merge -qf parts/* -o merged.tb
    totals_of merged.tb | same_files - totals
    tbtool downsample -qf --factor 5 "$result" -o thin.tb
    equal "$(weights_of thin.tb)" "$(cut -d' ' -f1,3 totals)"
    tbtool convert -qf --event "$(cut -f2 expected | uniq)" "$result" -o flame.svg
    contains flame.svg "$(head -n 1 expected | cut -f3 | sed 's/.*:://')"
done

# joined RAW NAME
joined() {
    cp -R "$corpus/$1" "$2"
    chmod -R u+w "$2"
    cp -R "vtune-database/$2/sqlite-db" "$2"
}

check "raw samples get the same functions, and user-mode ones the same stacks, one by one"
joined vtune-perf/pagerank_2021 pagerank_2021_perf
has_rows pagerank_2021_perf pagerank_2021_perf "$exact"
joined vtune/water_cpp_r000ah water_2015_tb6
tbtool convert -q --pid 35323 water_2015_tb6 -o reported.tb
has_rows water_2015_tb6 reported.tb "$exact"
joined vtune-trace/rrt_2019 rrt_2019_trace
has_rows rrt_2019_trace rrt_2019_trace '.found.samples == .samples'
for format in vtune-trace vtune-database; do
    output_of tbtool convert -q --from $format --to perf-script -c rrt_2019_trace |
        awk '/^[ \t]+[0-9a-f]+ / { sub(/\+0x.*/, "", $2); print $1, $2 }' >$format.stacks
done
same_files vtune-trace.stacks vtune-database.stacks

check "the totals that are left without record files equal those of the records"
for result in vtune-database/pagerank_2021_perf vtune-database/projectomp_2025_tb7; do
    totals_of "$result" >totals
    rm -r "$result/sqlite-db/pmu_data"
    totals_of --salvage "$result" | same_files - totals
done
