#!/bin/sh
# Fresh recordings are damaged at random, and perf must read to the end whatever salvage makes of
# them. $SWEEP says how many. $OTHER_PERF may name a second perf, which records and reads too.
# Failed cases are copied to the directory $SWEEP_FAILURES, if that is set.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
needs_recording
${CC:-cc} -O1 -fno-omit-frame-pointer -pthread -o workload "$fixtures/workload.c" ||
    skip "the workload cannot be compiled"
seed=${TEST_SEED:-1}
echo "TEST_SEED=$seed"

# count_of INPUT: its samples, or 0 if it is unusable.
count_of() {
    tbtool verify --json "$1" 2>/dev/null |
        sed -n 's/^[^[]* "samples": \([0-9]*\).*/\1/p' | grep . || echo 0
}

# header_size RECORDING: all before the data of a file, or the attrs of a stream.
header_size() (
    [ "$(number_at "$1" 8 8)" -eq 16 ] || { number_at "$1" 40 8 && exit; }
    size=16
    while [ "$(number_at "$1" $size 4)" -eq 64 ]; do
        size=$((size + $(number_at "$1" $((size + 6)) 2)))
    done
    echo $size
)

# enlist RECORDING: notes its samples, its header's size, and the samples left without the header.
enlist() {
    exits 0 tbtool verify "$1"
    [ "$(count_of "$1")" -gt 0 ] || fail "$1 has no sample"
    zeroed "$1" 0 "$(header_size "$1")" >headless.data
    echo "$1 $(count_of "$1") $(header_size "$1") $(count_of headless.data)" >>originals
}

made=0
for perf in perf ${OTHER_PERF-}; do
    for options in '-e task-clock -F 4000' '-g -e task-clock -c 250000' \
        '-g -e task-clock,minor-faults,major-faults -F 4000' \
        '-e {task-clock,minor-faults}:S -c 200000'; do
        made=$((made + 1))
        # shellcheck disable=SC2086
        "$perf" record -q -N $options -o file$made.data ./workload 300 >/dev/null
        # shellcheck disable=SC2086
        "$perf" record -q -N $options -o - sh -c 'exec ./workload 300 >/dev/null' >pipe$made.data
        enlist file$made.data
        enlist pipe$made.data
    done
done

offends() {
    echo "case $number, $original, $(cat injury): $*" | tee -a offences
    [ -z "${SWEEP_FAILURES-}" ] || cp case.data "$SWEEP_FAILURES/$number.data"
}

# reads_to_end PERF: a group's sample gives a line for each counter that has gained.
reads_to_end() {
    input=salvaged.data
    case $("$1" --version) in
    'perf version '[1-5].* | 'perf version 6.'[0-4].*)
        input=compatible.data
        # Inherited counters that damage has put out of order are refused, until they are sorted.
        tbtool salvage -qf --compat --no-symbols case.data -o $input 2>err ||
            tbtool merge -qf --compat --no-symbols salvaged.data -o $input
        ;;
    esac
    # The host's symbols are kept out: they are slow to load, and perf 7.2 crashes where it finds a
    # debug file by its build id but no binary at the path.
    if ! timeout 60 "$1" script -i $input --kallsyms /dev/null --symfs nowhere -G -F tid,period \
        >lines 2>err </dev/null; then
        offends "$1 gives up: $(head -c 300 err)"
    elif [ "$(wc -l <lines)" -lt "$kept" ]; then
        offends "$1 shows $(wc -l <lines) of $kept samples: $(head -c 300 err)"
    elif awk '$2 + 0 > 2^56 { found = 1 } END { exit !found }' lines; then
        offends "$1 shows an absurd period"
    fi
}

# judge_case: leaves the number of samples that came back in $kept.
judge_case() {
    kept=0 code=0
    rm -f salvaged.data compatible.data
    tbtool salvage -qf --no-symbols case.data -o salvaged.data 2>err || code=$?
    case $code in
    0) ;;
    3) echo unusable >>outcomes && return ;;
    *) offends "salvage exits with $code: $(cat err)" && return ;;
    esac
    tbtool verify salvaged.data >out || { offends "the output is not sound: $(cat out)" && return; }
    echo salvaged >>outcomes
    kept=$(count_of salvaged.data)
    [ "$kept" -le "$samples" ] || offends "$kept samples of $samples"
    for perf in perf ${OTHER_PERF-}; do
        reads_to_end "$perf"
    done
}

check "what is salvaged opens in perf, and has no more samples than were recorded"
check "a flipped bit in the header costs no more than a zeroed header"
: >offences
mkdir nowhere
recordings=$(wc -l <originals)
for number in $(seq "${SWEEP:-40}"); do
    read -r original samples size headless <<END
$(sed -n "$((number % recordings + 1))p" originals)
END
    # Every fifth case is a bit of the header.
    limit=$((number % 5 == 0 ? size : 0))
    "$BUILD_DIR/tests/fuzz/mangle" "$original" "$seed.$number" $limit >case.data 2>injury
    judge_case
    [ $limit -eq 0 ] || [ "$kept" -ge "$headless" ] ||
        offends "$kept samples, but $headless with a zeroed header"
done
sort outcomes | uniq -c
contains outcomes salvaged
[ ! -s offences ] || fail "$(wc -l <offences) offences"
