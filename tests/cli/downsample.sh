# Downsampling and selection, from the command line.
# shellcheck shell=sh source=reshaping.sh
. "$SOURCE_DIR/tests/cli/reshaping.sh"

check "a factor keeps that share of the samples and every total, in both formats"
for name in callchains compressed fixed-period group two-events pipe dwarf; do
    input=$recordings/good-$name.data
    tbtool convert -q -f "$input" -o whole.tb
    tbtool downsample -q -f --factor 10 "$input" -o thin.data
    tbtool downsample -q -f --factor 10 whole.tb -o thin.tb
    for thin in thin.data thin.tb; do
        equal "$(totals $thin)" "$(totals "$input")"
        excess=$(($(samples_in $thin) - $(samples_in "$input") / 10))
        [ "${excess#-}" -le 2 ] || fail "$thin of $name is off by $excess samples"
    done
done

check "the summary and the output tell the factor and the new period"
cp "$recordings/good-fixed-period.data" run.data
exits 0 tbtool downsample --factor 4 run.data --report report.json
contains err "wrote run.downsampled.data"
contains err "period now 2,000,000"
contains err "largest change"
equal "$(jq '.downsampled[0].factor' report.json)" 4
tbtool downsample -q --factor 5 run.downsampled.data -o twice.tb
equal "$(must tbtool info --json twice.tb | jq -c '.events[0] | [.factor, .period]')" "[20,10000000]"

check "the bytes depend on the seed, and not on threads"
tbtool downsample -q --factor 10 -j 1 "$chains" -o one.data
tbtool downsample -q --factor 10 -j 2 "$chains" -o two.data
tbtool downsample -q --factor 10 --seed 7 "$chains" -o seven.data
same_files one.data two.data
equal "$(totals seven.data)" "$(totals one.data)"
! cmp -s one.data seven.data || fail "the seed changed nothing"

check "it works in the middle of a pipeline"
must tbtool convert -q <"$recordings/good-pipe.data" | tbtool downsample -q --factor 10 >piped.tb
equal "$(totals piped.tb)" "$(totals "$recordings/good-pipe.data")"

check "a rate leaves a slower event whole, with or without an index"
tbtool convert -q "$recordings/good-two-events.data" -o two-events.tb
for input in "$recordings/good-two-events.data" two-events.tb; do
    tbtool downsample -q -f --rate 1000 "$input" -o rate.tb
    must tbtool info --json "$input" rate.tb | jq -es '
        (.[1].events[0].samples - .[0].duration_ns / 1e6 | fabs) < 1 and
        .[1].events[1].samples == .[0].events[1].samples' >/dev/null || fail "wrong rates"
done

check "a size holds for a file and for a stream"
tbtool downsample -q --max-size 40K "$chains" -o file.data
tbtool downsample -q --max-size 40K <"$chains" >stream.data
for output in file.data stream.data; do
    [ "$(size_of $output)" -le 40960 ] || fail "$output is too large"
    [ "$(size_of $output)" -ge 32768 ] || fail "$output is needlessly small"
    equal "$(totals $output)" "$(totals "$chains")"
done
exits 2 tbtool downsample --max-size 1K "$chains" -o tiny.data
contains err "does not fit"
prints_nothing find . -name 'tiny*'

check "stack memory goes before any sample does"
if grep -q "define HAVE_LIBDW" "$BUILD_DIR/config.h"; then
    exits 0 tbtool downsample --max-size 30K --symfs "$symfs" "$recordings/good-dwarf.data" \
        -o unwound.data
    contains err "call chains replace"
    equal "$(samples_in unwound.data)" "$(samples_in "$recordings/good-dwarf.data")"
fi

check "a viewer gets its format"
for pair in perf:data hotspot:data perfetto:data speedscope:speedscope.json \
    firefox:firefox.json pprof:pb.gz; do
    exits 0 tbtool downsample -f --for "${pair%:*}" two-events.tb
    contains err "wrote two-events.downsampled.${pair#*:}"
done

check "wrong requests are refused"
exits 2 tbtool downsample run.data
exits 2 tbtool downsample --factor 2 --rate 5 run.data
exits 2 tbtool downsample --factor 0.5 run.data
exits 2 tbtool downsample --for speedscop run.data
contains err speedscope
exits 2 tbtool convert --start 2s --end 1s run.data

check "adjoining windows make up the run, with or without an index"
tbtool convert -q --symfs "$symfs" "$chains" -o chains.tb
for input in "$chains" chains.tb; do
    tbtool convert -q -f --end 100ms "$input" -o early.data
    tbtool convert -q -f --start 100ms "$input" -o late.data
    equal "$(must tbtool info --json early.data | jq '.duration_ns / 1e7 | ceil')" 10
    equal "$(rows early.data late.data)" "$(rows "$chains")"
done

check "a member of a counter group can be selected"
for output in member.tb member.data; do
    tbtool convert -q --event page-faults "$recordings/good-group.data" -o $output
    equal "$(totals $output)" "$(totals "$recordings/good-group.data" | jq -c '.[1:]')"
done
