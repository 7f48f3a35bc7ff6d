# For the tests that hold the manual and the completion to what --help shows.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/common.sh"

commands() {
    must tbtool --help |
        awk '/^Commands/ { inside = 1; next } !NF { inside = 0 } inside { print $1 }'
}

# A format that can be written ends in *.
formats() {
    must tbtool --help | awk '/^Formats/ { inside = 1; next } !NF { inside = 0 }
        inside { for (i = 1; i <= NF; i++) print $i }'
}

# options_of COMMAND: short and long.
options_of() {
    must tbtool "$1" --help | awk '/^ +-/ { for (i = 1; $i ~ /^-./; i++) print $i }' | tr -d ,
}

commands | grep -qx salvage || fail "--help shows no commands"
formats | grep -qx 'tb\*' || fail "--help shows no formats"
options_of salvage | grep -qx -- --strict || fail "--help shows no options"
