#!/bin/sh
# For each command and shape of input, prints how many times as much CPU time ten times the size
# takes, and the peak memory at that size.
# usage: growth.sh TBTOOL SHAPES COST [SHAPE:COUNT...]
# JOBS may list some of the jobs, and DETAILS=1 adds the CPU time at the larger size.
set -eu

tbtool=$(realpath "$1")
shapes=$(realpath "$2")
cost=$(realpath "$3")
shift 3
[ $# -gt 0 ] || set -- parts:100 runs:100 mappings:9000 remappings:9000 events:5000 threads:4000 forks:2000
: "${JOBS:=verify info top timeline diff salvage tb pprof firefox redact downsample split merge}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# make_inputs SHAPE COUNT DIRECTORY: two runs of the shape, or that many files.
make_inputs() {
    case $1 in
    parts) "$shapes" samples $(($2 * 20)) | "$tbtool" convert -q -o "$3.data"
        "$tbtool" split -q --duration 200us --to tb "$3.data" -o "$3" ;;
    runs) mkdir "$3"
        for seed in $(seq "$2"); do "$shapes" samples 20 "$seed" >"$3/$seed.data"; done ;;
    *) mkdir "$3"
        for seed in 1 2; do "$shapes" "$1" "$2" "$seed" >"$3/$seed.data"; done ;;
    esac
}

# measure JOB SHAPE DIRECTORY: leaves the costs of the median run in DIRECTORY.cost.
measure() {
    job=$1 directory=$3 input=$3/1.data files=$3/1.data
    case $2 in parts | runs) input=$3 files="$3/*" ;; esac
    # shellcheck disable=SC2086
    case $job in
    verify) set -- verify $files ;;
    info | top | timeline) set -- "$job" "$input" ;;
    diff) set -- diff "$input" "$input" ;;
    salvage) set -- salvage -q $files ;;
    tb | pprof | firefox) set -- convert "$input" --to "$job" -o output ;;
    redact) set -- redact "$input" --to tb -o output ;;
    downsample) set -- downsample --factor 25 "$input" -o output ;;
    split) set -- split --size 8M "$input" --to perf -o output ;;
    merge) set -- merge "$directory"/* --to perf -o output ;;
    esac
    for _ in 1 2 3; do
        "$cost" cost "$tbtool" "$@" >/dev/null 2>errors || { cat errors >&2; exit 1; }
        cat cost
        rm -rf output
        # ext4 is slow to make a file while many have just been deleted, so these are kept.
        find "$directory" -name '*.salvaged.*' -exec mv -t "$(mktemp -d -p .)" {} +
    done >costs
    sort -n costs | sed -n 2p >"$directory.cost"
}

for shape; do
    make_inputs "${shape%:*}" "${shape#*:}" "${shape%:*}.1"
    make_inputs "${shape%:*}" $((${shape#*:} * 10)) "${shape%:*}.10"
done
printf '| job |'
for shape; do printf ' %s %s |' $((${shape#*:} * 10)) "${shape%:*}"; done
printf '\n|---|'
for shape; do printf -- '---|'; done
for row in $JOBS; do
    printf '\n| %s |' "$row"
    for shape; do
        shape=${shape%:*}
        measure "$row" "$shape" "$shape.1"
        measure "$row" "$shape" "$shape.10"
        cat "$shape.1.cost" "$shape.10.cost" | awk -v details="${DETAILS-}" 'NR == 1 { small = $1 }
            NR == 2 { printf " %.1f, %.0f%s |", $1 / small, $2 / 1024, details ? ", " int($1 / 1000) " ms" : "" }'
    done
done
echo
