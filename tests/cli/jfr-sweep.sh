#!/bin/sh
# Seeded injuries to flight recordings. What salvage gives is compared with the list of their records.
# $SCARS says how many injuries each copy gets, and $ROUNDS how many copies there are of each kind.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=jfr.sh
. "$SOURCE_DIR/tests/cli/jfr.sh"

seed=${TEST_SEED:-1}
echo "TEST_SEED=$seed"

# intact_samples NAME: the time and event of each sample that is intact, with the record before and the
# two after, since a reader tells records from noise by their neighbours. Its chunk must have its header.
intact_samples() {
    paste -d ' ' fates "$1.records" | awk '
        { fate[NR] = $1; sample[NR] = NF > 2 ? $2 " " $3 : $2 }
        END {
            fate[NR + 1] = fate[NR + 2] = 1
            for (i = 1; i <= NR; i++) {
                if (sample[i] == "chunk") has_header = fate[i]
                if (has_header && sample[i] ~ / / && fate[i - 1] && fate[i] && fate[i + 1] && fate[i + 2])
                    print sample[i]
            }
        }' | sort
}

# sweep NAME HARM SCARS MAY_CHANGE: without checksums, damage that leaves a record well-formed goes
# unseen. MAY_CHANGE counts such samples, and such stacks however many samples have them.
sweep() {
    check "$1, $2: intact samples come back once, and no frame has another's name"
    input=$fixtures/jfr/good-$1.jfr
    for round in $(seq "${ROUNDS:-2}"); do
        must "$BUILD_DIR/tests/fuzz/scar" "$input" "$seed $2 $round" "$3" "$2" damaged.jfr >fates
        equal "$(wc -l <fates)" "$(wc -l <"$1.records")"
        intact_samples "$1" >intact
        [ -s intact ] || continue
        exits 0 tbtool salvage -f damaged.jfr --like "$input" -o salvaged.jfr
        exits 0 tbtool verify salvaged.jfr
        jfr_rows salvaged.jfr >got
        cut -d ' ' -f 1,2 got | sort | comm -23 intact - >missing
        # What is inserted between two records harms neither, but casts doubt on the first.
        [ "$(wc -l <missing)" -le "$([ "$2" = insertion ] && echo "$3" || echo 0)" ] ||
            fail "$1, $2 $round: these are missing: $(head missing)"
        invented "$1.rows" got >new
        [ "$(cut -d ' ' -f 5 new | sort -u | wc -l)" -le "$4" ] ||
            fail "$1, $2 $round: these were not there: $(head new)"
    done
}

each=${SCARS:-4}
for name in flushed closed; do
    sweep $name zeros "$each" 0
    sweep $name start 1 0
    sweep $name end 1 0
    for harm in noise insertion deletion; do
        sweep $name $harm "$each" $((each / 2))
    done
done
