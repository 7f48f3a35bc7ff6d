#!/bin/sh
# Times tbtool against its peers, each pair in turn, and prints the medians and their ratios.
# usage: bench.sh TBTOOL [RECORDING [DWARF_RECORDING]]
# For each that is not given, it records workload.sh: with -g, and with --call-graph dwarf.
set -eu

tbtool=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
recording=${2:+$(realpath "$2")}
dwarf_recording=${3:+$(realpath "$3")}
# shellcheck source=../bench/race.sh
. "$here/race.sh"

# weigh WHAT FILE
weigh() {
    awk -v what="$1" -v size="$(wc -c <"$2")" -v zstd="$(wc -c <run.zst)" -v xz="$(wc -c <run.xz)" \
        'BEGIN { printf "| %s | %d | %.2f | %.2f |\n", what, size, size / zstd, size / xz }'
}

if [ -n "$recording" ]; then
    cp "$recording" run.data
else
    perf record -q -e cpu-clock -F 20000 -g -m 2048 -o run.data sh "$here/workload.sh" 2
fi
if [ -n "$dwarf_recording" ]; then
    cp "$dwarf_recording" dwarf.data
else
    perf record -q -e cpu-clock -F 1000 --call-graph dwarf -m 2048 -o dwarf.data sh "$here/workload.sh" 1
fi
languages=C++
c++ -O2 -g -fno-omit-frame-pointer -o C++ "$here/../lines/workload.cpp"
if command -v rustc >/dev/null; then
    languages="C++ Rust"
    rustc -O -g -Cforce-frame-pointers=yes -o Rust "$here/../lines/workload.rs"
else
    echo "rustc is not installed, so its row is left out" >&2
fi
# perf finds inlined calls only in the stacks that it unwinds itself.
for language in $languages; do
    perf record -q -e cpu-clock -F 10000 --call-graph dwarf -m 8192 -o "$language.data" "./$language" 500 >/dev/null
done
"$tbtool" convert -q --no-symbols run.data -o bare.tb
"$tbtool" convert -q run.data -o named.tb
zstd -q -3 -T1 run.data -o run.zst
xz -6 -c run.data >run.xz

# A killed recorder leaves the data's size at 0, and nothing after the data.
data_end=$(od -An -tu8 -j40 -N16 run.data | awk '{ printf "%.0f", $1 + $2 }')
head -c "$data_end" run.data >killed.data
dd if=/dev/zero of=killed.data bs=1 seek=48 count=8 conv=notrunc status=none

"$tbtool" verify run.data dwarf.data | grep sound,
report="perf report -i run.data --stdio --no-children -g none"
inject="perf inject -i run.data -o output"
printf '\n| job | tbtool | peer | its time | times faster |\n|---|---|---|---|---|\n'
race "convert --no-symbols to .tb" "convert --no-symbols run.data -o output.tb" "zstd -3 -T1" "zstd -3 -T1 run.data -o output"
race "verify of the .tb" "verify named.tb" "zstd -t" "zstd -t run.zst"
race "top of the perf.data" "top run.data" "perf report" "$report"
race "top of the .tb" "top named.tb" "perf report" "$report"
for language in $languages; do
    race "top --inline, $language" "top --inline $language.data" "perf report --inline" "perf report -i $language.data --stdio --inline"
done
race "convert --to folded" "convert run.data --to folded -c" "perf script" "perf script -i run.data"
race "salvage of the killed perf.data" "salvage killed.data -o output.data" "perf inject" "$inject"
race "downsample --factor 10" "downsample --factor 10 run.data -o output.data" "perf inject" "$inject"
race "convert --unwind" "convert --unwind dwarf.data -o output.data" "perf script --no-inline" "perf script --no-inline -i dwarf.data"
race "salvage, beside the disk's limit" "salvage killed.data -o output.data" "dd conv=fsync" "dd if=killed.data of=output bs=1M conv=fsync"
race "verify of the perf.data" "verify run.data" "cat" "cat run.data"

printf '\n| file | bytes | of zstd -3 | of xz -6 |\n|---|---|---|---|\n'
weigh perf.data run.data
weigh ".tb without symbols" bare.tb
weigh ".tb with symbols" named.tb
