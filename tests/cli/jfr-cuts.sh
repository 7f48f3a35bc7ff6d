#!/bin/sh
# split, windows, merge, downsample and .tb on flight recordings.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=jfr.sh
. "$SOURCE_DIR/tests/cli/jfr.sh"

for goal in --duration=2500ms --size=6000; do
    check "$goal: each part is sound alone, and together they have each sample once"
    rm -rf parts
    exits 0 tbtool split $goal "$flushed" -o parts
    set -- parts/*.jfr
    [ $# -ge 3 ] || fail "there are only $# parts"
    for part; do
        exits 0 tbtool verify "$part"
        [ $goal != --size=6000 ] || [ "$(size_of "$part")" -le 6000 ] || fail "$part is too large"
    done
    jfr_rows "$@" | same_files - flushed.rows
    equal "$(grep -aoh note-8 "$@" | wc -l)" 2

    check "$goal: merge gives the whole again"
    exits 0 tbtool merge -f "$@" -o merged.jfr
    jfr_rows merged.jfr | same_files - flushed.rows
done

check "a window has its samples, and no name that only others need"
exits 0 tbtool convert --start 3500ms --end 4500ms "$flushed" -o window.jfr
awk '$1 >= 3500000 && $1 < 4500000' flushed.rows >window.rows
jfr_rows window.jfr | same_files - window.rows
equal "$(grep -aoE 'step[0-9]+' window.jfr | sort -u)" "$(grep -oE 'step[0-9]+' window.rows | sort -u)"

check "a thread can be selected"
exits 0 tbtool convert --tid 102 "$flushed" -o worker.jfr
equal "$(jfr_rows worker.jfr)" "$(awk '$3 == 102' flushed.rows)"

check "a merge of two JVMs with the same keys is the sum of both"
exits 0 tbtool merge "$flushed" "$closed" -o both.jfr
equal "$(jfr_rows both.jfr)" "$(sort flushed.rows closed.rows)"

for name in flushed closed; do
    input=$fixtures/jfr/good-$name.jfr
    check "$name: a trip through .tb or through pipes changes nothing, and keeps other events"
    exits 0 tbtool convert "$input" -o $name.tb
    exits 0 tbtool convert $name.tb -o back-$name.jfr
    jfr_rows back-$name.jfr | same_files - $name.rows
    contains back-$name.jfr note-8
    gzip -n <"$input" | must tbtool convert -q --to jfr -c - | jfr_rows - | same_files - $name.rows

    check "$name: thinning keeps real samples and each event's total, also a second time"
    exits 0 tbtool downsample -f --factor 10 "$input" -o thin.jfr
    jfr_rows thin.jfr | cut -d ' ' -f 1-3,5 | sort >kept
    [ "$(wc -l <kept)" -le $(($(wc -l <$name.rows) / 6)) ] || fail "$(wc -l <kept) samples were kept"
    cut -d ' ' -f 1-3,5 $name.rows | sort | prints_nothing comm -23 kept -
    equal "$(weights thin.jfr)" "$(weights_in $name.rows)"
    exits 0 tbtool downsample -f --factor 2 thin.jfr -o thinner.jfr
    equal "$(weights thinner.jfr)" "$(weights_in $name.rows)"

    check "$name: the parts of a thinned file keep its weights"
    exits 0 tbtool split --duration 3s thin.jfr -o thin-$name
    equal "$(jfr_rows thin-$name/*.jfr)" "$(jfr_rows thin.jfr)"
done

check "a size is met"
exits 0 tbtool downsample --max-size 12000 "$flushed" -o fit.jfr
[ "$(size_of fit.jfr)" -le 12000 ] || fail "there are $(size_of fit.jfr) bytes"
equal "$(weights fit.jfr)" "$(weights_in flushed.rows)"

check "other formats cannot become JFR"
exits 2 tbtool convert "$fixtures/text/good-stacks.folded" -o stacks.jfr
absent stacks.jfr
