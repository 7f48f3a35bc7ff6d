# What the tests of downsample, split and merge share.
# shellcheck shell=sh disable=SC2034
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

recordings=$fixtures/perf
chains=$recordings/good-callchains.data
symfs=$recordings/symfs

# totals INPUT: each event that counted anything, with its weight.
totals() {
    tbtool info --json "$@" | jq -c '[.events[] | select(.weight > 0) | [.name, .weight]] | sort'
}

# rows INPUT...: the samples of all, with their names, in an order that can be compared.
rows() {
    for rows_input; do
        tbtool convert -q --symfs "$symfs" --to csv -c "$rows_input" | tail -n +2
    done | sort
}

# perf_totals FILE: the event counts that perf itself finds.
perf_totals() {
    perf report -f -i "$1" --stdio -g none 2>/dev/null | sed -n 's/^# Event count (approx.): //p'
}

# perf_stacks FILE...: each sample on one line, as perf itself names it.
perf_stacks() {
    for stacks_input; do
        perf script -f -i "$stacks_input" --symfs "$symfs" -F comm,tid,time,period,ip,sym,dso --ns
    done | awk 'BEGIN { RS = "" } { $1 = $1; print }' | sort
}

# eventually COMMAND...: waits for up to a minute until it succeeds.
eventually() {
    tries=0
    until "$@" 2>/dev/null; do
        tries=$((tries + 1))
        [ "$tries" -lt 600 ] || fail "'$*' never came true"
        sleep 0.1
    done
}
