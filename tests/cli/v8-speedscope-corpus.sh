#!/bin/sh
# Other people's .cpuprofile and speedscope files.
. "$SOURCE_DIR/tests/cli/common.sh"
needs_corpus

output_of grep -E '^(cpuprofile|speedscope)/' "$corpus/EXPECTED-profiles.tsv" >expected
while IFS=$(printf '\t') read -r name samples leaf leaf_samples _; do
    file=$corpus/$name
    check "$name has its samples and its hottest leaf"
    exits 0 tbtool verify "$file"
    equal "$(samples_in "$file")" "$samples"
    tbtool convert -q "$file" --values samples --to folded -c |
        awk '{ count = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, ""); sum[$0] += count }
            END { for (leaf in sum) print sum[leaf], leaf }' | sort -rn >leaves
    equal "$(sed -n '1s/ .*//p' leaves)" "$leaf_samples"
    contains leaves "$leaf_samples $leaf"
    case $name in cpuprofile/*)
        tbtool convert -q -f "$file" -o copy.tb
        gzip -dc "$file" | jq -c . >original
        tbtool convert -q copy.tb --to cpuprofile -c | jq -c . | same_files - original
        ;;
    esac
done <expected
