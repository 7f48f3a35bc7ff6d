#!/bin/sh
# VTune's sample files and result directories. fixtures/legacy/make_tb6.c says what they hold.
. "$SOURCE_DIR/tests/cli/common.sh"

result=$fixtures/legacy/good-result
plain=$result/data.0/tbs1.tb6
multiplexed=$fixtures/legacy/good-multiplexed.tb6

# tally COLUMNS INPUT...: how many rows have each value.
tally() {
    columns=$1
    shift
    csv_rows --no-symbols "$@" | cut -d, -f"$columns" | LC_ALL=C sort | uniq -c | awk '{ printf "%s=%s ", $2, $1 }'
}

events() {
    must tbtool info -q --json "$@" | jq -c '[.events[] | [.name, .samples, .weight]]'
}

fresh_result() {
    rm -rf r
    cp -R "$result" r
    chmod -R u+w r
}

check "the fixtures are what their recipe makes"
mkdir made
sh "$fixtures/legacy/make.sh" made
same_files made/good-result/data.0/tbs1.tb6 "$plain"
same_files made/good-multiplexed.tb6 "$multiplexed"
diff -r made/good-oprofile "$fixtures/legacy/good-oprofile"

check "a sample falls in the module of its own moment, and a hidden kernel is none"
equal "$(tally 9 "$plain")" "=60 /bin/sh=14 /lib/libc.so.6=60 /opt/demo/first.so=30 \
/opt/demo/second.so=30 /opt/demo/workload=406 "
equal "$(tally 4,12 "$plain")" "100,sh=20 100,workload=290 101,server=290 "

check "samples come in time order, in nanoseconds"
csv_rows --no-symbols "$plain" >plain.csv
sort -c -n plain.csv
equal "$(sed -n 2p plain.csv | cut -d, -f1-9)" \
    "3500000001000000,INST_RETIRED.ANY,100,100,1,2000000,1,0x401194,/bin/sh"

check "--symfs names the functions"
exits 0 tbtool top --json --symfs "$fixtures/perf/symfs" --event INST_RETIRED.ANY "$plain"
equal "$(jq -c '.rows[0] | [.name, .samples]' out)" '["multiply",174]'

check "events go by their ids, and a multiplexed one weighs as much as all groups"
equal "$(events "$multiplexed" | jq -c sort)" '[["CPU_CLK_UNHALTED.THREAD",40,80000000],'\
'["MEM_LOAD_UOPS_RETIRED.L2_MISS_PS",40,6002520],["UOPS_ISSUED.ANY:cmask=1",40,12000360]]'
equal "$(csv_rows --no-symbols "$multiplexed" | sed -n 2p | cut -d, -f2)" MEM_LOAD_UOPS_RETIRED.L2_MISS_PS
equal "$(csv_rows --no-symbols "$multiplexed" | grep -c vmlinux)" 12

check "a pipe and gzip give the same rows"
gzip -c "$plain" | csv_rows --no-symbols - >piped.csv
same_files piped.csv plain.csv

check "a sound directory has no loss, and its XML describes the run"
exits 0 tbtool verify "$result"
contains err "tbs1.tb6: sound, 600 samples"
exits 0 tbtool info --json "$result"
equal "$(jq -r '[.format, .host, .command] | join("|")' out)" 'tb6|example|./workload "café & <tea>"'

check "an emptied descriptor and a cut sample file are both named, and salvaged"
fresh_result
: >r/r000.amplxe
head -c 50000 "$plain" >r/data.0/tbs1.tb6
exits 1 tbtool verify r
contains out "r/r000.amplxe"
contains out "r/data.0/tbs1.tb6"
exits 1 tbtool convert r -o strict.csv
exits 0 tbtool salvage r --report report.json
equal "$(jq '.samples + .lost_samples' report.json)" 600
csv_rows --no-symbols r.salvaged.tb | cut -d, -f1-9 | sort >salvaged.csv
equal "$(wc -l <salvaged.csv)" "$(jq .samples report.json)"
cut -d, -f1-9 plain.csv | sort | prints_nothing comm -13 - salvaged.csv
exits 0 tbtool downsample --factor 10 r.salvaged.tb -o thin.tb
equal "$(events thin.tb | jq -c 'map(.[2])')" "$(events r.salvaged.tb | jq -c 'map(.[2])')"

check "good and bad sample files make one run in time order, with a report on each"
fresh_result
for copy in $(seq 2 20); do
    cp "$plain" "r/data.0/tbs$copy.tb6"
done
gzip r/data.0/tbs20.tb6
: >r/data.0/empty.tb6
echo "not a profile" >r/data.0/text.tb6
echo "newer" >r/data.0/other.tb7
mkfifo r/data.0/pipe.tb6
ln -s nowhere r/data.0/link.tb6
mkdir r/backup
cp "$plain" r/backup
echo "<svg></svg>" >r/config/context_values.cfg
exits 1 tbtool verify --json r
equal "$(jq -c '[.samples, (.damage[].file | ltrimstr("r/"))]' out)" '[12000,"data.0/empty.tb6",'\
'"data.0/link.tb6","data.0/other.tb7","data.0/pipe.tb6","data.0/text.tb6","config/context_values.cfg"]'
equal "$(grep -c 'sound, 600 samples' err) $(grep -c unusable err)" "20 5"
csv_rows --no-symbols --salvage r | sort -c -n -s

check "with its directory destroyed, or its start cut off, a file is searched"
cut -d, -f1-9 plain.csv >wanted.csv
{ head -c 1648 /dev/zero && tail -c +1649 "$plain"; } >blank
tail -c +1002 "$plain" | gzip >shifted
for damaged in blank shifted; do
    exits 1 tbtool verify --json $damaged
    equal "$(jq -c '[.format, .samples, .damage[0].lost_samples]' out)" '["tb6",600,0]'
    [ $damaged = shifted ] || equal "$(jq '.damage | length' out)" 1
    csv_rows --no-symbols --salvage $damaged | cut -d, -f1-9 >found.csv
    same_files found.csv wanted.csv
done

check "events that lose their names keep the Sample After Value that they share"
sed 's/CPU_CLK_UNHALTED/\x01PU_CLK_UNHALTED/' "$plain" >nameless.tb6
equal "$(tally 2,6 --salvage nameless.tb6)" "INST_RETIRED.ANY,2000000=300 event-0,2000000=300 "

check "samples without their tables keep their addresses, and XML can supply their weight"
end=$(grep -abo "end data section" "$plain" | cut -d: -f1)
tail -c +$((end - 420 * 48 - 7)) "$plain" >r/data.0/tbs1.tb6
equal "$(tally 1,2,6,9 --salvage r/data.0/tbs1.tb6)" ",event-0,1,=210 ,event-1,1,=210 "
equal "$(tally 6 --salvage --metadata "$result/config/context_values.cfg" r/data.0/tbs1.tb6)" \
    "2000000=420 "

check "a file without any sample is refused"
head -c 30000 "$plain" >early.tb6
exits 3 tbtool salvage early.tb6
exits 3 tbtool salvage r/data.0/text.tb6
contains err "found no sample"
exits 3 tbtool salvage r/data.0/empty.tb6

check "a result whose sample file is deleted says so"
fresh_result
rm r/data.0/tbs1.tb6
exits 1 tbtool verify --json r
equal "$(jq -c '[.usable, (.files[] | select(.status == "missing") | .holds)]' out)" \
    '["only the metadata","samples"]'

check "a result with counts only is called that, and is not damaged"
echo "1000;;cycles" >r/data.0/100.stat.perf
exits 0 tbtool verify r
contains out "counts only"
exits 3 tbtool salvage -f r
contains err "counts only"

check "a result that has only its XML has no data, is described, and cannot be salvaged"
rm -r r/data.0
exits 0 tbtool verify --json r
equal "$(jq -c '[.status, .contents]' out)" '["sound","no data"]'
exits 0 tbtool info --json r
equal "$(jq -c '[.host, .events[0].period]' out)" '["example",2000000]'
exits 3 tbtool salvage -f r

check ".tb5 and .tb7 are known by name, refused, and can be tried as .tb6"
mkdir r/data.0
for name in old.TB5 r/data.0/new.tb7; do
    cp "$plain" $name
    exits 3 tbtool info $name
    contains err "not supported"
    contains err "salvage --from tb6"
    exits 0 tbtool salvage -f --from tb6 $name -o tried.tb
    equal "$(samples_in tried.tb)" 600
done
exits 3 tbtool info r
contains err "not supported"
