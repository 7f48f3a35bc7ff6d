#!/bin/sh
# VTune's user-mode sampling, on the run that fixtures/vtune-trace/make_trace.c describes.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
export LC_ALL=C

results=$fixtures/vtune-trace
process=r/data.0/99-100.0
samples=$process-101.0.th.aux
whole="=80 /opt/demo/first.so=120 /opt/demo/second.so=120 /opt/demo/workload=480"

fresh() {
    rm -rf r
    cp -R "$results/good-$1" r
}

# milliseconds ARGUMENT...: of each module.
milliseconds() {
    csv_rows --no-symbols "$@" |
        awk -F, '{ sum[$9] += $6 } END { for (key in sum) print key "=" sum[key] / 1e6 }' |
        sort -t = -k 1,1 | xargs
}

# is_blamed FILE KIND: verify finds damage in that file alone.
is_blamed() {
    exits 1 tbtool verify --json r/data.0
    says out "[.damage[] | [.file, .kind]] == [[\"$1\", \"$2\"]]"
}

check "the fixtures are what their recipe makes"
mkdir made
sh "$results/make.sh" made
diff -r made/good-linux "$results/good-linux"
diff -r made/good-windows "$results/good-windows"

for system in linux windows; do
    fresh $system
    check "$system: the result, its folder and each file give all the time, also that without a place"
    for input in r/data.0 r/data.0/*; do
        equal "$(milliseconds "$input")" "$whole"
    done
    equal "$(milliseconds --from vtune-trace r)" "$whole"
    csv_rows --no-symbols r/data.0 >rows
    sort -c -n rows
    equal "$(sed -n 2p rows)" \
        "5010010100,cpu-time,100,101,,10000000,1,0x401001,/opt/demo/workload,,0x1001,workload,"
    exits 0 tbtool info r/data.0
    contains out "2020-09-13 12:26:40"

    check "$system: a hole costs its block, whose time the next sample does not inherit"
    dd if=/dev/zero of=$samples bs=1 seek=650 count=80 conv=notrunc 2>/dev/null
    is_blamed $samples corrupt
    exits 1 tbtool top r/data.0
    equal "$(milliseconds --salvage r/data.0)" \
        "=70 /opt/demo/first.so=90 /opt/demo/second.so=120 /opt/demo/workload=420"

    check "$system: a cut costs only the records after it"
    head -c 1200 "$results/good-$system/${samples#r/}" >$samples
    is_blamed $samples truncated
    csv_rows --no-symbols --salvage r/data.0 >got
    awk -F, '$4 == 100 || ++count <= 25' rows | same_files - got

    check "$system: a missing or emptied file is named"
    for file in $process.trace $process-101.0.th $samples; do
        fresh $system
        rm "$file"
        is_blamed "$file" missing
    done
    fresh $system
    : >$process.trace
    is_blamed $process.trace truncated
    equal "$(milliseconds --salvage r/data.0)" "=800"
done

check "a unit that is a guess is called one"
fresh windows
exits 0 tbtool top r/data.0
contains err "is a guess: cycles, at the result's reference rate of 2000000000 Hz"
rm -r r/config
exits 0 tbtool top r/data.0
contains err "nominal 2500000000 Hz"
equal "$(milliseconds r/data.0 | cut -d ' ' -f 1)" "=64"
rm $process.trace
equal "$(csv_rows --salvage r/data.0 | cut -d, -f2,6 | sort -u | tail -n 1)" cpu-cycles,20000000

check "a pipe gives what its files hold"
fresh linux
equal "$(tail -c +1 $samples | milliseconds -)" "=400"
equal "$(cat $process.trace r/data.0/*.th.aux | milliseconds -)" "$whole"

check "the oldest layout has its samples in the .th, and no .th.aux"
for file in r/data.0/*.th; do
    tail -c +9 "$file.aux" >>"$file"
    rm "$file.aux"
done
equal "$(milliseconds r/data.0)" "$whole"

check "repeated blocks count once"
fresh linux
tail -c +9 "$results/good-linux/${samples#r/}" >>$samples
exits 1 tbtool verify r/data.0
equal "$(milliseconds --salvage r/data.0)" "$whole"

check "no output replaces a file that was found beside the input"
fresh linux
if tbtool convert -f --to tb $process.trace -o $samples 2>err; then fail "an input was replaced"; fi
same_files $samples "$results/good-linux/${samples#r/}"
