# Completion in bash offers what --help shows, and only what tbtool takes.
# shellcheck shell=sh source=usage.sh
. "$SOURCE_DIR/tests/cli/usage.sh"
command -v bash >/dev/null || skip "bash is not installed"

# offers WORD...: for the last of the words after tbtool.
offers() {
    bash -c '. "$0"; COMP_WORDS=(tbtool "$@") COMP_CWORD=$#; _tbtool tbtool
        printf "%s\n" "${COMPREPLY[@]}"' "$SOURCE_DIR/doc/completion/tbtool" "$@"
}

check "every command, and each one's options"
equal "$(offers '')" "$(commands)"
equal "$(offers sal)" salvage
for command in $(commands); do
    equal "$(offers "$command" --)" "$(options_of "$command" | grep '^--')"
done

check "the formats that can be read or written"
equal "$(offers verify --from tb | xargs)" "tb tb6"
equal "$(offers convert --to '')" "$(formats | sed -n 's/\*$//p')"
equal "$(offers convert --to = sv)" svg

check "files are left to bash"
prints_nothing offers verify ''

check "each value that is offered is taken"
while read -r command option rest; do
    values=$(offers "$command" "$option" '')
    [ -n "$values" ] || fail "nothing is offered for $command $option"
    for value in $values; do
        input=$fixtures/perf/good-two-events.data
        [ "$value" != jmc ] || input=$fixtures/jfr/good-flushed.jfr
        # shellcheck disable=SC2086
        exits 0 tbtool "$command" "$option" "$value" $rest "$input"
        [ -s out ] || contains err wrote
    done
done <<END
top --by --no-symbols
split --by --no-symbols -f -o parts
downsample --for --no-symbols -f -o thin
convert --codec --no-symbols -f -o run.tb
convert --values --no-symbols -f -o run.folded
END
