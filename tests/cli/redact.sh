#!/bin/sh
# No planted secret is in any redacted output, while totals and functions stay.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=secrets.sh
. "$SOURCE_DIR/tests/cli/secrets.sh"

cat >SECRET.json <<'END'
{"traceEvents":[
{"ph":"M","name":"process_name","pid":1,"args":{"name":"/home/SECRET/PRIVATEapp --key=SECRET"}},
{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"PRIVATEworker"}},
{"ph":"M","name":"process_labels","pid":1,"args":{"labels":"SECRET"}},
{"ph":"X","name":"PRIVATEouter (/home/SECRET x/a.py:3)","cat":"PRIVATEcat","pid":1,"tid":2,"ts":1,
 "dur":90,"SECRET":1,"args":{"user":"SECRET","rows":42,"in":{"a":["SECRET"],"PRIVATEn":1.5},
 "/home/SECRET/f":7,"SECRETkey":{"b":"c"}}},
{"ph":"B","name":"PRIVATEinner","pid":1,"tid":2,"ts":10,"args":"SECRET"},
{"ph":"E","pid":1,"tid":2,"ts":30},
{"ph":"X","name":"GET https://u:SECRET@SECRET.example/a/b?t=/SECRET","pid":"SECRET","tid":"SECRET",
 "ts":5,"dur":7},
{"ph":"b","name":"wait","cat":"c","id":"SECRET","scope":"SECRET","pid":1,"tid":2,"ts":2},
{"ph":"e","name":"wait","cat":"c","id":"SECRET","scope":"SECRET","pid":1,"tid":2,"ts":8},
{"ph":"C","name":"heap","pid":1,"ts":3,"args":{"used":5,"who":"SECRET"}},
{"ph":"P","name":"Profile","id":"0x1","pid":1,"tid":2,"ts":1,"args":{"data":{"startTime":1}}},
{"ph":"P","name":"ProfileChunk","id":"0x1","pid":1,"tid":2,"ts":9,"args":{"data":{"cpuProfile":{
 "nodes":[{"id":1,"callFrame":{"functionName":"(root)"}},{"id":2,"parent":1,"callFrame":{
 "functionName":"PRIVATEjs","url":"https://SECRET/x/m.js?SECRET"}}],"samples":[2,2]},
 "timeDeltas":[3,3]}}}
],"otherData":{"command":"SECRET"},"systemTraceEvents":"SECRET"}
END
cat >SECRET.cpuprofile <<'END'
{"nodes":[{"id":1,"callFrame":{"functionName":"(root)","url":""},"children":[2]},
{"id":2,"callFrame":{"functionName":"PRIVATEjs","url":"file:///home/SECRET/m.js","lineNumber":3},
"deoptReason":"SECRET"}],"startTime":0,"endTime":30,"samples":[2,2],"timeDeltas":[10,10],"x":"SECRET"}
END
printf '%s\n' 'process 7:"app SECRET";PRIVATEf (C:\Users\SECRET\a.py:1);0x7f5ec2e70000 3' \
    'JS:*g /home/SECRET/a.js:1;net/http.Get;operator/ 2' >SECRET.folded
# A pprof profile of one sample, with a label, a comment and a source file in a directory.
{
    printf '\012\004\010\001\020\002\022\012\010\001\020\005\032\004\010\003\020\004'
    printf '\042\006\010\001\042\002\010\001\052\006\010\001\020\005\040\006\150\004'
    printf '\062\000\062\003cpu\062\005count\062\004user\062\006SECRET'
    printf '\062\010PRIVATEf\062\014/SECRET/a.go'
} >SECRET.pb
tbtool convert -q SECRET.json -o SECRET.pftrace
tbtool convert -q SECRET.cpuprofile --to firefox -o SECRET.firefox

check "no secret is in any format, and with --names no name"
for input in SECRET.json SECRET.pb SECRET.pftrace SECRET.firefox; do
    keeps_secrets "$input" SECRET
done
keeps_secrets SECRET.json 'PRIVATE|SECRET' --names
keeps_secrets SECRET.cpuprofile 'PRIVATE|SECRET' --names

check "functions stay, without their directories"
tbtool redact -q SECRET.folded -c | sort >out
printf '%s\n' 'JS:*g a.js:1;net/http.Get;operator/ 2' 'process 7;PRIVATEf (a.py:1);[address] 3' |
    same_files - out

check "numbers in args stay, as do V8's samples, and the summary gives an account"
exits 0 tbtool redact SECRET.json -o out.trace.json --report report.json
contains err "names of spans"
says report.json '.redacted.removed | any(. == "args other than numbers")'
says out.trace.json '.traceEvents | any(.args == {"rows":42,"in":{"PRIVATEn":1.5},"f":7})'
says out.trace.json '[.traceEvents[] | select(.name == "wait").id] | length == 2 and .[0] == .[1]'
tbtool convert -q SECRET.json --to pprof -c | gzip -dc >before
tbtool convert -q out.trace.json --to pprof -c | gzip -dc >after
contains before PRIVATEjs
contains after PRIVATEjs
tbtool redact -q SECRET.pftrace --to trace-json -c >out
says out '.traceEvents | any(.args.rows == 42)'

check "every kind of input keeps its totals and functions in its own format"
functions() {
    must tbtool top -q --json -n 0 --symfs "$fixtures/perf/symfs" "$1" |
        output_of jq -c '[.rows[] | select(.name | test("/|0x") | not) | [.name, .self, .total]] | sort'
}
for input in jfr/good-closed.jfr pprof/good-cpu.pprof pprof/good-heap.pprof v8/good-nodes.cpuprofile \
    firefox/good-processed-70.json trace/good-object.json \
    speedscope/good-sampled.speedscope.json tb/good-group.tb tb/good-salvaged.tb \
    vtune-database/good-user-mode legacy/good-multiplexed.tb6; do
    tbtool redact -qf --symfs "$fixtures/perf/symfs" "$fixtures/$input" -o own
    equal "$(functions own)" "$(functions "$fixtures/$input")"
done

check "pseudonyms are stable under a key, and its owner can look them up"
tbtool redact -q --names --key key SECRET.pb -o one.folded
tbtool redact -q --names --key key SECRET.pb -o two.folded
tbtool redact -q --names --key other SECRET.pb -o other.folded
same_files one.folded two.folded
lacks other.folded "$(cat one.folded)"
equal "$(stat -c %a key key.names | sort -u)" 600
equal "$(grep "$(cut -d ' ' -f 1 one.folded)" key.names | cut -f 2)" '"PRIVATEf"'

check "neither a key nor another file in the table's place is changed"
cp key key.before
exits 2 tbtool redact -f --names --key key SECRET.pb -o key
exits 2 tbtool redact -f --names --key key SECRET.pb -o key.names
same_files key key.before
echo mine >third.names
exits 2 tbtool redact --names --key third SECRET.pb -o third.tb
equal "$(cat third.names)" mine

check "each --match replaces text"
tbtool redact -q --match 'PRIV[A-Z]*' --match 'q*' --match http SECRET.folded -c >out
contains out 'REDACTEDf (a.py:1)'
contains out 'net/REDACTED.Get'
exits 2 tbtool redact --match '(' SECRET.folded

check "overlapping matches all go, also where the path that they name is cut, and idle ones are told"
echo 'GET /customers/4711;customer_42 1' >matches.folded
exits 0 tbtool redact matches.folded -c --match '/customers/[0-9]+' --match stomer_42 --match custom \
    --match 'order_\d'
equal "$(cat out)" 'GET REDACTED;REDACTED 1'
equal "$(grep -c 'matched no name' err)" 1
contains err "'order_\\d' matched no name"

check "paths and URLs are cut wherever they stand, and other slashes stay"
while IFS='|' read -r name wanted; do
    jq -n --arg name "$name" '[{ph: "X", $name, pid: 1, tid: 1, ts: 0, dur: 1}]' >name.json
    exits 0 tbtool redact name.json -c
    equal "$(jq -r '.traceEvents[0].name' out)" "${wanted:-$name}"
done <<'END'
open postgres://admin:pa(ss)word@host/app|open app
GET https://host/Foo_(bar)?q='x'&token=1 now|GET Foo_(bar) now
f ("https://host/a.js?b=(c)&d=e")|f ("a.js")
cc -I/home/me/include|cc -Iinclude
cc -I../me/include|cc -Iinclude
“/home/me/x.py”|“x.py”
Loading.../home/me/x.py|Loading...x.py
f \\server\me\x.py|f x.py
run<(lambda at /me/x.cpp:1:2), int, (lambda at /me/y.cpp:3:4)>|run<(lambda at x.cpp:1:2), int, (lambda at y.cpp:3:4)>
outer/</inner/<|
RegExp: [\t\n ]|
RegExp: /^[a-z]+$/u|
读/写|
github.com/go-redis/redis.Get|
END

check "unnamed addresses stay apart, also where their offsets are unknown"
for address in ffffffff91000010 ffffffff91000020 ffffffff91000020; do
    printf 'app 1/1 1.0: 1 cycles:\n\t%s [unknown] ([kernel.kallsyms])\n\n' $address
done >kernel.txt
tbtool redact -q kernel.txt -o kernel.tb
exits 0 tbtool top --json kernel.tb
says out '[.rows[].samples] == [2, 1]'
lacks out 910000

check "perf.data and Firefox's format keep the unit and the wall clock"
exits 0 tbtool info --json "$fixtures/vtune-trace/good-linux"
says out '.wall_start_ns > 0'
start=$(jq .wall_start_ns out)
for format in perf firefox; do
    tbtool redact -qf "$fixtures/vtune-trace/good-linux" --to $format -o dated
    exits 0 tbtool info --json dated
    says out "(.wall_start_ns - $start | fabs) < 1e6"
done
tbtool redact -qf "$fixtures/perf/good-callchains.data" -o timed.data
exits 0 tbtool top --json timed.data
says out '.unit == "nanoseconds"'
