# What the tests of downsample, split and merge share.
# shellcheck shell=sh disable=SC2034
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

recordings=$fixtures/perf
chains=$recordings/good-callchains.data
symfs=$recordings/symfs

# totals INPUT: each event that counted anything, with its weight.
totals() {
    output_of tbtool info --json "$@" |
        output_of jq -c '[.events[] | select(.weight > 0) | [.name, .weight]] | sort | select(. != [])'
}

# rows INPUT...: the samples of all, with their names, in an order that can be compared.
rows() {
    for rows_input; do
        output_of tbtool convert -q --symfs "$symfs" --to csv -c "$rows_input" | tail -n +2
    done | output_of sort
}

# perf_totals FILE: the event counts that perf itself finds.
perf_totals() {
    must perf report -f -i "$1" --stdio -g none 2>/dev/null |
        output_of sed -n 's/^# Event count (approx.): //p'
}

# perf_stacks FILE...: each sample on one line, as perf itself names it.
perf_stacks() {
    for stacks_input; do
        must perf script -f -i "$stacks_input" --symfs "$symfs" -F comm,tid,time,period,ip,sym,dso --ns
    done | awk 'BEGIN { RS = "" } { $1 = $1; print }' | output_of sort
}
