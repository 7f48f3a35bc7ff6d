#!/bin/sh
# Prints each command's time and peak memory on a recording stretched to several lengths.
# usage: scale.sh TBTOOL STRETCH RECORDING TIMES...
# STRETCH_OPTIONS=--no-rounds drops the FINISHED_ROUND records. The files go under TMPDIR, which
# needs room for three times the longest.
set -eu

tbtool=$(realpath "$1")
stretch=$(realpath "$2")
recording=$(realpath "$3")
shift 3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# measure JOB ARGUMENT...
measure() {
    job=$1
    shift
    env time -o usage -f '%e %U %S %M' "$tbtool" "$@" >/dev/null 2>errors || { cat errors >&2; exit 1; }
    awk -v job="$job" '{ printf "| %s | %.1f s | %.1f s | %.0f MiB |\n", job, $1, $2 + $3, $4 / 1024 }' usage
}

# share_read JOB ARGUMENT...: how much of long.tb the command reads.
share_read() {
    job=$1
    shift
    strace -o calls -e trace=read,pread64 -P "$PWD/long.tb" "$tbtool" "$@" >/dev/null 2>&1
    awk -v job="$job" -v size="$(wc -c <long.tb)" '/^p?read/ { read += $NF }
        END { printf "%s reads %.2f%% of the .tb\n", job, 100 * read / size }' calls
}

for times; do
    # shellcheck disable=SC2086
    "$stretch" "$recording" "$times" ${STRETCH_OPTIONS-} >long.data
    printf '\n%s times as long: %s bytes\n| job | wall time | CPU time | peak memory |\n|---|---|---|---|\n' "$times" "$(wc -c <long.data)"
    measure "verify" verify long.data
    measure "salvage" salvage long.data -o /dev/null
    measure "convert to .tb" convert -f long.data -o long.tb
    measure "downsample" downsample --factor 10 long.data -o /dev/null
    measure "top" top long.data
    rm long.data
    "$tbtool" convert -q long.tb --to perf -c | measure "convert to .tb, from a pipe" convert -o /dev/null
    measure "split of the .tb" split --size 50M long.tb -o parts
    measure "merge of its parts" merge parts/* -o /dev/null
    rm -r parts

    duration=$("$tbtool" info --json long.tb | jq .duration_ns)
    share_read "info" info long.tb
    share_read "a window of 1%" convert long.tb --start "$((duration / 2))ns" --end "$((duration * 51 / 100))ns" -o /dev/null
done
