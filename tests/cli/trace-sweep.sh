#!/bin/sh
# Seeded injuries to JSON traces. What salvage gives is compared with the original, as jq reads both.
# $TRACES names the traces, $SCARS how many injuries each copy gets, and $ROUNDS how many copies there
# are of each kind. $JUDGE may name a viewer's loader, which must accept each result.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

export LC_ALL=C
seed=${TEST_SEED:-1}
echo "TEST_SEED=$seed"

events_of() {
    must jq -cS 'if type == "array" then .[] else .traceEvents[] end' "$1"
}

# Prints how many intact events are missing, and how many events the original does not have.
compare() {
    paste -d ' ' fates original | awk '
        NR == FNR { event = substr($0, 3); held[event]++; needed[event] += $1; next }
        { needed[$0]--; if (held[$0]-- <= 0) { new++; print >"new" } }
        END { for (event in needed) if (needed[event] > 0) missing += needed[event]; print missing + 0, new + 0 }
    ' - salvaged
}

# Without checksums, no reader sees damage that leaves an event well-formed: a deletion from one string
# or number to another, or a few bytes of noise in a string. Such an event may come back changed.
sweep() {
    trace=$1 harm=$2 scars=$3 may_change=$4
    changed=0
    for round in $(seq "${ROUNDS:-2}"); do
        must "$BUILD_DIR/tests/fuzz/scar" "$trace" "$seed $harm $round" "$scars" "$harm" damaged.json >fates
        contains fates 1
        exits 0 tbtool salvage -f damaged.json -o salvaged.trace.json
        exits 0 tbtool verify salvaged.trace.json
        [ -z "${JUDGE-}" ] || exits 0 "$JUDGE" salvaged.trace.json
        events_of salvaged.trace.json >salvaged
        read -r missing new <<END
$(compare)
END
        [ "$missing" -eq 0 ] || fail "$trace, $harm $round: $missing intact events are missing"
        [ "$new" -le "$may_change" ] || fail "$trace, $harm $round: these were not there: $(cat new)"
        [ "$new" -eq 0 ] || sed 's/^/changed: /' new
        changed=$((changed + new))
    done
    echo "${trace##*/}: $harm: $((scars * ${ROUNDS:-2})) injuries, $changed events changed"
}

each=${SCARS:-8}
# shellcheck disable=SC2086
for trace in ${TRACES:-"$fixtures"/trace/good-*.json}; do
    check "every intact event of $trace comes back, once, and no other"
    events_of "$trace" >original
    sweep "$trace" zeros "$each" 0
    sweep "$trace" start 1 0
    sweep "$trace" end 1 0
    for harm in noise insertion deletion; do
        sweep "$trace" $harm "$each" $((each / 2))
    done
done
