# The manual knows all that the tool and the library have.
# shellcheck shell=sh source=usage.sh
. "$SOURCE_DIR/tests/cli/usage.sh"
doc=$SOURCE_DIR/doc

# section PAGE HEADING: its text, with roff's minus signs as typed.
section() {
    awk -v heading="$2" '/^\.SH/ { inside = index($0, heading) } inside' "$doc/$1" |
        sed 's/\\-/-/g; s/\\f[BIRP]//g'
}

# knows FILE: every word on standard input is a word of it.
knows() {
    tr -cs 'A-Za-z0-9_-' '\n' <"$1" | sort -u >known
    sort -u >wanted
    [ -s wanted ] || fail "nothing to look for in $1"
    prints_nothing comm -13 known wanted
}

check "tbtool.1 has each command, format and option"
section tbtool.1 COMMANDS >commands.txt
commands | knows commands.txt
section tbtool.1 FORMATS >formats.txt
formats | tr -d '*' | knows formats.txt
{ cat commands.txt && section tbtool.1 OPTIONS; } | sed -n '/^\.TP/{n;p;}' >entries.txt
for command in $(commands); do options_of "$command"; done >options.txt
knows entries.txt <options.txt

check "the table of formats has each, and knows which are written"
awk -F ' *[|] *' '/^## / { exit } $2 ~ /`/ {
    for (count = split($2, names, "`"); count > 1; count -= 2)
        if (names[count - 1] !~ /^[.]/) print names[count - 1] ($5 == "no" ? "" : "*")
}' "$doc/formats.md" | sort >tabled
formats | sort | same_files - tabled

check "tbtool.1 has no option that the tool lacks"
grep -o -- '--[a-z-]*' entries.txt | knows options.txt

check "it has each key of the JSON"
killed=$fixtures/perf/bad-killed.data
events=$fixtures/perf/good-two-events.data
{
    tbtool verify --json "$killed" || true
    tbtool info --json "$events"
    tbtool diff --json "$events" "$events"
    for grouping in address thread cpu; do tbtool top --json --by $grouping "$events"; done
    tbtool downsample --factor 2 --unwind "$fixtures/perf/good-dwarf.data" -o thin.tb --report -
    tbtool split --by event "$events" -o parts --report -
    tbtool merge "$events" thin.tb -o both.tb --report -
} >all.json 2>err
equal "$(jq -s length all.json)" 9
section tbtool.1 REPORT >report.txt
jq -r '.. | objects | keys[]' all.json | knows report.txt

check "libtbtrace.3 has each function"
sed -n 's/^ *\(tbt_.*\);$/\1/p' "$SOURCE_DIR/libtrace/tbtrace.map" | knows "$doc/libtbtrace.3"
echo TBT_CHECK_STATUS | knows "$doc/libtbtrace.3"

check "the README names each page"
for page in "$doc"/*.md; do
    contains "$SOURCE_DIR/README.md" "(doc/${page##*/})"
done

check "each link leads to a file"
for page in "$SOURCE_DIR/README.md" "$doc"/*.md; do
    grep -o ']([^):#][^):]*)' "$page" | sed 's/^](//; s/[#)].*//' | while read -r target; do
        [ -e "${page%/*}/$target" ] || fail "${page##*/} links to $target"
    done
done

check "and to a heading that is there"
for page in "$SOURCE_DIR/README.md" "$doc"/*.md; do
    grep -o ']([^):]*#[^)]*)' "$page" | sed 's/^](//; s/)$//' | while read -r link; do
        target=${link%#*}
        sed -n 's/^##* //p' "${page%/*}/${target:-${page##*/}}" | tr 'A-Z ' 'a-z-' |
            tr -cd 'a-z0-9_\n-' | grep -qxF "${link#*#}" || fail "${page##*/} links to $link"
    done
done

if command -v groff >/dev/null; then
    check "groff has no complaint"
    exits 0 groff -t -man -ww -z -Tutf8 "$doc/tbtool.1" "$doc/libtbtrace.3"
    is_empty err
fi
