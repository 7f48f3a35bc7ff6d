#!/bin/sh
# Seeded cuts and zeroed stretches in .cpuprofile and speedscope files. Each must be seen, and salvage
# must give no stack more often than the original has it. $ROUNDS says how many there are for a file.
. "$SOURCE_DIR/tests/cli/common.sh"

seed=${TEST_SEED:-1}
echo "TEST_SEED=$seed"

# A line for each stack, with its count. Where samples lack weights, they are another event.
counts_of() {
    must tbtool info --json "$1" | output_of jq -r '.events[] | select(.samples > 0) | .name' |
        while read -r event; do
            output_of tbtool convert -q --event "$event" --values samples --to folded -c "$1"
        done
}

salvaged=0
for file in "$fixtures"/v8/good-* "$fixtures"/speedscope/good-*; do
    check "nothing is made up of ${file##*/}"
    counts_of "$file" >original
    awk -v seed="$seed" -v size="$(size_of "$file")" -v rounds="${ROUNDS:-10}" 'BEGIN {
        srand(seed)
        for (i = 0; i < rounds; i++) print 1 + int(rand() * (size - 2)), i % 2 * (1 + int(rand() * 40))
    }' >injuries
    while read -r offset zeros; do
        damaged=damaged.${file#"${file%/*}"/*.}
        head -c "$offset" "$file" >"$damaged"
        [ "$zeros" -eq 0 ] || { head -c "$zeros" /dev/zero && tail -c +$((offset + zeros + 1)) "$file"; } >>"$damaged"
        ! tbtool verify "$damaged" >out 2>&1 || fail "$zeros zeros or a cut at $offset is not seen"
        code=0
        tbtool salvage -q -f "$damaged" -o saved.tb 2>err || code=$?
        [ $code -ne 3 ] || continue
        equal $code 0
        salvaged=$((salvaged + 1))
        counts_of saved.tb >saved
        awk '{ count = $NF; total += NR == FNR ? count : -count; $NF = "" }
            NR == FNR { held[$0] = count; next }
            !/\[unknown\]/ && (held[$0] -= count) < 0 { exit 1 }
            END { if (total < 0) exit 1 }' original saved || fail "at $offset: $(cat saved)"
    done <injuries
done
[ $salvaged -gt "${ROUNDS:-10}" ] || fail "only $salvaged files gave anything"
