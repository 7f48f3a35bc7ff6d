#!/bin/sh
# seed.sh BUILD DIRECTORY: fills DIRECTORY/TARGET with first inputs, all made from the fixtures.
set -eu

fixtures=$(cd "$(dirname "$0")/../../fixtures" && pwd)
build=$(cd "$1" && pwd)
mkdir -p "$2"
cd "$2"

# seed TARGET FILE...
seed() {
    target=$1
    shift
    mkdir -p "$target"
    cp "$@" "$target"
}

# convert INPUT OUTPUT [OPTION]...
convert() {
    input=$1 output=$2
    shift 2
    "$build/tbtool" convert -q -f --symfs "$fixtures/perf/symfs" "$input" -o "$output" "$@"
}

seed perf "$fixtures"/perf/*compressed.data "$fixtures/perf/good-directory.data/data"
for name in callchains dwarf fixed-period group two-events; do
    convert "$fixtures/perf/good-$name.data" "perf/$name.data" --end 4ms
done
convert "$fixtures/perf/good-pipe.data" - --end 4ms --to perf >perf/pipe.data
seed tb6 "$fixtures"/legacy/*.tb6
mkdir -p vtune-perf vtune-trace
for recording in perf/two-events.data "$fixtures/perf/good-directory.data/data.0"; do
    {
        printf '%s\n' '0;cpu/period=0x7a120/Duk;cpu-clock/period=500000/;0,1,2' \
            '1;cpu/period=0x4/uk;page-faults/period=4/;2' mode=4
        head -c 1 /dev/zero
        cat "$recording"
    } >"vtune-perf/${recording##*/}"
done
for system in linux windows; do
    process=$fixtures/vtune-trace/good-$system/data.0/99-100.0
    cat "$process.trace" "$process-100.0.th" "$process-100.0.th.aux" >vtune-trace/$system
done
seed vtune-database "$fixtures/vtune-database/good-user-mode/sqlite-db/dicer.db"
cp "$fixtures/vtune-database/good-records/sqlite-db/dicer.db" vtune-database/totals.db
seed oprofile "$fixtures"/legacy/*.oprofile
cp "$fixtures"/legacy/good-oprofile/samples/previous/*/opt/demo/workload/*/*/opt/demo/workload/* oprofile
seed xml "$fixtures"/legacy/good-result/config/*.cfg
seed amplxe "$fixtures"/legacy/good-result/*.amplxe
seed opreport "$fixtures"/legacy/*.xml
seed perf-script "$fixtures"/text/*.perf.txt
seed folded "$fixtures"/text/*.folded
seed pprof "$fixtures"/pprof/*.pprof
seed pprof-text "$fixtures"/pprof/*.txt
seed gperftools "$fixtures"/pprof/*.cpu
seed cpuprofile "$fixtures"/v8/good-*
convert cpuprofile/good-nodes.cpuprofile cpuprofile/good-window.cpuprofile --end 20ms
seed speedscope "$fixtures"/speedscope/good-*
seed firefox "$fixtures"/firefox/good-*
mkdir -p trace-json
for name in array object; do
    head -c 3000 "$fixtures/trace/good-$name.json" >"trace-json/cut-$name.json"
    convert "$fixtures/trace/good-$name.json" "trace-json/good-$name.json" --end 400us
done
seed perfetto "$fixtures/perfetto/good-packed.pftrace"
head -c 3000 "$fixtures/perfetto/good-plain.pftrace" >perfetto/cut.pftrace
convert "$fixtures/perfetto/good-plain.pftrace" perfetto/good-window.pftrace --start 500us --end 2500us
convert trace-json/good-array.json perfetto/good-from-json.pftrace
seed jfr "$fixtures/jfr/bad-killed.jfr"
convert "$fixtures/jfr/good-flushed.jfr" jfr/good-window.jfr --start 3800ms --end 4200ms
convert "$fixtures/jfr/good-closed.jfr" jfr/good-kinds.jfr --end 300ms
"$build/tbtool" downsample -q -f --factor 20 "$fixtures/jfr/good-flushed.jfr" -o jfr/thin.jfr

mkdir -p tb
for input in perf/callchains.data perf/dwarf.data perf/group.data perf/two-events.data tb6/*.tb6 \
    oprofile/*.oprofile xml/*.cfg opreport/*.xml perf-script/good-* folded/good-* pprof/good-* \
    cpuprofile/good-nodes.cpuprofile trace-json/good-* perfetto/good-window.pftrace firefox/good-* \
    jfr/good-*; do
    rm -f "tb/${input##*/}.tb"
    "$build/tests/fuzz/loose-tb" "$input" "tb/${input##*/}.tb"
done
# A chunk has planes only if it has many rows, and these are short enough for a fuzzer.
awk 'BEGIN { for (i = 0; i < 2100; i++) printf "main;f%d;g%d 1\n", i % 7, i % 5 }' >rows.folded
rm -f tb/planes.tb
"$build/tests/fuzz/loose-tb" rows.folded tb/planes.tb
rm rows.folded
convert perf/group.data tb/zstd.tb
convert perf/group.data tb/zlib.tb --codec zlib

seed salvage tb/* perf/* tb6/* oprofile/* xml/* amplxe/* opreport/* perf-script/* folded/* pprof/* \
    vtune-trace/* gperftools/* cpuprofile/* speedscope/* trace-json/* firefox/* perfetto/* jfr/*
gzip -n <perf/group.data >salvage/group.data.gz
if command -v zstd >/dev/null; then
    zstd -q <perf-script/good-chains.perf.txt >salvage/chains.perf.txt.zst
fi

seed oprofile-text "$fixtures/legacy/good-oprofile/samples/operf.log"
(cd "$fixtures/legacy/good-oprofile" && find samples -name 'CPU_*') | sort | while read -r path; do
    number=$((${number-0} + 1))
    printf %s "$path" >"oprofile-text/path-$number"
done
seed elf "$fixtures"/symbols/good-* "$fixtures"/symbols/bad-* "$fixtures/perf/symfs/opt/demo/workload"
mkdir -p kallsyms jit-map
printf '%b\n' 'ffffffff81000000 T _text' 'ffffffff81000000 W alias' \
    'ffffffffc0001000 t _RNvCs1_4demo4work\t[demo]' >kallsyms/list
printf '%s\n' '7f00001000 40 LazyCompile:*main app.js:1' '0x7f00001020 0x80 _ZN4demo4workEv' >jit-map/map
