#!/bin/sh
# Prints each command's time and peak memory on a recording stretched to several lengths.
# usage: scale.sh TBTOOL STRETCH RECORDING TIMES...
# STRETCH_OPTIONS=--no-rounds drops the FINISHED_ROUND records. The files go under TMPDIR, which
# needs room for four times the longest.
set -eu

tbtool=$(realpath "$1")
stretch=$(realpath "$2")
recording=$(realpath "$3")
shift 3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# usage_of ARGUMENT...: prints the wall time and the peak memory.
usage_of() {
    env time -o usage -f '%e %M' "$tbtool" "$@" >/dev/null 2>errors || { cat errors >&2; exit 1; }
    awk '{ printf "%.1f s | %.0f MiB", $1, $2 / 1024 }' usage
}

# measure JOB ARGUMENT...: on long.data, and then on a pipe with its records in pipe mode.
measure() {
    job=$1
    shift
    rm -rf output
    from_file=$(usage_of "$@" long.data)
    [ ! -f output ] || mv output "$job.output"
    rm -rf output
    from_pipe=$("$tbtool" convert -q -j 1 long.data --to perf -c | usage_of "$@")
    [ ! -f output ] || rm output
    echo "| $job | $from_file | $from_pipe |"
}

samples_in() {
    "$tbtool" verify --json "$1" | jq -e 'select(.status == "sound") | .samples'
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
    samples=$(samples_in long.data)
    printf '\n%s times as long: %s bytes, %s samples\n' "$times" "$(wc -c <long.data)" "$samples"
    printf '| job | from a file | peak memory | from a pipe | peak memory |\n|---|---|---|---|---|\n'
    measure verify verify
    measure salvage salvage -o output
    [ "$(samples_in salvage.output)" -eq "$samples" ]
    rm salvage.output
    measure convert convert -o output
    mv convert.output long.tb
    measure downsample downsample --factor 10 -o output
    measure top top
    measure split split --to tb --size 50M -o output
    from_files=$(usage_of merge output/* -o merged.tb)
    from_pipe=$(cat output/* | usage_of merge -f -o merged.tb)
    echo "| merge | $from_files | $from_pipe |"
    [ "$(samples_in merged.tb)" -eq "$samples" ]
    rm merged.tb

    duration=$("$tbtool" info --json long.tb | jq .duration_ns)
    share_read "info" info long.tb
    share_read "a window of 1%" convert long.tb --start "$((duration / 2))ns" --end "$((duration * 51 / 100))ns" -o /dev/null
done
