#!/bin/sh
# Seeded holes in Firefox profiles. Salvage never gives a sample that the original lacks.
# $ROUNDS says how many copies there are of each.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

seed=${TEST_SEED:-1}
echo "TEST_SEED=$seed"

# The times of the samples that have one.
timed_samples() {
    must tbtool "$@" -q --event samples --to csv -c | awk -F, 'NR > 1 && $1 != "" { print $1 }' | sort
}

salvaged=0
for input in "$fixtures"/firefox/good-*; do
    check "${input##*/}"
    timed_samples convert "$input" >original
    first=$(grep -bo '"samples":{' "$input" | sed -n '1s/:.*//p')
    awk -v seed="$seed" -v first="$first" -v size="$(size_of "$input")" -v rounds="${ROUNDS:-20}" 'BEGIN {
        srand(seed); while (rounds--) print int(first + rand() * (size - first - 2)), 1 + int(rand() * 40) }' >holes
    while read -r offset length; do
        { head -c "$offset" "$input" && head -c "$length" /dev/zero && tail -c +$((offset + length + 1)) "$input"; } >damaged.json
        exits 1 tbtool verify damaged.json
        [ "$(samples_in damaged.json)" -gt 0 ] || continue
        exits 0 tbtool salvage -f damaged.json -o salvaged.tb
        timed_samples convert salvaged.tb | comm -13 original - >new
        is_empty new
        salvaged=$((salvaged + 1))
    done <holes
done
[ "$salvaged" -gt 0 ] || fail "nothing was ever salvaged"
