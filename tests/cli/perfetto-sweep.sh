#!/bin/sh
# Seeded injuries to a Perfetto trace. What salvage gives is compared with the list of its packets.
# $SCARS says how many injuries each copy gets, and $ROUNDS how many copies there are of each kind.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=perfetto.sh
. "$SOURCE_DIR/tests/cli/perfetto.sh"

seed=${TEST_SEED:-1}
echo "TEST_SEED=$seed"
packets=$fixtures/perfetto/packets.txt
tr ' ' '\n' <"$packets" | grep -v - | sort >original

# The times of the packets that are intact, with the one before and the two after: a reader tells
# packets from noise by their neighbours. An end counts only if its begin does. After a cut start,
# a time is known to be no delta only from the first bundle of ftrace on, which has two of them.
intact_times() {
    paste -d ' ' fates "$packets" | awk '
        { fate[NR] = $1; line[NR] = $0 }
        END {
            fate[0] = fate[NR + 1] = fate[NR + 2] = 1
            for (i = 1; i <= NR; i++) {
                if (!(fate[i - 1] && fate[i] && fate[i + 1] && fate[i + 2])) continue
                n = split(line[i], word)
                if (!(is_placed = is_placed || fate[1] || n == 4)) continue
                for (; n > 2; n--)
                    if (word[n] % 1000 != 700 || word[n] - 200 in kept) kept[word[n]]
            }
            for (time in kept) print time
        }' | sort
}

# sweep HARM SCARS MAY_CHANGE: without checksums, damage that leaves a packet well-formed goes unseen.
sweep() {
    check "$1: the events of intact packets come back at their times, once"
    for round in $(seq "${ROUNDS:-3}"); do
        must "$BUILD_DIR/tests/fuzz/scar" "$plain" "$seed $1 $round" "$2" "$1" damaged.pftrace >fates
        equal "$(wc -l <fates)" "$(wc -l <"$packets")"
        exits 0 tbtool salvage -f damaged.pftrace -o salvaged.pftrace
        exits 0 tbtool verify salvaged.pftrace
        exits 0 tbtool convert -f salvaged.pftrace -o salvaged.trace.json
        must jq '.traceEvents[] | select(.ph != "M" and .ph != "X").ts' salvaged.trace.json | sort >all
        intact_times >intact
        [ -s intact ] || continue
        comm -23 intact all >missing
        [ ! -s missing ] || fail "$1 $round: these times are missing: $(cat missing)"
        must jq '.traceEvents[] | select(.name | IN("decode", "encode", "draw", "queue", "bytes")).ts' \
            salvaged.trace.json | sort | comm -13 original - >new
        [ "$(wc -l <new)" -le "$3" ] || fail "$1 $round: these times were not there: $(cat new)"
    done
}

each=${SCARS:-4}
sweep zeros "$each" 0
sweep start 1 0
sweep end 1 0
for harm in noise insertion deletion; do
    sweep $harm "$each" $((each / 2))
done
