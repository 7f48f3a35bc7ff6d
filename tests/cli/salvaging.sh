# What the tests of damage and salvage start with, in place of common.sh.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/common.sh"
. "$SOURCE_DIR/tests/cli/damage.sh"

# rows_of INPUT [OPTION]...: the samples that can be read, with the names that the input holds.
rows_of() {
    tbtool convert -q --salvage --no-symbols --to csv -c "$@" 2>/dev/null | tail -n +2
}

# The same, sorted, with only what a sample record holds: time, pid, tid, cpu, weight and address.
bare_rows_of() {
    rows_of "$@" | cut -d, -f1,3-6,8 | LC_ALL=C sort
}

# keeps_at_least COUNT INPUT ORIGINAL: the input has so many samples, and each is the original's.
keeps_at_least() {
    bare_rows_of "$2" >kept.rows
    bare_rows_of "$3" >original.rows
    equal "$(LC_ALL=C comm -23 kept.rows original.rows | head -n 3)" ""
    [ "$(wc -l <kept.rows)" -ge "$1" ] || fail "$2 has $(wc -l <kept.rows) samples, not $1"
}

# says FILE FILTER: jq finds the filter true of the JSON in the file.
says() {
    jq -e "$2" "$1" >/dev/null || fail "$2 is not true of $(head -c 2000 "$1")"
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
    exits 0 tbtool salvage -f "$salvage_input" -o "$salvage_output" --report report.json "$@"
    tbtool verify -q "$salvage_output" || fail "$salvage_output does not verify"
}

absent() {
    for absent_file; do
        [ ! -e "$absent_file" ] || fail "$absent_file exists"
    done
}

# eventually COMMAND...: waits for it to succeed, far longer than it should ever take.
eventually() {
    for _ in $(seq 600); do
        ! "$@" >/dev/null 2>&1 || return 0
        sleep 0.1
    done
    fail "'$*' never succeeded"
}

# holds_at_least COUNT INPUT
holds_at_least() {
    [ "$(samples_in "$2")" -ge "$1" ]
}
