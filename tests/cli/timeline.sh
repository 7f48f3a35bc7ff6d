#!/bin/sh
# tbtool timeline
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

# burst_at MILLISECONDS: ten minutes of noise, 5 to 35 samples a second, and then, out of order, a
# burst of 200 ms. Process 2 starts at 100 s.
burst_at() {
    awk -v at="$1" 'function row(ms, pid, name) {
        printf "app %d/%d %.6f: 1000 cycles: 1000 %s+0x1 (/bin/app)\n", pid, pid, 50.5 + ms / 1000, name
    }
    function random() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
    BEGIN {
        seed = at + 1
        row(0, 1, "idle")
        for (second = 0; second < 600; second++)
            for (left = 5 + 30 * random(); left > 0; left--)
                row((second + random()) * 1000, second < 100 ? 1 : 2, "idle")
        for (ms = 0; ms <= 200; ms += 4) row(at + ms, 3, "burst<&>")
    }'
}

check "a short burst is the peak: inside a step, across two, at the start and in a short last step"
for at in 0 600100 299900 123456; do
    burst_at $at >run.txt
    exits 0 tbtool timeline --json run.txt
    says out ".peak | .start_ns <= $at * 1e6 and .end_ns > ($at + 200) * 1e6"
    says out '.peak | .end_ns - .start_ns < 1e9 and .top == "burst<&>"'
done
cp out run.json

check "the options that are printed cut out all of it"
exits 0 tbtool timeline run.txt
contains out "120s  > "
# shellcheck disable=SC2046
exits 0 tbtool top --json run.txt $(sed -n 's/.*Cut it out with//p' out)
says out ".rows[0].samples == 51 and .samples == $(jq .peak.samples run.json)"

check "a pipe gives the same"
gzip <run.txt | must tbtool timeline --json | same_files - run.json

check "the steps add up to the total of top, in every kind of input"
for input in perf/good-group.data perf/good-two-events.data perfetto/good-plain.pftrace \
    jfr/good-flushed.jfr firefox/good-processed-70.json speedscope/good-evented.speedscope.json; do
    exits 0 tbtool top --json --no-symbols "$fixtures/$input"
    total=$(jq -c '[.event, .samples, .weight]' out)
    exits 0 tbtool timeline --json --no-symbols "$fixtures/$input"
    says out "[.event, ([.steps[].samples] | add), ([.steps[].weight] | add)] == $total"
done

check "a step's start can be given to --start, whatever is selected"
exits 0 tbtool convert run.txt -o run.tb
for input in run.txt run.tb; do
    exits 0 tbtool top --json $input --pid 2 --start 200s --end 210s
    samples=$(jq .samples out)
    for window in '' '--start 150s --end 250s'; do
        # shellcheck disable=SC2086
        exits 0 tbtool timeline --json $input --pid 2 --step 10s --by process $window
        says out ".steps[] | select(.start_ns == 200e9) | .samples == $samples and .top == \"app (2)\""
    done
done

check "spans are spread over the steps that they cover"
echo '[{"ph":"X","name":"inner","pid":1,"tid":1,"ts":1200,"dur":700},
{"ph":"X","name":"outer","pid":1,"tid":1,"ts":0,"dur":2500}]' >spans.json
exits 0 tbtool timeline --json --step 1ms spans.json
says out '[.steps[] | [.weight, .top]] == [[1e6, "outer"], [1e6, "inner"], [5e5, "outer"]]'

check "--coarse needs only the index, and its counts are exact"
cp run.tb holed.tb
dd if=/dev/zero of=holed.tb bs=1000 seek=2 count=20 conv=notrunc 2>/dev/null
exits 1 tbtool verify holed.tb
exits 0 tbtool timeline --json --coarse holed.tb
cp out coarse.json
says out ".coarse and ([.steps[].weight] | add) == $(jq .weight run.json)"
exits 0 tbtool top --json run.tb --start "$(jq '.steps[3].start_ns' coarse.json)ns" \
    --end "$(jq '.steps[4].start_ns' coarse.json)ns"
says out ".samples == $(jq '.steps[3].samples' coarse.json)"
exits 0 tbtool timeline --json --coarse run.txt
same_files out run.json
contains err "reading all of it"

check "a loss is marked in all three outputs"
cut=$fixtures/perf/bad-killed.data
exits 1 tbtool timeline --json --no-symbols "$cut" -o cut.svg
says out '.steps[-1].losses > 0 and .steps[0].losses == null'
contains cut.svg "samples were lost here"
exits 1 tbtool timeline --no-symbols "$cut"
contains out "! Samples were lost in 1 step"

check "names stay text in the SVG, which replaces nothing unasked"
exits 0 tbtool timeline run.txt -o run.svg
contains run.svg "burst&lt;&amp;&gt;"
lacks run.svg "burst<"
exits 2 tbtool timeline run.txt -o run.svg
exits 0 tbtool timeline run.txt -o run.svg -f --title '<b>Slow</b>'
contains run.svg "&lt;b&gt;Slow&lt;/b&gt;"

check "the legend has the name of the tallest step, and one that leads many low ones"
awk 'BEGIN {
    for (second = 0; second < 30; second++)
        printf "app 1/1 %d.5: %d cycles: 1000 %s+0x1 (/bin/app)\n", second + 1,
            second < 10 ? 100 + second : 50, second < 10 ? "brief" second : "steady"
}' >many.txt
exits 0 tbtool timeline many.txt --step 1s -o many.svg
equal "$(sed -n 's/.*class="name"[^>]*>\([^<]*\).*/\1/p' many.svg | sed -n '1,2p;$p' | xargs)" \
    "brief9 steady others"

check "one long step is named as top names its first row, whatever it goes by"
for by in function module process thread cpu address line host run; do
    set -- --json --by $by --symfs "$fixtures/perf/symfs" "$fixtures/perf/good-callchains.data"
    exits 0 tbtool top "$@"
    name=$(jq '.rows[0].name' out)
    exits 0 tbtool timeline --step 1h "$@"
    says out "[.steps[].top] == [$name]"
done

check "what cannot be drawn is refused"
echo 'main;work 3' >run.folded
exits 2 tbtool timeline run.folded
contains err "have no times"
exits 2 tbtool timeline run.txt --step 0
exits 2 tbtool timeline run.txt --step 1us
contains err "take a longer one"
exits 2 tbtool timeline run.txt -o run.png

check "a further .gz compresses the chart"
exits 0 tbtool timeline "$fixtures/trace/good-object.json" -o unpacked.svg
exits 0 tbtool timeline "$fixtures/trace/good-object.json" -o packed.svg.gz
must gzip -dc packed.svg.gz | same_files - unpacked.svg
