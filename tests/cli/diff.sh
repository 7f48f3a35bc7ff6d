#!/bin/sh
# tbtool diff
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

run=$fixtures/perf/good-callchains.data
symfs=$fixtures/perf/symfs

# significant: the names of such rows in the JSON in `out`.
significant() {
    jq -r '[.rows[] | select(.significant) | .name] | join(" ")' out
}

# make_runs DIRECTORY SEED GROWTH DRIFT: five runs of 30 functions and about 10,000 samples. f3 gets
# GROWTH more, and each run has a speed of its own, up to DRIFT from the usual one.
make_runs() {
    mkdir -p "$1"
    awk -v into="$1" -v seed="$2" -v growth="$3" -v drift="$4" '
        function random() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
        BEGIN {
            for (i = 0; i < 5; i++) random()
            for (run = 1; run <= 5; run++) {
                speed = 1 + drift * (2 * random() - 1)
                for (f = 1; f <= 30; f++) {
                    mean = speed * (2500 / f + (f == 3) * growth)
                    normal = sqrt(-2 * log(random())) * cos(6.2831853 * random())
                    printf "main;f%d %d\n", f, mean + normal * sqrt(mean) >(into "/" run ".folded")
                }
            }
        }'
}

check "JSON has the rows by the size of their change, and the table the significant ones first"
printf 'main;big 90000\nmain;small 100\nmain;gone 60\nmain;same 9840\n' >old.folded
printf 'main;big 90500\nmain;small 400\nmain;same 9840\n' >new.folded
exits 0 tbtool diff old.folded new.folded --json
equal "$(jq -c '[.event, .before, .after]' out)" '["samples",100000,100740]'
equal "$(jq -c '.rows[1]' out)" \
    '{"name":"small","module":null,"before":100,"after":400,"change":0.3,"significant":true}'
equal "$(jq -r '.rows[].name' out | xargs)" "big small gone same"
equal "$(significant)" "small gone"
exits 0 tbtool diff old.folded new.folded
equal "$(awk '$1 ~ /%$/ { print $NF }' out | xargs)" "small gone big same"

check "--fail-over counts only significant growth, also in rows that are not shown"
exits 6 tbtool diff old.folded new.folded --fail-over 0.2 -n 1 --json
contains err "small grew by 0.30%"
exits 0 tbtool diff old.folded new.folded --fail-over 0.4%
exits 0 tbtool diff new.folded old.folded --fail-over 0.1
exits 0 tbtool diff old.folded - --fail-over 0 <"$scratch/old.folded"

check "a run does not differ from itself in another format, or thinned"
for format in tb folded pb.gz speedscope.json cpuprofile; do
    exits 0 tbtool convert "$run" --symfs "$symfs" -o "copy.$format"
    exits 0 tbtool diff "$run" "copy.$format" --symfs "$symfs" --event cpu-clock --json -n 0
    equal "$format $(jq '[.rows[].change | fabs] | max < 0.01' out)" "$format true"
done
exits 0 tbtool convert copy.tb --values weight -o weights.folded
exits 0 tbtool diff weights.folded copy.tb --json
equal "$(jq '[.rows[].change | fabs] | max' out)" 0
exits 0 tbtool downsample copy.tb --factor 20 -o thin.tb
for by in function line module process thread cpu address host run; do
    exits 0 tbtool diff copy.tb thin.tb --by $by --json -n 0
    equal "$(jq '([.rows[].before] | add) == .before and .after == .before' out)" true
    [ $by = run ] || equal "$by $(significant)" "$by "
done

check "builds meet, whatever their paths, names, addresses and pids"
script_text() {
    awk -v path="$1" -v base="$2" -v count="$3" -v period="${4:-1000000}" 'BEGIN {
        for (i = 0; i < count + 200; i++)
            printf "app %d 1.%06d: %d cpu-clock:\n\t%x %s+0x4 (%s)\n\n", base, i, period,
                base * 4096 + (i < count) * 64, (i < count ? "hot.llvm." base : "cold"), path
    }'
}
script_text /old/app-1 11 200 >old.txt
script_text /new/app-2 22 400 >new.txt
exits 0 tbtool diff old.txt new.txt --json
equal "$(jq -c '[.rows[] | [.name, .module, .change, .significant]]' out)" \
    '[["hot","/new/app-2",50,true],["cold","/new/app-2",0,false]]'
exits 0 tbtool diff old.txt new.txt --by process --json
equal "$(jq -c '[.rows[] | [.name, .change]]' out)" '[["app",50]]'

check "JIT code meets, though each process has its own map, addresses and lambda classes"
jit_text() {
    awk -v pid="$1" 'BEGIN {
        map = "/tmp/perf-" pid ".map"
        names[0] = "[unknown] (" map ")"
        names[1] = "run+0x4 (/home/jit/jitted-" pid "-7.so)"
        names[2] = "App$$Lambda$" pid "+0x00007f" pid "a08." pid ".apply+0x4 (" map ")"
        names[3] = "App$$Lambda/0x00000008" pid "c00.accept+0x4 (" map ")"
        names[4] = "LambdaForm$MH.0x000000001d" pid ".invoke+0x4 (" map ")"
        for (i = 0; i < 1000; i++)
            printf "java %d 1.%06d: 1000 cpu-clock:\n\t%x %s\n\n", pid, i, pid * 4096 + i % 5, names[i % 5]
    }'
}
jit_text 111 >one.txt
jit_text 222 >other.txt
exits 0 tbtool convert other.txt -o other.folded
for other in other.txt other.folded; do
    exits 0 tbtool diff one.txt $other --json --fail-over 1
    # shellcheck disable=SC2016
    says out '[.rows[].name] | sort == ["App$$Lambda.accept", "App$$Lambda.apply",
        "LambdaForm$MH.invoke", "[perf-PID.map]", "run"]'
done
for by in module address line; do
    exits 0 tbtool diff one.txt other.txt --by $by --json
    says out '.rows | length > 1 and all(.change == 0)'
done

check "so do the methods of objects at other addresses, and Rust's mangled names"
printf '%s\n' '<method randn of object at 0x7f3a5c01e8> 900' 'case_0x10 800' \
    '_ZN4core4sort17h973bd0a3a00c1294E 700' >one.folded
sed 's/7f3a5c/55d21e/; s/973bd/12345/' one.folded >other.folded
exits 0 tbtool diff one.folded other.folded --json
says out '([.rows[].name] | sort) == ["<method randn of object at [address]>", "_ZN4core4sort",
    "case_0x10"] and all(.rows[]; .change == 0)'

check "thinned runs have fewer real samples to show the same change"
for side in old new; do exits 0 tbtool downsample $side.txt --factor 50 -o $side.tb; done
exits 0 tbtool diff old.tb new.tb --json
equal "$(jq -c '[.after / .before, .significant_count]' out)" "[1.5,0]"

check "the parts of a run are one run"
for format in tb folded; do
    exits 0 tbtool split new.txt --duration 100us --to $format -o parts-$format
    exits 0 tbtool diff new.txt parts-$format --json
    equal "$(jq -c '[.runs_after, .after == .before]' out)" "[1,true]"
done
for part in parts-tb/*; do mv "$part" "parts-tb/renamed-${part##*-}"; done
cp old.txt parts-tb/
echo "no recording" >parts-tb/README
exits 0 tbtool diff new.txt parts-tb --json
equal "$(jq -c '[.runs_after, .after]' out)" "[2,500000000]"
contains err "passed over 1 file"

check "repeated runs raise few alarms and show a growth, also where the speed drifts (seeds 1 to 20)"
alarms=0
for seed in $(seq 20); do
    make_runs before "$seed" 0 0.15
    make_runs same "1$seed" 0 0.15
    make_runs grown "2$seed" 500 0.15
    exits 0 tbtool diff before same --json
    [ -z "$(significant)" ] || alarms=$((alarms + 1))
    exits 0 tbtool diff before grown --json
    equal "$seed $(significant)" "$seed f3"
done
[ $alarms -le 1 ] || fail "$alarms false alarms"

check "on a steady machine, a program that is slower all over is seen"
make_runs before 1 0 0
mkdir slower
for file in before/*; do awk '{ print $1, int($2 * 1.3) }' "$file" >"slower/${file##*/}"; done
exits 6 tbtool diff before slower --fail-over 2

check "a function that varies from run to run needs more than sampling error"
mkdir wild-1 wild-2
for count in 1000 3000 5000; do
    echo "wild $count" >wild-1/$count.folded
    echo "wild $((count + 1000))" >wild-2/$count.folded
done
exits 0 tbtool diff wild-1 wild-2 --fail-over 2
exits 6 tbtool diff wild-1/3000.folded wild-2/3000.folded --fail-over 2

check "traces are compared by their spans' own time"
mkdir traces-100 traces-200
for length in 100 200; do
    for extra in 1 2 3; do
        printf '[{"ph":"X","name":"all","pid":1,"tid":1,"ts":%d,"dur":%d},
            {"ph":"X","name":"load","pid":1,"tid":1,"ts":10,"dur":%d}]\n' \
            $extra $((length + 300)) $((length + extra)) >traces-$length/$extra.json
    done
done
exits 0 tbtool diff traces-100 traces-200 --json
equal "$(jq -c '[.event, .runs_before, .rows[0].change]' out) $(significant)" '["span",3,25] load'

check "what cannot be compared is refused"
sed 's/cpu-clock/page-faults/' old.txt >faults.txt
exits 2 tbtool diff old.txt faults.txt
contains err "old.txt has cpu-clock (nanoseconds), and faults.txt has page-faults (a count)"
exits 2 tbtool diff old.txt new.txt --event cycles
contains err "has cpu-clock"
exits 2 tbtool diff old.txt
exits 2 tbtool diff - - </dev/null
exits 2 tbtool diff old.txt new.txt --by event
exits 2 tbtool diff old.txt new.txt -o changes.pb.gz
exits 2 tbtool diff old.txt new.txt -f -o new.txt
exits 3 tbtool diff old.txt parts-tb/README
contains err README
exits 4 tbtool diff old.txt missing
exits 1 tbtool diff "$fixtures/perf/bad-killed.data" "$run"
contains err "bad-killed.data is damaged"

check "the graph has significant changes first and in colour, and names stay text"
echo 'main;<a>&b 5' >>new.folded
exits 0 tbtool diff old.folded new.folded -o changes.svg --title '<mine>'
equal "$(sed -n 's/^<g data-at[^>]*><title>\([^ ]*\) .*fill="#\(..\).*/\1:\2/p' changes.svg | xargs)" \
    "all:c4 main:c4 small:ff gone:95 big:dd same:dd"
contains changes.svg "small (100 to 400, +0.3% of the run; part of a significant"
contains changes.svg ">&lt;mine&gt;<"
echo 'main;<a>&b 5000' >>new.folded
exits 2 tbtool diff old.folded new.folded -o changes.svg
exits 0 tbtool diff old.folded new.folded -o changes.svg -f
contains changes.svg "<title>&lt;a&gt;&amp;b (0 to 5005"
exits 0 tbtool diff copy.tb copy.folded -o -
contains out "<title>divide ("
equal "$(grep -c '<title>.*[(]' out)" "$(grep -c '<title>.*, [+-]0% of the run' out)"

check "a recording that perf has set aside is pointed out"
mkdir recorded-twice
cp "$fixtures/text/good-stacks.folded" recorded-twice/1.folded
cp "$fixtures/text/good-stacks.folded" recorded-twice/1.folded.old
exits 0 tbtool diff -q recorded-twice recorded-twice/1.folded
contains err "1.folded.old counts as one of the runs"

check "the graph shows work that has moved from one caller to another"
printf 'a;work 5000\nb;work 5000\nc;rest 5000\n' >one.folded
printf 'a;work 9000\nb;work 1000\nc;rest 5010\n' >other.folded
exits 0 tbtool diff one.folded other.folded -o -
equal "$(sed -n 's/.*<title>\([a-z]*\) .*significant change: \(.\).*/\1\2/p' out | sort | xargs)" "work+ work-"

check "a compiler's copies of a function are that function"
printf 'hot.part.0.constprop.3 900\nhot.isra.0 100\nmain.part.add 5\n' >one.folded
printf 'hot 1000\nmain.part.add 5\n' >other.folded
exits 0 tbtool diff one.folded other.folded --json
says out '[.rows[] | [.name, .change]] == [["hot", 0], ["main.part.add", 0]]'

# samples_of COUNT FRAME
samples_of() {
    awk -v count="$1" -v frame="$2" 'BEGIN {
        for (i = 0; i < count; i++) printf "app 1 1.%06d: 1000 cpu-clock:\n\t1000 %s\n\n", i, frame
    }'
}

check "modules that share a base name within a run stay apart"
{ samples_of 100 'run+0x1 (/old/a/index.js)' && samples_of 900 'run+0x1 (/old/b/index.js)'; } >one.txt
{ samples_of 900 'run+0x1 (/new/a/index.js)' && samples_of 100 'run+0x1 (/new/b/index.js)'; } >other.txt
exits 6 tbtool diff one.txt other.txt --json --fail-over 5
says out '[.rows[] | [.module, .change]] == [["/new/a/index.js", 80], ["/new/b/index.js", -80]]'

check "unnamed code under two file names draws a warning"
samples_of 100 '[unknown] (/nowhere/old-build)' >one.txt
samples_of 100 '[unknown] (/nowhere/new-build)' >other.txt
exits 0 tbtool diff one.txt other.txt
contains err "old-build has gone and new-build has come"

check "the threads of one node process are one run, also where a pid comes again"
mkdir node
for name in 100000.7.0.001 100001.7.1.002 100001.7.2.003 100005.7.0.001 100005.7.1.002 100005.8.0.001; do
    cp "$fixtures/v8/good-nodes.cpuprofile" node/CPU.20260301.$name.cpuprofile
done
exits 0 tbtool diff node "$fixtures/v8/good-nodes.cpuprofile" --json
says out '.runs_before == 3 and .before == 2 * .after'
