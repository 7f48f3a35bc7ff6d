#!/bin/sh
# Times tbtool against jq on JSON traces, and weighs their .tb against zstd.
# usage: traces.sh TBTOOL [TRACE]...      Without a trace, it records one with uftrace.
set -eu

tbtool=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
shift
for trace; do
    shift
    set -- "$@" "$(realpath "$trace")"
done
# shellcheck source=../bench/race.sh
. "$here/race.sh"

if [ $# -eq 0 ]; then
    cc -O1 -pg -pthread -o calls "$here/calls.c"
    uftrace record --no-event -d calls.data ./calls >/dev/null
    uftrace dump --chrome --no-pager -d calls.data >calls.json
    set -- "$PWD/calls.json"
fi

printf '\n| job | tbtool | peer | its time | times faster |\n|---|---|---|---|---|\n'
for trace; do
    name=$(basename "$trace")
    ln -sf "$trace" input.json
    race "verify $name" "verify input.json" "jq empty" "jq empty input.json"
    race "downsample --factor 10 $name" "downsample --factor 10 input.json -o output.json" "jq empty" "jq empty input.json"
    race "convert $name to .tb" "convert input.json -o output.tb" "zstd -3 -T1" "zstd -3 -T1 <input.json >output"
done

printf '\n| trace | bytes | as .tb | of zstd -3 |\n|---|---|---|---|\n'
for trace; do
    "$tbtool" convert -qf "$trace" -o trace.tb
    awk -v name="$(basename "$trace")" -v size="$(wc -c <"$trace")" -v tb="$(wc -c <trace.tb)" \
        -v zstd="$(zstd -3 -T1 <"$trace" | wc -c)" \
        'BEGIN { printf "| %s | %.0f | %.0f | %.2f |\n", name, size, tb, tb / zstd }'
done
