#!/bin/sh
# XML metadata: reading, writing, repair, --metadata, and the ways in which people save files.
. "$SOURCE_DIR/tests/cli/common.sh"

result=$fixtures/legacy/good-result
values=$result/config/context_values.cfg
descriptor=$result/r000.amplxe
report=$fixtures/legacy/good-report.xml

facts() {
    must tbtool info -q --json "$@" | jq -c '[.host, .command, [.events[] | [.name, .period]]]'
}

check "context values give the host, the command and each event once"
equal "$(facts "$values")" '["example","./workload \"café & <tea>\"",'\
'[["INST_RETIRED.ANY",2000000],["CPU_CLK_UNHALTED.THREAD",2000000]]]'

check "every entry survives a round trip, also through a .tb and from a directory"
exits 0 tbtool convert "$result" -o run.tb
for input in "$values" "$result" run.tb; do
    exits 0 tbtool convert --to xml -c "$input"
    same_files out "$values"
done
for input in "$descriptor" "$result" run.tb; do
    exits 0 tbtool convert --to amplxe -c "$input"
    same_files out "$descriptor"
done

check "nested entries with undeclared prefixes survive too"
printf '<bag><pointer:work a="1"><note>x &amp; y</note><empty/></pointer:work></bag>' >nested.xml
exits 0 tbtool convert nested.xml --to xml -c
equal "$(sed 1d out | tr -d '\n')" \
    '<bag> <pointer:work a="1">  <note>x &amp; y</note>  <empty/> </pointer:work></bag>'

check "downsampling raises the Sample After Values"
exits 0 tbtool downsample --factor 10 "$result" --to xml -c
contains out '"INST_RETIRED.ANY:sa=20000000,CPU_CLK_UNHALTED.THREAD:sample:sa=20000000,INST_RETIRED.ANY:"'

check "any run writes its metadata, and reads it back"
recording=$fixtures/perf/good-two-events.data
exits 0 tbtool convert "$recording" -o recording.xml
equal "$(facts recording.xml)" "$(facts "$recording")"
exits 0 tbtool convert "$recording" -o recording.vtune
contains recording.vtune '<hostname type="string">example</hostname>'
exits 0 tbtool merge "$recording" "$result" --to amplxe -c
contains err "only the first of several runs"

check "perf's event names keep their colons and commas"
printf '<bag><contextValue id="pmuEventConfig" value="%s"/></bag>' \
    'cpu/event=0x3c,umask=0/u:sa=7,sched:sched_switch,A:cmask=6:sa=9' >names.xml
equal "$(facts names.xml)" \
    '[null,null,[["cpu/event=0x3c,umask=0/u",7],["sched:sched_switch",null],["A:cmask=6",9]]]'

check "--metadata supplies what a run lacks, and changes nothing else"
equal "$(facts --metadata "$values" "$result/data.0/tbs1.tb6" | jq -r '.[1]')" \
    './workload "café & <tea>"'
equal "$(facts --metadata "$values" "$recording")" "$(facts "$recording")"
equal "$(facts --metadata "$values" "$descriptor")" "$(facts "$values")"
sed '/<eventsetup/d' "$report" >eventless.xml
printf '<bag><contextValue id="pmuEventConfig" value="CYCLES:sa=50"/></bag>' >one.xml
exits 0 tbtool info --json --metadata one.xml eventless.xml
equal "$(jq -c '.events[0] | [.name, .samples, .weight]' out)" '["CYCLES",100,5000]'
head -c 700 "$values" >cut.xml
exits 1 tbtool convert --metadata cut.xml "$report" -o no.tb
contains err "cut.xml: damaged"
exits 0 tbtool convert --metadata cut.xml --salvage "$report" -o yes.tb
equal "$(facts yes.tb | jq -r '.[1]')" './workload "café & <tea>"'

# saved_as FORM FILE
saved_as() {
    case $1 in
    crlf) sed 's/$/\r/' "$2" ;;
    mark) printf '\357\273\277' && cat "$2" ;;
    title) printf 'My run <the good one>\n\n<!-- <x> -->\n' && cat "$2" ;;
    doctype) sed '1a <!DOCTYPE x SYSTEM "absent.dtd">' "$2" ;;
    spaced) sed 's/$/  \n/' "$2" ;;
    unended) head -c -1 "$2" ;;
    declared) sed '1s/.*/<?xml version="1.0" encoding="CP1250"?>/' "$2" | iconv -t CP1250 -f UTF-8 ;;
    *) iconv -f UTF-8 -t "$1" "$2" ;;
    esac
}

check "a file reads the same however it was saved"
tbtool convert -q "$report" -o report.csv
for form in crlf mark title doctype spaced unended declared UTF-16 UTF-16BE UTF-16LE WINDOWS-1252; do
    saved_as $form "$values" | exits 0 tbtool convert --to xml
    same_files out "$values"
    saved_as $form "$descriptor" | exits 0 tbtool convert --to amplxe
    same_files out "$descriptor"
    saved_as $form "$report" | exits 0 tbtool convert --to csv
    same_files out report.csv
done
printf '<?xml version="1.0" encoding="NO-SUCH"?>\n<bag a="\351"/>' | exits 3 tbtool info
contains err "encoding NO-SUCH"

check "NUL padding is damage that costs nothing"
{ cat "$values" && head -c 4096 /dev/zero; } >padded.xml
exits 1 tbtool verify padded.xml
exits 0 tbtool salvage --strict padded.xml
same_files padded.salvaged.xml "$values"

check "what follows the root element is reported"
cat "$values" "$values" | exits 1 tbtool verify
contains out "something else follows the XML"

check "entries on both sides of a damaged spot are kept"
sed 's/followChild/follow\x00\x00/' "$values" | exits 0 tbtool salvage
grep -v followChild "$values" | same_files - out
sed 's/linux/\x01/' "$descriptor" | exits 0 tbtool salvage
grep -v linux "$descriptor" | same_files - out
sed 's/<root>/<rot>/' "$descriptor" | exits 0 tbtool salvage
same_files out "$descriptor"
tail -c +400 "$values" | exits 0 tbtool salvage
contains out 'xmlns:boolean='
contains out 'id="followChild"'

check "an emptied file is refilled from its result directory"
cp -R "$result" r
chmod -R u+w r
: >r/r000.amplxe
: >r/data.0/empty.tb6
exits 0 tbtool salvage r/r000.amplxe -o refilled.amplxe
contains err "refilled from tbs1.tb6"
for entry in hostname logicalCPUCount CPUFrequency collectionTimeBegin collectionTimeEnd; do
    equal "$(grep "<$entry " refilled.amplxe)" "$(grep "<$entry " "$descriptor")"
done
contains refilled.amplxe "Made-up® processor"
head -c 512 /dev/zero >r/config/context_values.cfg
(cd r/config && exits 0 tbtool salvage context_values.cfg)
equal "$(facts r/config/context_values.salvaged.xml)" \
    '["example",null,[["CPU_CLK_UNHALTED.THREAD",2000000],["INST_RETIRED.ANY",2000000]]]'
contains r/config/context_values.salvaged.xml '"10:00:01 05/01/2015 UTC"'

check "alone, it becomes well-formed and nothing is made up"
: >alone.amplxe
cp "$result/data.0/tbs1.tb6" .
exits 0 tbtool salvage alone.amplxe
equal "$(sed 1d alone.salvaged.amplxe | tr -d ' \n')" "<root><rdmgr/></root>"
exits 0 tbtool verify alone.salvaged.amplxe
: >other.xml
exits 3 tbtool salvage other.xml

check "entities are neither declared nor fetched"
echo private >private.txt
printf '<!DOCTYPE bag [\n<!ENTITY x SYSTEM "private.txt">\n]>\n<bag><a>&x;</a></bag>' >entity.xml
exits 3 tbtool salvage entity.xml -c
contains err "declares entities"
echo '<!ENTITY x "private">' >outside.dtd
printf '<!DOCTYPE bag SYSTEM "outside.dtd">\n<bag><a>&x;</a></bag>' >entity.xml
exits 0 tbtool salvage entity.xml -c
lacks out private

check "depth, attributes and size have limits"
{ echo '<bag>' && yes '<a>' | head -n 200; } | exits 3 tbtool verify
contains err "nested elements"
{ echo '<bag' && seq 9000 | sed 's/.*/a&=""/'; } | exits 3 tbtool verify
contains err "attributes"
wide_tag() {
    echo '<bag><wide' && seq "$1" | sed "s/.*/a& = '>=\"'/" && echo '/></bag>'
}
wide_tag 1024 | exits 0 tbtool verify
wide_tag 1025 | exits 3 tbtool verify
contains err "1024 attributes"
{ echo '<bag>' && yes '<a/>' | head -c 5000000; } | exits 3 tbtool verify
contains err "4 MiB"

check "other XML, and text that quotes an entry, is not claimed"
printf '<?xml version="1.0"?>\n<root><item/></root>\n' | exits 3 tbtool info
printf 'Write <contextValue id="a"/> or\nwrite <contextValue id="b"/>.\n' | exits 3 tbtool info
exits 3 tbtool info --from xml "$descriptor"
contains err "is not <bag>"
