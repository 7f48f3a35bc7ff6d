#!/bin/sh
# V8's .cpuprofile: both forms, any order of keys, copies, thinning and cuts.
. "$SOURCE_DIR/tests/cli/common.sh"

nodes=$fixtures/v8/good-nodes.cpuprofile
head=$fixtures/v8/good-head.cpuprofile
total=$(jq '.timeDeltas | add * 1000' "$nodes")

weight_of() {
    must tbtool info --json "$1" | jq '.events[0].weight'
}

stacks() {
    output_of tbtool convert -q --to folded -c "$@"
}

same_values() {
    equal "$(jq -c . "$1")" "$(jq -c . "$2")"
}

check "both forms give the same stacks, and a sample weighs the time since the one before"
stacks --values samples "$nodes" >counts
stacks --values samples "$head" | same_files - counts
contains counts "main;parse;größe \"x\" $(jq '[.samples[] | select(. == 4)] | length' "$nodes")"
contains counts "main;(anonymous) "
lacks counts "(root)"
equal "$(weight_of "$nodes")" "$total"
equal "$(weight_of "$head")" $((total - 1000000))

check "keys may come in any order, through a pipe"
for file in "$nodes" "$head"; do
    stacks "$file" >wanted
    jq -S . "$file" | stacks - | same_files - wanted
    jq 'walk(if type == "object" then to_entries | reverse | from_entries else . end)' "$file" |
        stacks - | same_files - wanted
done

check "a negative delta is added up with its sign, and no time is counted twice"
jq -c '.samples = [9, 4, 5, 6] | .timeDeltas = [100, 50.5, -30, 40]' "$nodes" >negative.cpuprofile
equal "$(csv_rows negative.cpuprofile | cut -d, -f1,6 | xargs)" \
    "5000100000,100000 5000150500,50500 5000150500,0 5000160500,10000"

check "a copy has every value, also through .tb"
jq -c '.timeDeltas += [7] | .timeDeltas[3] = 0.12345 | .extra = {a: [1, null]} | .lines = [3, 4]' \
    "$nodes" >odd.cpuprofile
jq -c 'del(.samples, .timeDeltas)' "$nodes" >hits.cpuprofile
jq -c '.samples |= [range(400) as $_ | .[]] | .timeDeltas |= [range(400) as $_ | .[]]' "$nodes" >long.cpuprofile
for file in "$nodes" "$head" negative.cpuprofile odd.cpuprofile hits.cpuprofile long.cpuprofile; do
    tbtool convert -q -f "$file" -o copy.cpuprofile
    same_values "$file" copy.cpuprofile
    tbtool convert -q -f "$file" -o copy.tb
    tbtool convert -q copy.tb --to cpuprofile -c | same_files - copy.cpuprofile
done
equal "$(samples_in hits.cpuprofile)" 200

check "thinning keeps the total time and hits, and each function's start"
tbtool downsample -q --for devtools --max-size 4K long.cpuprofile
thin=long.downsampled.cpuprofile
[ "$(size_of $thin)" -le 4096 ] || fail "it does not fit"
equal "$(weight_of $thin)" $((400 * total))
says $thin "(.endTime - .startTime) * 1000 == 400 * $total and ([.nodes[].hitCount] | add) == 80000"
says $thin '[.nodes[].callFrame | select(.functionName == "") | .lineNumber] | sort == [30, 40]'

check "in what is built anew, a sample lasts until the next, as in the viewers"
tbtool convert -q "$nodes" --start 50ms -o late.cpuprofile
equal "$(csv_rows late.cpuprofile | cut -d, -f1,6,10)" "$(csv_rows "$nodes" --start 50ms | cut -d, -f1,6,10)"
equal "$(jq -c '.timeDeltas[1:]' late.cpuprofile)" \
    "$(jq -c --argjson n "$(samples_in late.cpuprofile)" '.timeDeltas[-$n:-1]' "$nodes")"

check "DevTools gets the current form, with times that do not start at 0"
for file in "$head" hits.cpuprofile "$fixtures/text/good-stacks.folded"; do
    exits 0 tbtool downsample --for devtools -c "$file"
    says out '.nodes and .startTime > 0 and (.timeDeltas | length) > 0'
done

check "parts merge to the whole"
tbtool split -q --duration 70ms "$nodes" -o parts
tbtool merge -q parts/* -o merged.cpuprofile
stacks "$nodes" >wanted
stacks merged.cpuprofile | same_files - wanted

check "other formats keep their totals and names"
hostile=$fixtures/text/good-hostile-names.folded
for file in "$fixtures/perf/good-callchains.data" "$hostile"; do
    tbtool downsample -q -f --for devtools "$file" -o other.cpuprofile
    equal "$(weight_of other.cpuprofile)" "$(weight_of "$file")"
    equal "$(samples_in other.cpuprofile)" "$(samples_in "$file")"
done
says other.cpuprofile 'any(.nodes[]; .callFrame.functionName | contains("<script>"))'

# cut_after FILE TEXT MORE
cut_after() {
    head -c $(($(grep -bo "$2" "$1" | sed -n '1s/:.*//p') + $3)) "$1" >cut.cpuprofile
    exits 1 tbtool verify cut.cpuprofile
    exits 0 tbtool salvage -f cut.cpuprofile -o saved.cpuprofile
    exits 0 tbtool verify saved.cpuprofile
}

check "a cut in the times or the samples leaves every stack's count, and the profile's length"
for key in timeDeltas samples; do
    cut_after "$nodes" $key 100
    stacks --values samples saved.cpuprofile | same_files - counts
    equal "$(weight_of saved.cpuprofile)" 210000000
done
cut_after "$nodes" timeDeltas 30
equal "$(csv_rows --salvage cut.cpuprofile | cut -d, -f1 | grep -c .)" 3
cut_after "$head" timestamps 100
stacks --values samples saved.cpuprofile | same_files - counts

check "a cut in the nodes leaves the hits of those before it"
grep -E '^(\(program\)|main;parse) ' counts >wanted
for file in "$nodes" "$head"; do
    cut_after "$file" größe 0
    stacks saved.cpuprofile | same_files - wanted
done
exits 0 tbtool verify --json saved.cpuprofile
says out '.earlier_losses | length == 1'

check "lists that do not match are damage"
for change in '.timeDeltas |= .[5:]' '.samples[0] = 77' '.timeDeltas[0] = "x"' 'del(.nodes[1].id)'; do
    jq -c "$change" "$nodes" >bad.cpuprofile
    exits 1 tbtool verify bad.cpuprofile
    equal "$(samples_in bad.cpuprofile)" 200
done

check "the old form is read without recursion, up to the limit on stacks"
for pair in 5000:0 70000:1; do
    awk -v n="${pair%:*}" 'BEGIN {
        printf "{\"head\":"
        for (i = 1; i <= n; i++) printf "{\"functionName\":\"f\",\"hitCount\":%d,\"children\":[", i == 5000
        for (i = 1; i <= n; i++) printf "]}"
        print "}" }' >deep.json
    exits "${pair#*:}" tbtool verify deep.json
    equal "$(stacks --salvage deep.json | tr -cd f | wc -c)" 5000
done

check "names inside a file do not make it another format"
jq -c '.nodes[2].callFrame.functionName = "traceEvents"' "$nodes" >named.json
exits 0 tbtool verify --json named.json
says out '.format == "cpuprofile"'
jq -c '{nodes, samples: [], traceEvents: [{ph: "X", name: "a", ts: 1, dur: 1, pid: 1}]}' "$nodes" >trace.json
exits 0 tbtool verify --json trace.json
says out '.format == "trace-json"'
echo '{"nodes": [{"id": 1}], "links": []}' >graph.json
exits 3 tbtool verify graph.json

check "top --by line says that it has only the functions' first lines"
exits 0 tbtool top --by line "$fixtures/v8/good-nodes.cpuprofile"
contains err "the line where a function starts"

check "a second profile in the file is not said to cost nothing"
cat "$fixtures/v8/good-nodes.cpuprofile" "$fixtures/v8/good-head.cpuprofile" >two.cpuprofile
exits 1 tbtool verify two.cpuprofile
contains out "another document follows"
contains out "lost: unknown"
