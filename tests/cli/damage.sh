# Ways to damage a file. Each takes FILE OFFSET LENGTH, and prints the damaged copy.
# shellcheck shell=sh

# noise LENGTH: the same bytes every time.
noise() {
    LC_ALL=C awk -v left="$1" 'BEGIN {
        for (state = 1; left > 0; left--) {
            state = state * 16807 % 2147483647
            printf "%c", 1 + state % 255
        }
    }'
}

# bytes_from FILE OFFSET
bytes_from() {
    tail -c "+$(($2 + 1))" "$1"
}

zeroed() {
    head -c "$2" "$1"
    head -c "$3" /dev/zero
    bytes_from "$1" $(($2 + $3))
}

garbled() {
    head -c "$2" "$1"
    noise "$3"
    bytes_from "$1" $(($2 + $3))
}

deleted() {
    head -c "$2" "$1"
    bytes_from "$1" $(($2 + $3))
}

inserted() {
    head -c "$2" "$1"
    noise "$3"
    bytes_from "$1" "$2"
}

# number_at FILE OFFSET SIZE: a little-endian one.
number_at() {
    od -An -v -tu1 -j "$2" -N "$3" "$1" |
        awk '{ for (i = NF; i > 0; i--) value = value * 256 + $i; printf "%.0f\n", value }'
}

# Where the records of a little-endian perf.data end.
data_end() {
    echo $(($(number_at "$1" 40 8) + $(number_at "$1" 48 8)))
}

# The records of a little-endian perf.data.
data_section() {
    head -c "$(data_end "$1")" "$1" | tail -c "$(number_at "$1" 48 8)"
}

# chunk_offset FILE INDEX: where that chunk of a sound .tb starts.
chunk_offset() (
    offset=0
    for _ in $(seq "$2"); do
        offset=$((offset + 92 + $(number_at "$1" $((offset + 12)) 4)))
    done
    echo "$offset"
)
