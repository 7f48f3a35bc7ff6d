# What the benchmarks share. They set $tbtool first, and then work in a directory under TMPDIR.
# RUNS sets how often each pair runs.
# shellcheck shell=sh

runs=${RUNS:-5}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# Appends the command's wall time in seconds to a file.
time_into() {
    rm -f output output.*
    sync
    start=$(date +%s.%N)
    eval "$2" >/dev/null 2>errors || { cat errors >&2; exit 1; }
    awk -v start="$start" -v end="$(date +%s.%N)" 'BEGIN { print end - start }' >>"$1"
}

median() {
    sort -g "$1" | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

# race JOB OURS PEER THEIRS
race() {
    rm -f ours theirs
    for _ in $(seq "$runs"); do
        time_into ours "\"\$tbtool\" $2"
        time_into theirs "$4"
    done
    awk -v job="$1" -v peer="$3" -v ours="$(median ours)" -v theirs="$(median theirs)" \
        'BEGIN { printf "| %s | %.3f s | %s | %.3f s | %.2f |\n", job, ours, peer, theirs, theirs / ours }'
}
