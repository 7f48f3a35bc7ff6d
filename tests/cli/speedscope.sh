#!/bin/sh
# Reading speedscope's sampled and evented profiles.
. "$SOURCE_DIR/tests/cli/common.sh"

sampled=$fixtures/speedscope/good-sampled.speedscope.json
evented=$fixtures/speedscope/good-evented.speedscope.json

stacks() {
    output_of tbtool convert -q --to folded -c "$@"
}

of_events() {
    must tbtool info --json "$1" | jq -c "[.events[] | $2] | sort"
}

check "a sampled profile is a thread, with its weights in nanoseconds"
stacks "$sampled" >wanted
contains wanted 'first;main;load;größe "x" 140000000'
contains wanted 'second;[unknown] 35000000'
equal "$(of_events "$sampled" '[.samples, .weight]')" '[[30,525000000]]'

check "an evented profile has a sample for each stretch with an open frame"
equal "$(stacks "$evented" | xargs)" "worker;Main 3500000 worker;Main;Load 3500000 worker;Main;Save 2000000"
equal "$(stacks --label code=CPU_TIME "$evented")" "worker;Main;Load 3500000"
equal "$(csv_rows "$evented" | cut -d, -f1 | xargs)" "0 1000000 4500000 5000000 10000000"

check "keys may come in any order, through a pipe, and without the schema"
for file in "$sampled" "$evented"; do
    stacks "$file" >wanted
    jq -S 'del(.["$schema"])' "$file" | stacks - | same_files - wanted
    jq 'walk(if type == "object" then to_entries | reverse | from_entries else . end)' "$file" |
        stacks - | same_files - wanted
done

check "tbtool's own output is read back with equal totals, events and threads"
for name in callchains two-events group; do
    recording=$fixtures/perf/good-$name.data
    tbtool convert -q --values weight "$recording" -o $name.speedscope.json
    equal "$(of_events $name.speedscope.json .weight)" "$(of_events "$recording" .weight)"
done
equal "$(of_events group.speedscope.json .name)" "$(of_events "$recording" .name)"
equal "$(csv_rows group.speedscope.json | cut -d, -f3,4 | sort -u)" "$(csv_rows "$recording" | cut -d, -f3,4 | sort -u)"
printf 'a;b 1.25\na;c 3\n' >fractions.folded
tbtool convert -q fractions.folded --to speedscope -c | stacks - | same_files - fractions.folded

# cut_after FILE TEXT MORE
cut_after() {
    head -c $(($(grep -bo "$2" "$1" | sed -n '1s/:.*//p') + $3)) "$1" >cut.json
    exits 1 tbtool verify cut.json
    exits 0 tbtool salvage -f cut.json -o saved.tb
}

check "a cut keeps the samples before it, and gives no frame another's name"
cut_after "$sampled" größe 0
equal "$(of_events saved.tb '[.samples, .weight]')" '[[30,525000000]]'
stacks saved.tb >saved
contains saved 'first;main;load;[unknown] 140000000'
cut_after "$sampled" weights 22
equal "$(of_events saved.tb '[.samples, .weight]')" '[[20,350000000]]'
cut_after "$sampled" samples 26
equal "$(of_events saved.tb '[.name, .samples]')" '[["time",0],["unweighed-samples",2]]'
cut_after "$evented" '"at":10' 0
equal "$(of_events saved.tb .weight)" '[7000000]'

check "what speedscope itself refuses is damage"
for change in '.weights[0] = -1' '.weights |= .[1:]' '.samples[0] = [99]'; do
    jq -c ".profiles[0] |= ($change)" "$sampled" >bad.json
    exits 1 tbtool verify bad.json
    equal "$(samples_in bad.json)" 30
done
for change in '.[3].frame = 2' '.[5].at = 0'; do
    jq -c ".profiles[0].events |= ($change)" "$evented" >bad.json
    exits 1 tbtool verify bad.json
done
