#!/bin/sh
# Reading the Firefox Profiler's formats, and what a Firefox output keeps of them.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

old=$fixtures/firefox/good-processed-55.json
new=$fixtures/firefox/good-processed-70.json
gecko=$fixtures/firefox/good-gecko.json

event_totals() {
    must tbtool info --json "$1" | must jq -c '[.events[] | [.name, .weight]] | sort'
}

# Each marker of the first thread, with its string and the functions of its stack.
markers() {
    jq -c '.threads[0] as $t | $t.markers | [range(.length) as $i | [$t.stringArray[.name[$i]],
        .startTime[$i], .category[$i], (.data[$i] // empty | $t.stringArray[.url],
        (.cause.stack | recurse($t.stackTable.prefix[.] // empty) |
            $t.stringArray[$t.funcTable.name[$t.frameTable.func[$t.stackTable.frame[.]]]]))]]' "$1"
}

check "versions, key orders and pipes give the same stacks, and --symfs names the addresses"
printf '%s\n' 'main;serve;draw 7' 'main;serve;multiply 14' >expected
jq -S . "$old" >sorted.json
jq 'walk(if type == "object" then to_entries | reverse | from_entries else . end)' "$new" >reversed.json
for input in "$old" "$new" sorted.json reversed.json; do
    gzip <"$input" | must tbtool convert -q --symfs "$fixtures/perf/symfs" --event samples --to folded -c - >all
    sed 's/^[a-z]*;main/main/' all | awk '{ sum[$1] += $2 } END { for (s in sum) print s, sum[s] }' | sort >found
    same_files expected found
done

check "version 75, whose flags say which cells count, gives what version 70 does"
jq '.meta.preprocessedProfileVersion = 75 |
    .shared.frameTable += {flags: [6, 2, 6, 20], address: [4896, 4832, 4496, 0], lib: [0, 0, 0, 0],
        category: [1, 0, 1, 2], subcategory: [0, 0, 1, 0], line: [0, 0, 0, 12]} |
    .shared.funcTable |= del(.isJS) + {flags: [4, 4, 4, 9], resource: [0, 0, 0, 0], source: [0, 0, 0, 0]}' \
    "$new" >flags.json
tbtool convert -q "$new" -o plain.firefox.json
tbtool convert -q flags.json -o flags.firefox.json
same_files plain.firefox.json flags.firefox.json

check "an output without markers says so"
exits 0 tbtool convert "$new" -o stacks.folded
contains err "no place for the Firefox profile's markers"

check "Gecko's addresses get names too"
equal "$(tbtool top -q --json --symfs "$fixtures/perf/symfs" "$gecko" | grep -c multiply)" 1

check "a Firefox output keeps libraries, addresses, categories and markers, also through .tb"
for input in "$old" "$new"; do
    tbtool convert -qf "$input" -o copy.firefox.json
    tbtool convert -qf "$input" -o copy.tb
    tbtool convert -qf copy.tb -o again.firefox.json
    same_files copy.firefox.json again.firefox.json
    equal "$(event_totals copy.firefox.json)" '[["samples",21],["thread-cpu",2000000]]'
    equal "$(jq -c '[.libs, .meta.categories]' copy.firefox.json)" "$(jq -c '[.libs, .meta.categories]' "$input")"
    equal "$(jq -c '.threads[0].frameTable | [.address, .category, .subcategory]' copy.firefox.json)" \
        '[[4896,4832,4496,-1],[1,null,1,2],[0,null,1,0]]'
    equal "$(markers copy.firefox.json)" '[["Load",2,2,"a \"b\".css","draw","0x1320"],["Tick",3,0]]'
done

check "Gecko: processes share one clock, and markers keep their strings and stacks"
tbtool convert -q "$gecko" -o gecko.firefox.json
equal "$(jq -c '[.threads[].samples.time]' gecko.firefox.json)" '[[1.5,2.5,3.5],[101.5,102.5,103.5]]'
equal "$(markers gecko.firefox.json)" '[["Load",2,2,"a.css","draw","main"]]'

check "a selection takes its markers along"
tbtool convert -q --pid 9 "$gecko" -o child.firefox.json
equal "$(jq -c '[.threads[].markers.startTime]' child.firefox.json)" '[[102]]'

check "under a size, rare markers stay and frequent ones are thinned"
jq -c '.threads[1].markers = ([range(3000)] | {name: map(6), startTime: ., endTime: map(null),
    phase: map(0), category: map(0), data: map(null), length: 3000})' "$old" >busy.json
exits 0 tbtool downsample --max-size 20K busy.json -o small.firefox.json
contains err markers
[ "$(size_of small.firefox.json)" -le 20480 ] || fail "it is too large"
equal "$(jq '.threads[1].markers.length | . > 200 and . < 1500' small.firefox.json)" true
markers small.firefox.json >kept
contains kept '["Load",2,2,"a \"b\".css","draw","0x1320"]'
equal "$(event_totals small.firefox.json)" "$(event_totals "$old")"

check "other formats' samples come back with their events and totals"
for input in "$fixtures/perf/good-two-events.data" "$fixtures/perf/good-callchains.data"; do
    tbtool convert -qf --values weight "$input" -o own.firefox.json
    equal "$(event_totals own.firefox.json)" "$(event_totals "$input")"
done

check "newer versions are refused by name"
jq '.meta.preprocessedProfileVersion = 76' "$new" >newer.json
exits 3 tbtool info newer.json
contains err "version 76"

check "a cut is always reported, and leaves whole threads whole"
for input in "$old" "$new" "$gecko"; do
    second=$(grep -bo '"samples":{' "$input" | sed -n '$s/:.*//p')
    for length in $(seq "$second" 41 $(($(size_of "$input") - 2))); do
        head -c "$length" "$input" >cut.json
        exits 1 tbtool verify cut.json
        exits 0 tbtool salvage -qf cut.json -o cut.firefox.json
        equal "$(jq -c '[.threads[] | select(.tid == 7).samples.time]' cut.firefox.json)" '[[1.5,2.5,3.5]]'
    done
done

check "a list that has lost an entry gives no wrong names"
jq -c 'del(.threads[0].stringArray[1])' "$old" >short.json
exits 1 tbtool verify short.json
exits 0 tbtool salvage short.json -o short.firefox.json
equal "$(jq -c '.threads[0].stringArray | map(select(. == "draw" or . == "Load"))' short.firefox.json)" '[]'

check "a default name does not repeat the ending .json"
gzip <"$fixtures/firefox/good-processed-55.json" >ending.json.gz
exits 0 tbtool downsample --for firefox ending.json.gz
exits 0 tbtool verify ending.downsampled.firefox.json
