#!/bin/sh
# The input decides between counts and weights, and every stage keeps the total in that unit.
# shellcheck source=reshaping.sh
. "$SOURCE_DIR/tests/cli/reshaping.sh"

# total FORMAT FILE...
total() {
    format=$1
    shift
    case $format in
    folded) cat "$@" ;;
    speedscope) jq '.profiles[].weights[]' "$@" ;;
    firefox) jq '.threads[].samples |
        (if .weightType == "tracing-ms" then 1e6 else 1 end) * .weight[] | round' "$@" ;;
    esac | awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# written FORMAT COMMAND...: the total of what the command writes.
written() {
    written_as=$1
    shift
    must tbtool "$@" -q --no-symbols --to "$written_as" -c >written
    total "$written_as" written
}

# text PID SECOND PERIOD: 20,000 samples in two seconds, which is more than one batch.
text() {
    awk -v pid="$1" -v second="$2" -v period="$3" 'BEGIN { for (i = 0; i < 20000; i++)
        printf "app %d/%d %.6f: %d cpu-clock:\n\t%x f%d (/app)\n\n", pid, pid, second + i / 1e4,
            period, 16 + i % 7, i % 7 }'
}

text 7 10 400 >even.perf.txt
(cat even.perf.txt && text 8 12 700) >uneven.perf.txt
tbtool convert -q uneven.perf.txt -o uneven.tb

check "thinned stacks keep their counts"
printf 'main;read 900\nmain;write 300\n' >in.folded
must tbtool downsample -q --factor 30 in.folded -c | same_files in.folded -
tbtool downsample -q --factor 30 in.folded -o in.tb
must tbtool convert -q in.tb --to folded -c | same_files in.folded -

for format in folded speedscope firefox; do
    check "$format: even samples are counted, also after thinning"
    equal "$(written $format convert even.perf.txt)" 20000
    equal "$(written $format downsample --factor 7 <even.perf.txt)" 20000
    tbtool downsample -qf --factor 7 even.perf.txt -o thin.tb
    equal "$(written $format downsample --factor 3 thin.tb)" 20000
    for input in "$chains" "$recordings/good-fixed-period.data"; do
        tbtool downsample -qf --factor 7 "$input" -o thin.data
        equal "$(written $format convert thin.data)" "$(samples_in "$input")"
    done

    check "$format: a selection and the parts of uneven samples have weights"
    equal "$(written $format convert uneven.tb)" 22000000
    equal "$(written $format convert uneven.perf.txt --pid 7)" 8000000
    equal "$(written $format convert uneven.tb --end 1s)" 4000000
    tbtool split -q --by process uneven.tb --to $format -o $format
    equal "$(total $format $format/*)" 22000000
    tbtool split -q --duration 500ms --to $format -o t$format <uneven.perf.txt
    equal "$(total $format t$format/*)" 22000000

    check "$format: counts that are asked for include the samples that thinning took"
    equal "$(written $format downsample --factor 7 --values samples uneven.tb)" 40000
done

check "a flame graph states the samples that were recorded"
tbtool downsample -q --factor 7 even.perf.txt -o thin.svg
contains thin.svg "all (20,000 samples"
