#!/bin/sh
# Real VTune and OProfile results, against what other readers made of them.
. "$SOURCE_DIR/tests/cli/common.sh"
needs_corpus

# Adds up the last field of lines that are alike in the others.
summed() {
    awk '{ n = $NF; $NF = ""; sum[$0] += n } END { for (key in sum) printf "%s%.0f\n", key, sum[key] }' |
        sort
}

for result in "$corpus"/vtune/*/; do
    check "$result agrees with its tables"
    csv_rows --no-symbols "$result" >rows.csv
    awk -F, '{ print $3, $2, $6, $9 == "" ? "-" : $9, $7 }' rows.csv | summed >got
    sed 1d "$result/EXPECTED.tsv" | summed | same_files - got
    [ -f "$result/EXPECTED_BY_VTUNE.tsv" ] || continue
    sed 1d "$result/EXPECTED_BY_VTUNE.tsv" >vtune.tsv
    awk -F, -v pid="$(head -n 1 vtune.tsv | cut -f1)" \
        '$3 == pid { print $3, $2, $6, $5, $8, $9 == "" ? "-" : $9, $7 }' rows.csv | summed >got
    awk '{ print $1, $2, $3 * $4, $5, $6, $7, $8 }' vtune.tsv | summed | same_files - got
done

for session in "$corpus"/oprofile/*/; do
    for run in current previous; do
        [ -d "$session/samples/$run" ] || continue
        check "the $run run of $session agrees with its table, image by image"
        csv_rows --no-symbols "$session/samples/$run" | awk -F, '{ print $9, $7 }' | summed >got
        grep "^samples/$run/" "$session/EXPECTED.tsv" | grep -vF '{cg}' |
            sed 's|.*{dep}/{[a-z]*}||; s|/[^/]*\t.*\t| |' | summed | same_files - got
    done
done

check "opreport's XML has the counts of the directory that it was made from"
csv_rows --no-symbols "$corpus/opreport-xml/janus_details.xml" | cut -d, -f1-9 | sort >got
csv_rows --no-symbols "$corpus/oprofile/janus" | cut -d, -f1-9 | sort | same_files - got

entries() {
    grep -E '<contextValue| type="' "$1" | tr -d '\r' | sed 's/^ *//'
}

check "metadata keeps its entries through a .tb"
for file in "$corpus"/vtune*/*/*.amplxe "$corpus"/vtune*/*/config/*.cfg; do
    tbtool convert -qf "$file" -o kept.tb
    tbtool convert -qf kept.tb -o "back.${file##*.}"
    entries "$file" >got
    entries "back.${file##*.}" | same_files - got
done
