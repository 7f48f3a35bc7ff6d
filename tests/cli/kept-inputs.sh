#!/bin/sh
# The fuzz targets, on their seeds and on each input that once showed a fault.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

fuzz=$SOURCE_DIR/tests/fuzz
sh "$fuzz/seed.sh" "$BUILD_DIR" seeds
for name in perf/group.data tb/zstd.tb tb/zlib.tb; do
    [ "$(samples_in seeds/$name)" -gt 0 ] || fail "the seed $name has no sample"
done
for directory in "$fuzz"/kept/* seeds/*; do
    check "$directory"
    exits 0 timeout 120 "$BUILD_DIR/tests/fuzz/replay" "${directory##*/}" "$directory"/*
done
