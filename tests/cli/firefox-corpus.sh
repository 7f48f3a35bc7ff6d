#!/bin/sh
# Real Firefox profiles give the samples that an independent count found, before and after a rewrite.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
needs_corpus

must grep '^firefox/' "$corpus/EXPECTED-profiles.tsv" >rows
while IFS="$(printf '\t')" read -r file samples leaf leaf_samples _; do
    check "$file"
    tbtool convert -qf "$corpus/$file" -o copy.firefox.json
    for input in "$corpus/$file" copy.firefox.json; do
        equal "$(samples_in "$input")" "$samples"
        must tbtool convert -q --event samples --values samples --to folded -c "$input" >stacks
        equal "$(awk '{ count = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, ""); sub(/.*\+0x/, "0x"); sum[$0] += count }
            END { for (leaf in sum) print sum[leaf], leaf }' stacks | sort -rn | sed -n 1p)" "$leaf_samples $leaf"
    done
done <rows
