#!/bin/sh
# Seeded injuries to the files of VTune's user-mode sampling. $ROUNDS says how many each file gets.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
export LC_ALL=C

seed=${TEST_SEED:-1}
echo "TEST_SEED=$seed"

for system in linux windows; do
    original=$fixtures/vtune-trace/good-$system
    csv_rows --no-symbols "$original/data.0" | sort >all
    for file in 99-100.0.trace 99-100.0-101.0.th 99-100.0-101.0.th.aux; do
        check "$system, $file: what is salvaged is sound, and zlib's checksums let no change pass"
        for round in $(seq "${ROUNDS:-4}"); do
            rm -rf r
            cp -R "$original" r
            "$BUILD_DIR/tests/fuzz/mangle" "$original/data.0/$file" "$seed.$round" \
                >r/data.0/$file 2>injury
            exits 0 tbtool salvage -f --no-symbols r/data.0 -o salvaged.tb --report report
            csv_rows --no-symbols salvaged.tb | sort >got
            [ $file = 99-100.0.trace ] || equal "$(grep -c ',100,100,' got)" 40
            [ $system = linux ] || continue
            cmp -s got all || says report "any(.damage[]; .file == \"r/data.0/$file\")"
            # A process's file holds the clock, the names and the modules.
            columns=1-
            [ $file != 99-100.0.trace ] || columns=2-8
            cut -d, -f $columns all | sort >known
            cut -d, -f $columns got | sort | comm -23 - known >invented
            [ ! -s invented ] || fail "round $round, $(cat injury): $(cat invented)"
        done
    done
done
