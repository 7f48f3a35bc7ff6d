#!/bin/sh
# Damages copies of a sound recording, and prints which share of its samples each tool still gets:
# the table of doc/salvage.md. A tool that is not on the PATH gets a dash.
# usage: salvage-table.sh PERF.DATA      recorded without -z, on a little-endian machine
set -eu
# shellcheck source=tests/cli/damage.sh
. "$(dirname "$0")/../cli/damage.sh"

original=${1:?usage: salvage-table.sh PERF.DATA}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for directory in /usr/lib/*/libexec /usr/libexec; do
    PATH=$PATH:$directory
done

# Some tools ask for all memory when they meet damage. Leaves the exit code in $code.
bounded() {
    code=0
    # shellcheck disable=SC3045 # dash, bash and busybox all have -v
    (ulimit -c 0 && ulimit -v 4000000 && timeout 30 "$@"; exit $?) >"$scratch/out" 2>&1 || code=$?
}

# Each of these sets $count for a file.
count_perf_report() {
    bounded perf report -i "$1" --stdio -n --no-children -g none --sort pid
    count=$(awk '$1 ~ /%$/ { sum += $2 } END { print sum + 0 }' "$scratch/out")
}

count_perf_script() {
    bounded perf script -i "$1" -G -F tid
    count=$(grep -c '^ *[0-9][0-9]* *$' "$scratch/out") || true
}

count_hotspot() {
    bounded hotspot-perfparser --input "$1" --print-stats
    count=$(awk '$1 == "samples:" { sum = $2 } END { print sum + 0 }' "$scratch/out")
}

count_samply() {
    echo '{"threads": []}' >"$scratch/profile.json"
    bounded samply import "$1" --save-only -o "$scratch/profile.json"
    count=$(jq '[.threads[].samples.length] | add // 0' "$scratch/profile.json") || count=0
}

count_tbtool() {
    bounded tbtool salvage -qf "$1" -o "$scratch/salvaged"
    count=0
    [ "$code" -ne 0 ] || count=$(tbtool verify --json "$scratch/salvaged" | jq .samples)
    rm -f "$scratch/salvaged"
}

# cell PROGRAM COUNTER FILE
cell() {
    if ! command -v "$1" >/dev/null; then
        printf ' - |'
        return
    fi
    "count_$2" "$3"
    case $code in
    0) remark= ;;
    124) remark=', hangs' ;;
    13[2-9]) remark=', crashes' ;;
    *) remark=', error' ;;
    esac
    awk -v count="$count" -v total="$total" -v remark="$remark" 'BEGIN {
        share = count == 0 || count == total ? "%d" : "%.2f"
        printf " " share "%%%s |", int(10000 * count / total) / 100, remark
    }'
}

# A killed perf leaves no size in the header and no features; a killed tbtool, no closing chunks.
killed() {
    case $1 in
    *.tb)
        index=$(number_at "$1" $(($(wc -c <"$1") - 8)) 8)
        chunks=$(number_at "$1" $((index + 24)) 8)
        head -c "$(chunk_offset "$1" $((chunks - 2)))" "$1"
        ;;
    *) zeroed "$1" 48 8 | head -c "$(data_end "$1")" ;;
    esac
}

twenty_holes() {
    cp "$1" "$scratch/holes"
    for hole in $(seq 20); do
        dd if=/dev/zero of="$scratch/holes" bs=4096 count=1 conv=notrunc \
            seek=$(($(wc -c <"$1") * hole / 21 / 4096)) 2>/dev/null
    done
    cat "$scratch/holes"
}

injure() {
    middle=$(($(wc -c <"$2") / 2))
    case $1 in
    none) cat "$2" ;;
    'recorder killed') killed "$2" ;;
    'second half cut off') head -c "$middle" "$2" ;;
    '4 KiB zeroed in the middle') zeroed "$2" "$middle" 4096 ;;
    '4 KiB of noise in the middle') garbled "$2" "$middle" 4096 ;;
    '100 bytes deleted') deleted "$2" "$middle" 100 ;;
    '100 bytes inserted') inserted "$2" "$middle" 100 ;;
    'first 4 KiB zeroed') zeroed "$2" 0 4096 ;;
    '20 holes of 4 KiB') twenty_holes "$2" ;;
    esac
}

tbtool convert -q "$original" -o "$scratch/sound.tb"
total=$(tbtool verify --json "$original" | jq .samples)
echo "$total samples; $(wc -c <"$original") bytes, and $(wc -c <"$scratch/sound.tb") as .tb"
echo
echo '| damage | perf report | perf script | Hotspot | samply | tbtool | tbtool, as .tb |'
echo '|---|---|---|---|---|---|---|'
for damage in none 'recorder killed' 'second half cut off' '4 KiB zeroed in the middle' \
    '4 KiB of noise in the middle' '100 bytes deleted' '100 bytes inserted' \
    'first 4 KiB zeroed' '20 holes of 4 KiB'; do
    injure "$damage" "$original" >"$scratch/damaged.data"
    injure "$damage" "$scratch/sound.tb" >"$scratch/damaged.tb"
    printf '| %s |' "$damage"
    cell perf perf_report "$scratch/damaged.data"
    cell perf perf_script "$scratch/damaged.data"
    cell hotspot-perfparser hotspot "$scratch/damaged.data"
    cell samply samply "$scratch/damaged.data"
    cell tbtool tbtool "$scratch/damaged.data"
    cell tbtool tbtool "$scratch/damaged.tb"
    echo
done
