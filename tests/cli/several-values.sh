#!/bin/sh
# Samples with several values, signs, fractions and labels, in the reports and the viewers' formats.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

# Most of what churn allocates is gone again, and keep allocates little, all of which stays.
awk 'BEGIN {
    print "heap profile: 1: 1 [2: 2] @ heapprofile"
    for (i = 0; i < 3000; i++) {
        keeps = i % 3 == 0
        n = 1 + i * 7919 % 97
        all = keeps ? n : n * (1 + i % 50 * 40)
        live = keeps ? n : i % 11 == 0
        printf "%d: %d [%d: %d] @ 0x%x 0x%x\n", live, live * 512, all, all * 64, 4096 + i, 9000 + i % 13
        printf "#\t0x%x\tmain.%s%d+0x1\t/a.go:1\n", 4095 + i, keeps ? "keep" : "churn", i % 40
        printf "#\t0x%x\tmain.caller%d+0x1\t/a.go:2\n\n", 8999 + i % 13, i % 13
    }
}' >heap.txt
exits 0 tbtool convert heap.txt -o heap.pb.gz

check "thinning keeps each column's total, and moves no share by more than it says"
exits 0 tbtool downsample --factor 10 heap.pb.gz -o thin.pb.gz --report report.json
says report.json '.downsampled[0] | .kept == 300 and .largest_share_change < 0.03'
for column in alloc_objects alloc_space inuse_objects inuse_space; do
    must tbtool top --json -n 0 --event $column heap.pb.gz >before.json
    must tbtool top --json -n 0 --event $column thin.pb.gz >after.json
    equal "$(jq .weight after.json)" "$(jq .weight before.json)"
    jq -s '.[0].weight as $all | (.[1].rows | INDEX(.name)) as $after
        | [.[0].rows[] | .self - ($after[.name].self // 0), .total - ($after[.name].total // 0)]
        | map(fabs) | max / $all' before.json after.json >>changes
done
jq -s 'max' changes >worst
says worst ". - $(jq '.downsampled[0].largest_share_change' report.json) | fabs < 1e-9"

check "info, top and the summaries count the same samples"
exits 0 tbtool convert heap.pb.gz -o heap.tb --report report.json
says report.json '.samples == 3000'
for file in heap.pb.gz heap.tb; do
    equal "$(samples_in $file)" 3000
    equal "$(must tbtool top --json $file | jq .samples)" 3000
    equal "$(must tbtool info --json $file | jq '.events[] | select(.name == "inuse_objects").samples')" \
        "$(must tbtool top --json --event inuse_objects $file | jq .samples)"
done

check "a difference is ranked by size, and refused where a sign has no place"
printf 'main;grew 30\nmain;shrank -70\n' >difference.folded
exits 0 tbtool top --json difference.folded
says out '.weight == -40 and .magnitude == 100 and [.rows[].self] == [-70, 30, 0]'
exits 0 tbtool top difference.folded
contains out "-70.0%"
exits 0 tbtool convert difference.folded --to csv -o -
contains out ",-70,"
exits 2 tbtool convert difference.folded -o difference.svg
contains err "negative values, which svg cannot hold"

check "fractions keep their scale, also when merged with whole numbers"
printf 'main;a 1.25\nmain;b 0.5\n' >fractions.folded
printf 'main;a 2\n' >whole.folded
exits 0 tbtool merge fractions.folded whole.folded --to folded -o -
equal "$(paste -sd'|' out)" "main;a 3.25|main;b 0.5"
exits 0 tbtool top fractions.folded
contains out "standing for 1.75"
exits 0 tbtool convert fractions.folded --to speedscope -o -
says out '.profiles[0] | .weights == [1.25, 0.5] and .endValue == 1.75'

check "labels select, and reach the CSV and the viewers' tracks"
{
    echo 'goroutine profile: total 7'
    for row in 1:north:a 2:south:a 4:south:b; do
        echo "$row" | awk -F: '{
            printf "%d @ 0x1001\n# labels: {\"kind\":\"%s\", \"tenant\":\"%s\"}\n", $1, $3, $2
            printf "#\t0x1000\tmain.wait+0x1\t/a.go:1\n\n" }'
    done
} >labelled.txt
weight_with() {
    must tbtool top --json "$@" labelled.txt | jq .weight
}
equal "$(weight_with --label tenant=south)" 6
equal "$(weight_with --label tenant=south --label kind=a)" 2
equal "$(weight_with --label tenant=south --label tenant=north)" 7
exits 2 tbtool top --label tenant labelled.txt
exits 0 tbtool convert labelled.txt --to csv --columns labels,file,line -o -
contains out ",kind=a tenant=north,/a.go,1"
exits 0 tbtool convert labelled.txt --to speedscope -o -
says out '[.profiles[] | select(.name == "kind=b tenant=south").endValue] == [4]'
exits 0 tbtool convert labelled.txt --to folded -o -
contains err "no place for labels"

check "code without symbols is one frame for each module"
exits 0 tbtool convert --no-symbols "$fixtures/perf/good-callchains.data" --to speedscope -o -
says out '[.shared.frames[].name] | any(. == "[workload]") and all(test("0x") | not)'

check "top fits the terminal"
awk 'BEGIN { printf "main;start"; for (i = 0; i < 300; i++) printf "x"; print "end 5" }' >long.folded
for columns in 50 80; do
    exits 0 env COLUMNS=$columns LC_ALL=C tbtool top long.folded
    equal "$(awk '/startx*\.\.x*end$/ { print length }' out)" $columns
done
