#!/bin/sh
# The viewers' formats: totals, names that stay text, and reading back what was written.
. "$SOURCE_DIR/tests/cli/common.sh"

chains=$fixtures/text/good-chains.perf.txt
hostile=$fixtures/text/good-hostile-names.folded

check "a format of one event takes the busiest, and names --event"
exits 0 tbtool convert "$chains" -o chains.folded
contains err "only cpu-clock is written"
contains err "--event"
equal "$(cat chains.folded)" "pool worker 2;libc.so.6+0x891f5;work;fill_größe;read;do_syscall_64;copy_page 750000
sorter;main;std::sort<int*>;compare(int, int) 2250000"

check "folded holds counts where all samples weigh the same"
exits 0 tbtool convert "$chains" --event page-faults --to folded -c
equal "$(cat out)" "sorter;main;std::sort<int*>;compare(int, int) 3"
exits 0 tbtool convert "$chains" --event page-faults --values weight --to folded -c
contains out ") 21"

check "pprof and perf-script read back with the same stacks and weights"
for name in chains.pb.gz chains.perf.txt; do
    exits 0 tbtool convert "$chains" -o $name
    equal "$(samples_in $name)" 12
    exits 0 tbtool convert $name --to folded -c
    same_files out chains.folded
done
gzip -t chains.pb.gz
contains chains.perf.txt "# hostname : example"

check "perf-script keeps every field of a sample"
for input in "$chains" "$fixtures/text/good-flat.perf.txt"; do
    tbtool convert -q "$input" --to csv -c >wanted.csv
    must tbtool convert -q "$input" --to perf-script -c | tbtool convert -q --to csv >again.csv
    same_files wanted.csv again.csv
done

check "speedscope and firefox hold each event's weight"
tbtool convert -q "$chains" -o chains.speedscope.json
equal "$(jq -c '[.profiles[] | [.unit, (.weights | add)]]' chains.speedscope.json)" \
    '[["nanoseconds",2250000],["nanoseconds",750000],["none",21]]'
tbtool convert -q "$chains" -o chains.firefox.json
equal "$(jq -c '[.threads[].samples | [.weightType, (.weight | add)]]' chains.firefox.json)" \
    '[["tracing-ms",2.25],["tracing-ms",0.75],["samples",21]]'
equal "$(jq -c '.threads[1].samples.time' chains.firefox.json)" '[0.25,1.25,2.25]'

check "hostile names survive each format that can be read"
LC_ALL=C sort "$hostile" >wanted.folded
for format in folded pprof perf-script; do
    must tbtool convert -q "$hostile" --to $format -c | must tbtool convert -q --to folded |
        LC_ALL=C sort >again.folded
    same_files wanted.folded again.folded
done

check "hostile names are text in JSON and SVG"
tbtool convert -q "$hostile" -o hostile.speedscope.json
tbtool convert -q "$hostile" -o hostile.firefox.json
tbtool convert -q "$hostile" -o hostile.svg
jq -r '.shared.frames[].name' hostile.speedscope.json | sort >speedscope.names
jq -r '.threads[].stringArray[]' hostile.firefox.json | sort >firefox.names
same_files speedscope.names firefox.names
contains firefox.names "say \"hi\" & 'bye'"
contains firefox.names 'bad\xffbyte'
equal "$(grep -c '<script' hostile.svg)" 1
contains hostile.svg '&lt;/title&gt;&lt;script&gt;'
for output in hostile.speedscope.json hostile.firefox.json hostile.svg; do
    lacks $output "$(printf '\033')"
    iconv -f UTF-8 -t UTF-8 $output >/dev/null
done

check "a lone frame that reads like a title is still a stack"
printf 'A\\x20first\\x20frame 3\nb;c 1\n' >title.folded
exits 0 tbtool convert title.folded --to folded -c
same_files out title.folded

check "weights that pose as counts are not spelt out"
echo 'a;b 5000000000' >heavy.folded
exits 0 tbtool convert heavy.folded --to perf-script -c
contains err "one sample of their whole weight"
contains out " 5000000000 samples:"

check "text that arrives slowly is passed on before it ends"
mkfifo slow
tbtool convert -q --from perf-script --to csv <slow >early.csv &
exec 3>slow
cat "$chains" >&3
for _ in $(seq 300); do
    [ "$(wc -l <early.csv)" -lt 13 ] || break
    sleep 0.1
done
equal "$(wc -l <early.csv)" 13
exec 3>&-
wait $!

check "a cut file stops a conversion, and salvage takes its whole samples"
exits 1 tbtool convert "$fixtures/text/bad-cut.perf.txt" -o cut.folded
contains err "starts on line"
exits 0 tbtool salvage "$fixtures/text/bad-cut.perf.txt" -o cut.perf.txt
equal "$(samples_in cut.perf.txt)" 3

check "where a format holds one event, the summary counts only that one's samples"
two_events=$fixtures/perf/good-two-events.data
busiest=$(tbtool top -q --json "$two_events" | jq .samples)
for format in folded svg cpuprofile; do
    exits 0 tbtool convert "$two_events" -o "one-event.$format" --report -
    says out ".output.samples == $busiest and .samples > $busiest"
done
