#!/bin/sh
# Parts in text merge as the runs that they came from.
# shellcheck source=reshaping.sh
. "$SOURCE_DIR/tests/cli/reshaping.sh"

threads() {
    must tbtool top -q --by thread -n 0 --json "$1" |
        jq -c '[.rows[] | [.tid, .samples]] | sort | select(. != [])'
}

runs() {
    must tbtool info --json "$1" | jq '.runs | length'
}

check "the threads of one run stay as many as they were"
tbtool split -q --size 20K --symfs "$symfs" "$chains" --to perf-script -o text
[ "$(find text -type f | wc -l)" -gt 2 ] || fail "there are too few parts"
for output in text.tb text.data text.perf.txt; do
    tbtool merge -q text/* -o $output
    equal "$(threads $output)" "$(threads "$chains")"
    equal "$(runs $output)" 1
done

check "so do those of two runs that were merged before"
tbtool merge -q --no-symbols "$chains" "$recordings/good-pipe.data" -o two.tb
tbtool split -q --size 20K --no-symbols two.tb --to perf-script -o two
tbtool merge -q two/* -o again.tb
equal "$(threads again.tb)" "$(threads two.tb)"
equal "$(runs again.tb)" 2

check "unrelated texts stay apart, though their threads have one id"
for second in 1 2; do
    printf 'app 7/7 %d.000000: 1 cycles:\n\t10 main (/app)\n\n' $second >plain$second.perf.txt
    tbtool convert -q plain$second.perf.txt -o own$second.perf.txt
done
for kind in plain own; do
    tbtool merge -q $kind?.perf.txt -o $kind.tb
    equal "$(threads $kind.tb)" "[[7,1],[7,1]]"
done
