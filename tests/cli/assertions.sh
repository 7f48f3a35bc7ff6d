# How a test passes, fails or skips. common.sh includes this, and helpers.sh tests it.
#
# A command that has failed usually prints nothing, so no assertion here takes nothing for an answer,
# except the two that ask for it: is_empty and prints_nothing.
# shellcheck shell=sh disable=SC2154

# In a pipeline or in $(...), `exit` ends only a subshell, and the status is lost. So the failure is
# also noted in a file, which stops the test at its next check or at its end.
fail() {
    echo "FAILED: $*" | tee -a "$test_home/failures" >&2
    exit 1
}

end_test() {
    final_code=$?
    for complaint in "$test_home/failures" "$test_home"/race.*; do
        [ -e "$complaint" ] || continue
        cat "$complaint" >&2
        final_code=1
    done
    rm -rf "$test_home"
    exit "$final_code"
}

skip() {
    echo "skipped: $*"
    exit 77
}

# Names the behaviour that the next lines check.
check() {
    [ ! -e "$test_home/failures" ] || exit 1
    echo "check: $*"
}

# exits CODE COMMAND...: leaves what the command printed in the files out and err.
exits() {
    wanted_code=$1
    shift
    [ -n "${1-}" ] || fail "there is no command to run"
    code=0
    "$@" >out 2>err || code=$?
    [ "$code" -eq "$wanted_code" ] || fail "'$*' exited with $code, not $wanted_code: $(cat err)"
}

# must COMMAND...: for a command whose status the shell would drop, as in a pipeline.
must() {
    "$@" || fail "'$*' exited with $?"
}

# output_of COMMAND...: the command must succeed and print something. That is passed on only when
# the command has ended, so a reader such as `head` cannot make it fail.
output_of() (
    held=$(mktemp "$test_home/output.XXXXXX")
    must "$@" >"$held"
    [ -s "$held" ] || fail "'$*' printed nothing"
    exec <"$held"
    rm "$held"
    cat
)

# prints_nothing COMMAND...: and succeeds.
prints_nothing() {
    printed=$(must "$@") || exit 1
    [ -z "$printed" ] || fail "'$*' printed $(echo "$printed" | head -n 20)"
}

# is_empty FILE...
is_empty() {
    [ $# -gt 0 ] || fail "no file is named"
    for empty_file; do
        [ -f "$empty_file" ] || fail "$empty_file is missing"
        [ ! -s "$empty_file" ] || fail "$empty_file has $(head -c 2000 "$empty_file")"
    done
}

# absent FILE...
absent() {
    [ $# -gt 0 ] || fail "no file is named"
    for absent_file; do
        if [ -e "$absent_file" ] || [ -L "$absent_file" ]; then fail "$absent_file exists"; fi
    done
}

# equal ONE OTHER: "null" is how jq says that it found nothing.
equal() {
    [ $# -eq 2 ] || fail "there are $# values to compare: $*"
    [ "$1" = "$2" ] || fail "'$1' is not '$2'"
    case $1 in
    null) fail "both values are null" ;;
    *[![:space:]]*) ;;
    *) fail "both values are empty" ;;
    esac
}

# contains FILE TEXT
contains() {
    [ -n "$2" ] || fail "there is no text to look for in $1"
    grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(head -c 2000 "$1")"
}

# lacks FILE TEXT: the file holds something, but not that.
lacks() {
    if [ ! -f "$1" ] || [ ! -s "$1" ]; then fail "$1 is empty or missing"; fi
    ! grep -qF -- "$2" "$1" || fail "$1 has '$2'"
}

# same_files ONE OTHER: and they are not empty. One of them may be "-", for standard input.
same_files() {
    [ "$1" != "$2" ] || fail "$1 is compared with itself"
    cmp "$1" "$2" || fail "$1 and $2 differ"
    [ -s "$1" ] || [ -s "$2" ] || fail "$1 and $2 are both empty"
}

# says FILE FILTER: the file holds JSON, and of each value in it the filter gives true, and only that.
says() {
    jq -es "length > 0 and all(.[]; [$2] | unique == [true])" "$1" >/dev/null ||
        fail "$2 is not true of $(head -c 2000 "$1")"
}

# eventually COMMAND...: waits for it to succeed, far longer than it should ever take.
eventually() {
    for _ in $(seq 600); do
        ! "$@" >/dev/null 2>&1 || return 0
        [ ! -e "$test_home/failures" ] || exit 1
        sleep 0.1
    done
    fail "'$*' never succeeded"
}
