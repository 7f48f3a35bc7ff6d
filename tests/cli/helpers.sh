#!/bin/sh
# The assertions fail where they should, above all on the empty output of a failed command.
# shellcheck disable=SC2016
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

# ends_as CODE: each line of standard input, as a test of its own, ends with that code. There, tbtool
# is a function that prints $printed, and returns $returned.
ends_as() {
    while read -r line; do
        code=0
        sh -c '. "$SOURCE_DIR/tests/cli/salvaging.sh"
            tbtool() { printf "${printed-}"; return "${returned-0}"; }
            : >empty; echo word >text; echo word >copy; echo "{\"a\": 1}" >json
            '"$line" </dev/null >log 2>&1 || code=$?
        [ "$code" -eq "$1" ] || fail "'$line' ended with $code: $(cat log)"
        [ "$1" -ne 1 ] || contains log FAILED
    done
}

check "what is true passes"
ends_as 0 <<'END'
equal a a; contains text or; lacks text other; same_files text copy; same_files - text <copy
says json '.a == 1'; is_empty empty; absent missing; prints_nothing true; exits 1 false
equal "$(output_of echo a)" a; must true; eventually true; output_of seq 100000 | head -n 1
printed='title\nrow\n'; equal "$(rows_of input)" row
printed='{"samples": 7}' returned=1; equal "$(samples_in input)" 7
END

check "what is false fails"
ends_as 1 <<'END'
equal a b
contains text other
lacks text word
same_files text json
says json '.a == 2'
says json '.a == 2, .a == 1'
echo '{"a": 2}' >>json; says json '.a == 2'
is_empty empty text
absent missing text
ln -s missing link; absent link
prints_nothing echo a
exits 0 false
END

check "nothing is no answer"
ends_as 1 <<'END'
equal "$(false)" "$(false)"
equal " " " "
equal "$(jq .b json)" "$(jq .c json)"
contains text ""
lacks empty word
lacks missing word
: >copy; same_files empty copy
true | same_files empty -
same_files text text
says empty true
says json empty
says json .a
is_empty missing
absent
exits 0
prints_nothing false
output_of true
rows_of input
printed='title\n'; rows_of input
samples_in input
printed='{}'; samples_in input
keeps_at_least 0 input original
records_of empty
salvages input output
END

check "a failure in a pipeline or a substitution fails the test"
ends_as 1 <<'END'
must false | cat
: "$(fail here)"
output_of sh -c 'echo a; false' | cat
printed='title\nrow\n' returned=4; rows_of input | cat
must false | cat; skip afterwards
echo 'FAILED: a race' >"${TSAN_OPTIONS##*log_path=}.1"
END

check "a skip stays a skip"
echo 'skip for a reason' | ends_as 77

check "no name of a shared helper is defined twice"
cd "$SOURCE_DIR/tests"
definitions() {
    sed -n 's/^ *\([a-z_]*\)() [{(]$/\1/p' "$@" | sort
}
sed -n 's|^\. "$SOURCE_DIR/tests/\(.*\)"$|\1|p' cli/*.sh | sort -u >"$scratch/shared-files"
# shellcheck disable=SC2046
definitions $(cat "$scratch/shared-files") >"$scratch/shared"
contains "$scratch/shared" rows_of
definitions cli/*.sh viewers/*.sh | uniq -d | prints_nothing comm -12 - "$scratch/shared"
