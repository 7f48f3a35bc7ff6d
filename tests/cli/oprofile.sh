#!/bin/sh
# OProfile's sample directories, which fixtures/legacy/make.sh describes, and opreport's XML.
. "$SOURCE_DIR/tests/cli/common.sh"

session=$fixtures/legacy/good-oprofile
report=$fixtures/legacy/good-report.xml
threads=$fixtures/legacy/good-report-threads.xml

named_rows() {
    csv_rows --symfs "$fixtures/perf/symfs" "$@"
}

by_module() {
    named_rows "$@" | awk -F, '{ sum[$9] += $7 } END { for (name in sum) print name "=" sum[name] }' |
        LC_ALL=C sort | tr '\n' ' '
}

check "the current run is read without its call arcs or the run before"
totals="/lib/libc.so.6=20100 /no-vmlinux=10 /opt/demo/workload=55 [vdso]=1 ext4=3 "
for path in "$session" "$session/samples" "$session/samples/current/"; do
    equal "$(by_module "$path")" "$totals"
done
exits 0 tbtool verify --json "$session"
equal "$(jq -c '[.samples, .recorder_lost_samples]' out)" "[20169,7]"
contains err "call arcs are left out"
contains err "samples/previous"

check "keys are offsets in a file, or addresses where those are known"
named_rows "$session" >all.csv
contains all.csv ",CPU_CLK_UNHALTED,,,,200000,2,,/opt/demo/workload,multiply,0x1190,workload"
contains all.csv ",100000,1,0xffffffff81000000,/no-vmlinux,"
contains all.csv ",100000,1,0x7010,[vdso],"

check "version 0x12, separated threads and unit masks"
named_rows "$session/samples/previous" >previous.csv
contains previous.csv ",CPU_CLK_UNHALTED:0x0,100,101,2,500000,5,,/opt/demo/workload,divide,"
contains previous.csv ",CPU_CLK_UNHALTED:0x1,100,100,3,300000,3,"
equal "$(samples_in "$session/samples/previous")" 21

check "one sample file is read alone, in either byte order"
equal "$(named_rows - <"$fixtures/legacy/good-big-endian.oprofile" | tail -n 1)" \
    ",samples,,,,800000,8,,,,0x101c,,"

check "there are no times to select by"
for input in "$session" "$report"; do
    exits 2 tbtool top --start 1s "$input"
    contains err "no times"
done

check "one file of an unknown version costs only itself"
cp -R "$session" s
chmod -R u+w s
first=$(find s -path '*vdso*' -type f)
printf '\077' | dd of="$first" bs=1 seek=4 conv=notrunc status=none
equal "$(samples_in s)" 20168
cp "$session/${first#s/}" "$first"

check "bad files are named, and the rest is kept"
images="s/samples/current/{root}/opt/demo/workload/{dep}"
leaf=CPU_CLK_UNHALTED.100000.0.all.all.all
exits 3 tbtool info "$images/{root}/opt/demo/workload/{cg}/{root}/opt/demo/workload/$leaf"
contains err "call arcs"
truncate -s $((72 + 32 + 16 * 101 + 9)) "$images/{root}/lib/libc.so.6/$leaf"
truncate -s 0 "$images/{kern}/ext4/$leaf"
dd if=/dev/zero of="$images/{kern}/no-vmlinux/$leaf" bs=100 count=1 conv=notrunc status=none
echo more >>"$images/{root}/opt/demo/workload/$leaf"
mkfifo "$images/{kern}/ext4/OTHER.1.0.all.all.all"
exits 1 tbtool verify --json s
equal "$(jq -c '[.damage[].kind]' out)" '["corrupt","corrupt","header","truncated","stray"]'
equal "$(by_module --salvage s)" "/lib/libc.so.6=5050 /no-vmlinux=10 /opt/demo/workload=55 [vdso]=1 "
equal "$(samples_in "$images/{kern}/no-vmlinux/$leaf")" 10

check "files that are gone show against the log"
rm -r "$images/{kern}" "$images/{root}"
exits 0 tbtool verify s
contains err "operf.log counts 20169 samples, and the files hold 1"

check "an empty run gives way to the one before, and says so"
rm -r s/samples/current/*
exits 0 tbtool verify s
contains err "s/samples/previous is read"
rm -r s/samples/previous
exits 3 tbtool verify s
contains err "holds no OProfile sample file"

check "an unknown version is refused"
printf 'DAE\n\024\0\0\0' >newer
exits 3 tbtool info newer
contains err "version 0x14"

check "a report's details become rows, and its call arcs do not"
named_rows "$report" >report.csv
cat >wanted.csv <<'ROWS'
,CPU_CLK_UNHALTED,,,,3000000,30,0x401004,/opt/demo/café,"operator<(int, int)",,café,
,CPU_CLK_UNHALTED,,,,2000000,20,0x401008,/opt/demo/café,"operator<(int, int)",,café,
,CPU_CLK_UNHALTED,,,,2000000,20,,/opt/demo/café,main,,café,
,CPU_CLK_UNHALTED,,,,2500000,25,,/opt/demo/workload,multiply,0x1190,café,
,CPU_CLK_UNHALTED,,,,500000,5,0xffffffff81000040,/no-vmlinux,,,café,
ROWS
same_files report.csv wanted.csv

check "classes give events and CPUs, and processes their ids"
equal "$(named_rows "$threads" | cut -d, -f2-7,10 | tr '\n' ' ')" "CPU_CLK_UNHALTED,100,101,0,900000,9,\
multiply LLC_MISSES,100,101,3,24000,4,multiply CPU_CLK_UNHALTED,100,101,0,300000,3,memcpy "

check "a report that is cut keeps its counts, and says that the names are lost"
sed '/<symboltable>/q' "$report" >cut.xml
exits 1 tbtool verify --json cut.xml
equal "$(jq -c '[.samples, .damage[0].lost_samples]' out)" "[100,0]"
contains out "function names of 100 samples are lost"
sed '/^50</q' "$report" >cut.xml
exits 1 tbtool verify --json cut.xml
equal "$(jq -c '[.samples, .damage[0].lost_samples]' out)" "[70,null]"

check "a report is read on after damage, even to its start"
sed 's/^<symbol  idref="0">/<symbol  \x01/' "$threads" >spot.xml
equal "$(by_module --salvage spot.xml)" "/lib/libc.so.6=3 /opt/demo/workload=13 "
sed 1,9d "$threads" >headless.xml
equal "$(named_rows --salvage headless.xml | cut -d, -f2,6,10 | tr '\n' ' ')" \
    "samples,9,multiply samples,4,multiply samples,3,memcpy "

check "a count that is no number is damage, not zero"
sed 's/^20</2,0</' "$report" >odd.xml
exits 1 tbtool verify odd.xml
contains out "no plausible whole number"

check "a timer's samples weigh one each"
sed 's/<eventsetup.*/<timersetup rtcinterrupts="0"\/>/' "$report" >timer.xml
equal "$(named_rows timer.xml | head -n 1 | cut -d, -f2,6,7)" "TIMER,30,30"
