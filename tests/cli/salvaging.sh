# What the tests of damage and salvage start with, in place of common.sh.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/common.sh"
. "$SOURCE_DIR/tests/cli/damage.sh"

# rows_of INPUT [OPTION]...: the samples that can be read, with the names that the input holds.
rows_of() {
    csv_rows --salvage --no-symbols "$@" 2>/dev/null
}

# The same, sorted, with only what a sample record holds: time, pid, tid, cpu, weight and address.
bare_rows_of() {
    rows_of "$@" | cut -d, -f1,3-6,8 | LC_ALL=C sort
}

# keeps_at_least COUNT INPUT ORIGINAL: the input has so many samples, and each is the original's.
keeps_at_least() {
    bare_rows_of "$2" >kept.rows
    bare_rows_of "$3" >original.rows
    prints_nothing env LC_ALL=C comm -23 kept.rows original.rows
    [ "$(wc -l <kept.rows)" -ge "$1" ] || fail "$2 has $(wc -l <kept.rows) samples, not $1"
}

# finds_damage INPUT FILTER
finds_damage() {
    exits 1 tbtool verify --json "$1"
    says out ".status == \"damaged\" and ($2)"
}

# salvages INPUT OUTPUT [OPTION]...: with a result that verifies. Leaves err and report.json.
salvages() {
    salvage_input=$1 salvage_output=$2
    shift 2
    rm -f "$salvage_output" report.json
    exits 0 tbtool salvage -f "$salvage_input" -o "$salvage_output" --report report.json "$@"
    says report.json ".output.size == $(size_of "$salvage_output")"
    tbtool verify -q "$salvage_output" || fail "$salvage_output does not verify"
}

# holds_at_least COUNT INPUT: only a question, since the input may not have been written yet.
holds_at_least() {
    [ "$(tbtool verify --json "$2" | jq .samples)" -ge "$1" ]
}

# records_of FILE: the checksum of a perf.data's records.
records_of() {
    output_of data_section "$1" | cksum
}
