#!/bin/sh
# Fresh recordings of the perf on the PATH: rotated, injected, and with binaries that are rebuilt.
# shellcheck source=salvaging.sh
. "$SOURCE_DIR/tests/cli/salvaging.sh"
needs_recording

build() {
    sed "s/multiply/$1/" "$fixtures/workload.c" |
        ${CC:-cc} -O1 -fno-omit-frame-pointer -pthread -Wl,--build-id -xc - -o "$1"
}

record() {
    perf record -q -N -e task-clock -c 100000 "$@"
}

# rows_by GROUPING INPUT...: the names and sample counts that top gives.
rows_by() {
    must tbtool top -q --json -n 0 --by "$@" |
        output_of jq -c '[.rows[] | [.name, .module, .samples]] | sort | select(. != [])'
}

build multiply || skip "the workload cannot be compiled"
build an_impostor
cp multiply app

check "the files of --switch-output are one run, and the later use the mappings of the earlier"
record -m 16 --switch-output=64K -o turn.data ./app 1500
set -- turn.data.*
[ $# -gt 1 ] || fail "perf wrote only $*"
tbtool merge -q "$@" -o turns.tb
tbtool merge -q "$@" -o turns.data
for merged in turns.tb turns.data; do
    rows_by thread $merged >out
    says out 'length == 3'
    rows_by module $merged >out
    says out '([.[] | select(.[1] == null) | .[2]] | add // 0) * 100 < ([.[][2]] | add)'
done

check "a part has its own times, by the wall clock too"
record -k CLOCK_MONOTONIC -o clocked.data ./app 300
for format in perf tb pprof; do
    tbtool split -q --duration 20ms --to $format clocked.data -o clocked-$format
    tbtool info --json clocked-$format/part-0000002* >out
    says out '.duration_ns < 20e6 and (.wall_end_ns - .wall_start_ns - .duration_ns | fabs) < 1000'
    jq .wall_start_ns out
done >starts
lacks starts null
equal "$(sort -u starts | wc -l)" 1

check "two recordings stay two runs"
record -o one.data ./app 50
record -o other.data ./app 50
tbtool merge -q one.data other.data -o two.tb
rows_by thread two.tb >out
says out 'length == 6'

check "what perf inject writes is sound, and gives the same names"
taskset -c "$(first_cpu)" perf record -q -N -e task-clock -c 100000 -o whole.data ./app 200
for option in -b -B; do
    perf inject -h 2>&1 | grep -q -- " $option, " || continue
    rm -f injected.data
    perf inject $option -i whole.data -o injected.data
    tbtool verify -q injected.data
    equal "$(rows_by function injected.data)" "$(rows_by function whole.data)"
done
record -o - ./app 200 | perf inject -b >late-ids.data

check "a salvaged perf.data tells of its loss, as a file and in a pipe"
garbled whole.data $(($(size_of whole.data) / 2)) 4096 >holed.data
exits 1 tbtool verify --json holed.data
losses=$(jq -c '[.damage[] | [.offset, .length, .kind, .lost_samples, .start_ns, .detail]]' out)
tbtool salvage -q holed.data -o filled.data
must tbtool salvage -q holed.data -o - | tbtool convert -q --to perf -c >filled.pipe
for filled in filled.data filled.pipe; do
    exits 0 tbtool verify --json $filled
    equal "$(jq -c '[.earlier_losses[] | [.offset, .length, .kind, .lost_samples, .start_ns, .detail]]' out)" "$losses"
    exits 0 perf script -i - -F tid <filled.pipe
    equal "$(wc -l <out)" "$(samples_in $filled)"
done

check "a rebuilt binary is never used without a warning"
head -c $(($(size_of whole.data) / 2)) whole.data >cut.data
tbtool salvage -q cut.data -o early.data
if record --buildid-mmap -o ids.data ./app 200; then
    tbtool split -q --by thread ids.data -o parts
    tbtool merge -q ids.data one.data --to perf -c >merged.pipe
    set -- parts/part-0000001* merged.pipe
else
    set --
fi
eventually sh -c 'cp an_impostor app && [ app -nt early.data ]'
tbtool salvage -q cut.data -o late.data
must tbtool salvage -q cut.data -o - | tbtool downsample -q --factor 2 >late.pipe
tbtool split -q --by thread late.data -o late
touch late-ids.data "$@"
for input in late.data late.pipe late/part-0000001* early.data late-ids.data "$@"; do
    exits 0 tbtool top "$input"
    grep -qE "app is (not used|newer than)" err || fail "$input draws no warning: $(cat err)"
done
