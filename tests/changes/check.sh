#!/bin/sh
# How often diff is wrong about real recordings. Each of 100 comparisons draws five runs a side from
# a pool, so comparisons share recordings, but no recording is twice in one.
# shellcheck source=../cli/common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
needs_recording
pool=${POOL:-40}

# draw SEED: ten different numbers from the pool.
draw() {
    awk -v seed="$1" -v pool="$pool" 'BEGIN {
        srand(seed)
        while (drawn < 10) {
            number = 1 + int(rand() * pool)
            if (!seen[number]++) { print number; drawn++ }
        }
    }'
}

# sides SEED KIND: fills before/ with unchanged runs, and after/ with runs of that kind.
sides() {
    rm -rf before after
    mkdir before after
    for number in $(draw "$1" | head -n 5); do ln "same-$number.tb" before/; done
    for number in $(draw "$1" | tail -n 5); do ln "$2-$number.tb" after/; done
}

check "record $pool runs of the program as it is, and $pool in which parse has grown"
${CC:-cc} -O1 -o workload "$SOURCE_DIR/tests/changes/workload.c"
for number in $(seq "$pool"); do
    for kind in same grown; do
        set --
        [ $kind = same ] || set -- grown
        perf record -q -N -B --no-bpf-event -e cpu-clock -F 10000 -o run.data ./workload "$@"
        tbtool convert -q run.data -o "$kind-$number.tb"
    done
done

alarms=0
found=0
for seed in $(seq 100); do
    sides "$seed" same
    status=0
    tbtool diff before after --fail-over 2 >out 2>err || status=$?
    [ $status = 0 ] || { equal $status 6 && alarms=$((alarms + 1)); }
    sides "$seed" grown
    exits 0 tbtool diff before after --json
    [ "$(jq '.rows[0] | .name == "parse" and .significant' out)" = false ] || found=$((found + 1))
done
tbtool diff before after
for run in same-*.tb; do samples_in "$run"; done | sort -n >sizes
echo "samples in an unchanged run: $(head -n 1 sizes) to $(tail -n 1 sizes)"
echo "false alarms: $alarms of 100; the grown function first and significant: $found of 100"
[ $alarms -le 5 ] || fail "too many false alarms"
[ $found -ge 95 ] || fail "the growth is missed too often"
