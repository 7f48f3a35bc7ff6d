#!/bin/sh
# A further .gz or .zst compresses an output, and an extension that names no format is pointed out.
. "$SOURCE_DIR/tests/cli/common.sh"

cp "$fixtures/perf/good-callchains.data" run.data
samples=$(samples_in run.data)

write() {
    exits 0 tbtool convert -q -f --no-symbols run.data "$@"
}

check "each format unpacks to what it is without compression"
for extension in tb data perf.txt folded svg csv speedscope.json firefox.json; do
    write -o "out.$extension"
    write -o "out.$extension.gz"
    gzip -dc "out.$extension.gz" >unpacked
    cmp unpacked "out.$extension"
    write -o "out.$extension.zst"
    if command -v zstd >/dev/null; then
        zstd -qdc "out.$extension.zst" >unpacked
        cmp unpacked "out.$extension"
    fi
done
for file in out.tb.gz out.tb.zst out.data.gz out.data.zst out.perf.txt.zst; do
    equal "$(samples_in $file)" "$samples"
done

check "--to names the format, and may name the compression too"
write --to folded -o named.gz
cmp named.gz out.folded.gz
tbtool convert -q --no-symbols run.data --to folded.gz -c >piped
cmp piped out.folded.gz

check "pprof is not compressed twice"
write -o out.pb.gz
write -o out.pprof.gz
cmp out.pb.gz out.pprof.gz

check "parts are compressed, and their size is that on the disk"
exits 0 tbtool split -q --no-symbols --size 2000 --to perf-script.gz run.data -o packed
exits 0 tbtool split -q --no-symbols --size 2000 --to perf-script run.data -o plain
total=0
for part in packed/*.perf.txt.gz; do
    gzip -t "$part"
    [ "$(size_of "$part")" -le 2000 ] || fail "$part is too large"
    total=$((total + $(samples_in "$part")))
done
equal "$total" "$samples"
[ "$(find packed -type f | wc -l)" -lt "$(find plain -type f | wc -l)" ] || fail "no fewer parts"

check "--max-size holds on the disk"
for extension in data.gz data.zst perf.txt.gz; do
    limit=$(($(size_of out.$extension) * 9 / 10))
    exits 0 tbtool downsample -q --no-symbols --max-size $limit run.data -o small.$extension
    [ "$(size_of small.$extension)" -le $limit ] || fail "small.$extension is too large"
done

check "an extension that names no format draws a warning, unless it is the input's"
warning_for() {
    tbtool convert -q -f --no-symbols "$1" -o "$2" 2>&1 | sed -n 's/.*warning: \(.*\);.*/\1/p'
}
cp run.data run.old
equal "$(warning_for run.data out.flame)" ".flame names no format, so this is plain tb"
equal "$(warning_for run.data out.x.gz)" ".x.gz names no format, so this is compressed tb"
equal "[$(warning_for run.old out.old)$(warning_for run.data ./bare)]" "[]"
