#!/bin/sh
# split, windows, merge and downsample on Perfetto's traces.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=perfetto.sh
. "$SOURCE_DIR/tests/cli/perfetto.sh"

perf_samples "$plain" >all.samples

for goal in --duration=15300us --duration=7150us --size=1500; do
    check "$goal: each part is sound alone, and together they have the whole's times"
    rm -rf parts
    exits 0 tbtool split $goal "$packed" -o parts
    set -- parts/*.pftrace
    [ $# -ge 3 ] || fail "there are only $# parts"
    for part; do
        exits 0 tbtool verify "$part"
        [ $goal != --size=1500 ] || [ "$(size_of "$part")" -le 1500 ] || fail "$part is too large"
    done
    equal "$(selves "$@")" "$self_times"
    perf_samples "$@" | same_files - all.samples

    check "$goal: merge gives the whole again"
    exits 0 tbtool merge -f "$@" -o merged.pftrace
    is_like_the_fixture merged.pftrace
done

check "a window has the spans that are open at its edges, and each counter's last value"
exits 0 tbtool convert --start 35300us --end 36600us "$packed" -o window.pftrace
timeline window.pftrace >window.rows
same_files - window.rows <<END
counter bytes 1035300 50
counter bytes 1035720 60
counter queue 1035300 34
counter queue 1035710 35
span 10 frame 1035300 1035800
span 10 frame 1036010 1036600
span 10 layout 1035300 1035400
span 10 layout 1036100 1036400
span 10 run 1035300 1036600
span 11 encode 1035500 1035700
span 11 encode 1036500 1036600
span 20 draw 1035300 1035450
span 20 draw 1036200 1036450
END
equal "$(perf_samples window.pftrace)" "$(awk '$1 >= 1035300000 && $1 < 1036600000' all.samples)"

check "a window holds as many events as were reported, although its first switch is written twice"
exits 0 tbtool convert -f --report report.json --start 35300us --end 36600us "$packed" -o window.pftrace
says report.json ".output.samples == $(samples_in window.pftrace)"

check "a window of a .tb or of a pipe is the same"
tbtool convert -q "$packed" -o whole.tb
tbtool convert -q --start 35300us --end 36600us whole.tb -o indexed.pftrace
timeline indexed.pftrace | same_files - window.rows
gzip -n <"$packed" | must tbtool convert -q --start 35300us --end 36600us --to perfetto -c - |
    timeline - | same_files - window.rows

check "a thread can be selected"
exits 0 tbtool convert --tid 11 "$packed" -o worker.pftrace
equal "$(selves worker.pftrace)" "decode:6000 encode:6000"

check "what fits is not thinned"
exits 0 tbtool downsample --max-size 1M "$packed" -o whole.pftrace
is_like_the_fixture whole.pftrace

check "a size is met and filled, and the longest span stays"
for share in 90 70 50; do
    limit=$(($(size_of whole.pftrace) * share / 100))
    exits 0 tbtool downsample -f --max-size $limit "$packed" -o fit.pftrace
    size=$(size_of fit.pftrace)
    if [ "$size" -gt $limit ] || [ "$size" -lt $((limit * 8 / 10)) ]; then
        fail "there are $size bytes for a limit of $limit"
    fi
    exits 0 tbtool verify fit.pftrace
    timeline fit.pftrace >fit.rows
    contains fit.rows "span 10 run 1000000 1060000"
done

check "a size that nothing fits is refused"
exits 2 tbtool downsample --max-size 50 "$packed" -o none.pftrace
absent none.pftrace
