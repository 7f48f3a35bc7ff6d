# What perf itself makes of downsampled, split and merged files.
# shellcheck shell=sh source=reshaping.sh
. "$SOURCE_DIR/tests/cli/reshaping.sh"
needs_perf

check "perf finds the same event counts after downsampling"
for name in callchains fixed-period group two-events; do
    tbtool downsample -q -f --factor 10 "$recordings/good-$name.data" -o thin.data
    [ -n "$(perf_totals thin.data)" ] || fail "perf cannot read the downsampled $name"
    equal "$(perf_totals thin.data)" "$(perf_totals "$recordings/good-$name.data")"
done

check "perf names the same functions in the parts as in the whole"
perf_stacks "$chains" >whole.stacks
contains whole.stacks main
for how in "--size 20K" "--by thread"; do
    # shellcheck disable=SC2086
    tbtool split -q -f $how "$chains" -o parts
    tbtool merge -q -f parts/* -o merged.data
    perf_stacks parts/* >parts.stacks
    perf_stacks merged.data >merged.stacks
    same_files parts.stacks whole.stacks
    same_files merged.stacks whole.stacks
done

check "recordings with different periods are one event, with the sum of their totals"
tbtool downsample -q --factor 4 "$recordings/good-fixed-period.data" -o slow.data
tbtool merge -q "$chains" slow.data -o both.data
equal "$(perf_totals both.data)" $(($(perf_totals "$chains") + $(perf_totals slow.data)))
