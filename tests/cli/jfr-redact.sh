#!/bin/sh
# Redacted flight recordings, which are written from columns alone.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=jfr.sh
. "$SOURCE_DIR/tests/cli/jfr.sh"

# tops INPUT: for each event.
tops() {
    for event in $(weights "$1" | cut -d : -f 1); do
        output_of tbtool top --json -n 0 --event "$event" "$1" | jq -c '[.unit, .weight, (.rows | sort)]'
    done
}

lines() {
    output_of tbtool convert -q --to csv --columns line -c "$1" | awk -F , '{ print $NF }' | sort | uniq -c
}

for name in flushed closed; do
    input=$fixtures/jfr/good-$name.jfr
    check "$name: every sample stays, and no other event"
    exits 0 tbtool redact "$input" -o $name.jfr
    exits 0 tbtool verify $name.jfr
    jfr_rows $name.jfr | same_files - $name.rows
    equal "$(tops $name.jfr)" "$(tops "$input")"
    equal "$(lines $name.jfr)" "$(lines "$input")"
    contains "$input" note-8
    equal "$(grep -ac note-8 $name.jfr)" 0

    check "$name: likewise through .tb"
    exits 0 tbtool redact "$input" -o $name.tb
    exits 0 tbtool convert -f $name.tb -o back.jfr
    jfr_rows back.jfr | same_files - $name.rows

    check "$name: parts have each sample once"
    exits 0 tbtool split --to jfr --size 4000 $name.tb -o parts-$name
    set -- parts-$name/*.jfr
    [ $# -ge 2 ] || fail "there is only one part"
    for part; do [ "$(size_of "$part")" -le 4000 ] || fail "$part is too large"; done
    jfr_rows "$@" | same_files - $name.rows

    check "$name: totals stay exact when it is thinned, after or before"
    exits 0 tbtool downsample -f --factor 10 $name.tb -o thin.jfr
    [ "$(samples_in thin.jfr)" -le $(($(wc -l <$name.rows) / 6)) ] || fail "too many samples were kept"
    equal "$(weights thin.jfr)" "$(weights_in $name.rows)"
    exits 0 tbtool redact -f thin.jfr -o again.jfr
    equal "$(jfr_rows again.jfr)" "$(jfr_rows thin.jfr)"
done

check "it merges with a redacted recording, and with a whole one"
for other in closed.tb "$closed"; do
    exits 0 tbtool merge -f flushed.tb "$other" -o both.jfr
    equal "$(jfr_rows both.jfr)" "$(sort flushed.rows closed.rows)"
done

check "pseudonyms, which have no class, come back as they are"
exits 0 tbtool redact --names "$flushed" -o names.tb
exits 0 tbtool convert names.tb -o names.jfr
equal "$(tops names.jfr)" "$(tops names.tb)"
equal "$(grep -acE 'demo|step[0-9]|worker' names.jfr)" 0

check "a method that the JVM has marked as hidden keeps the mark, also through .tb"
cp "$closed" hidden.jfr
# These are the key, class, name, descriptor and modifiers of each chunk's first method.
grep -aob "$(printf '\001\001\004\003\001')" "$closed" | cut -d : -f 1 | while read -r method; do
    printf '\001' | must dd of=hidden.jfr bs=1 seek=$((method + 5)) conv=notrunc
done
exits 0 tbtool redact hidden.jfr -o marked.jfr
equal "$(cmp -l closed.jfr marked.jfr | awk '{ print $2, $3 }')" "0 1"
exits 0 tbtool redact hidden.jfr -o marked.tb
exits 0 tbtool convert -f marked.tb -o back.jfr
same_files back.jfr marked.jfr

check "what a salvage lost is still said"
exits 0 tbtool salvage "$killed" -o saved.tb
exits 0 tbtool redact saved.tb -o saved.jfr
equal "$(jfr_rows saved.jfr)" "$(jfr_rows saved.tb)"
exits 0 tbtool info --json saved.jfr
says out '.uncounted_places == 1'

check "a redacted run of another format cannot become JFR"
exits 2 tbtool redact "$fixtures/text/good-stacks.folded" -o stacks.jfr
absent stacks.jfr
