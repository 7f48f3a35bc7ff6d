#!/bin/sh
# Reports, unfinished files and split -f spare what is the user's, or another job's.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
stream=$fixtures/perf/good-pipe.data
cp "$fixtures/perf/good-callchains.data" run.data
cp "$fixtures/perf/good-two-events.data" other.data

check "--report replaces no file of the user's, and then no work is done"
echo '{"file": "mine"}' >mine.json
tbtool verify --json run.data >mixed.json
echo remark >>mixed.json
for file in other.data mine.json mixed.json; do
    cp $file saved
    exits 2 tbtool salvage -f --report $file run.data
    contains err "not an earlier report"
    same_files $file saved
    absent run.salvaged.data
done

check "it replaces an empty file, and the report of a job that succeeded or failed"
: >report.json
exits 0 tbtool verify run.data other.data --report report.json
equal "$(jq -r .file report.json | xargs)" "run.data other.data"
exits 4 tbtool verify missing --report report.json
exits 0 tbtool verify run.data --report report.json
equal "$(jq -r .file report.json)" run.data

check "the report is no output"
mkdir folder
exits 2 tbtool convert -f run.data -o both --report folder/../both
exits 2 tbtool convert -f run.data --report run.tb
exits 2 tbtool convert -f run.data --report run.tb.part
exits 2 tbtool split -f --size 1G run.data --report run.parts
exits 2 tbtool split -f --size 1G run.data --report run.parts/part-0000001.data
absent both run.tb run.tb.part run.parts
ln report.json linked.json
exits 2 tbtool convert -f run.data -o linked.json --report report.json
equal "$(jq -r .file report.json)" run.data

check "it may lie among the parts"
exits 0 tbtool split --size 1G run.data -o beside --report beside/report.json
equal "$(jq .output.parts beside/report.json)" 1

check "of two inputs with one default output, the second is refused"
tbtool convert -q --no-symbols other.data -o run.pb.gz
exits 2 tbtool convert -f --no-symbols run.data run.pb.gz
contains err "was just written"
equal "$(samples_in run.tb)" "$(samples_in run.data)"
exits 2 tbtool split -f --no-symbols --size 1G run.data run.pb.gz
equal "$(echo run.parts/*)" run.parts/part-0000001.data

# start FILE COMMAND...: leaves the command, as $tool, waiting for more input once it has made FILE.
mkfifo feed
start() {
    awaited=$1
    shift
    "$@" --no-symbols <feed 2>first.err &
    tool=$!
    exec 3>feed
    cat "$stream" >&3
    eventually test -s "$awaited"
}

finishes_with() {
    exec 3>&-
    code=0
    wait "$tool" || code=$?
    equal "$code" "$1"
}

check "a second job on one output is refused, and the first one's is whole"
start shared.tb.part tbtool convert -f -o shared.tb
exits 2 tbtool convert -f run.data -o shared.tb
contains err "another job"
exits 2 tbtool convert run.data -o shared.tb
finishes_with 0
equal "$(samples_in shared.tb)" "$(samples_in "$stream")"

check "without -f, a file that appears meanwhile stays"
start late.tb.part tbtool convert -o late.tb
echo mine >late.tb
finishes_with 2
equal "$(cat late.tb)" mine

check "a job whose .part was replaced neither publishes nor removes that file"
start swapped.tb.part tbtool convert -f -o swapped.tb
rm swapped.tb.part
echo mine >swapped.tb.part
finishes_with 4
absent swapped.tb
equal "$(cat swapped.tb.part)" mine

check "-f gets past what a killed job left"
start killed.tb.part tbtool convert -o killed.tb
kill -KILL "$tool"
finishes_with 137
exits 2 tbtool convert run.data -o killed.tb
exits 0 tbtool convert -f run.data -o killed.tb
equal "$(samples_in killed.tb)" "$(samples_in run.data)"

check "a second split into one directory is refused"
start busy/part-0000001.tb.part tbtool split --size 1G --to tb -o busy
exits 2 tbtool split -f --size 1G run.data -o busy
contains err "another split"
finishes_with 0
equal "$(samples_in busy/*)" "$(samples_in "$stream")"

cut() {
    tbtool split --no-symbols run.data "$@"
}

for format in perf folded; do
    check "split -f removes its $format parts, and nothing that only looks like one"
    rm -rf cut
    cut -q --duration 50ms --to $format -o cut
    first=$(echo cut/part-0000001.*)
    ending=${first#*.}
    echo mine | tee cut/part-0000002-remarks.txt "$first.orig" >"cut/part-0000003.$ending"
    cp -p "$first" "cut/part-0000001-backup.$ending"
    ln "$first" "cut/part-0000098.$ending"
    mv "cut/part-0000004.$ending" "cut/part-0000004-slow.$ending"
    exits 0 cut -f --size 1G --to $format -o cut
    contains err "and 5 more stay"
    set -- cut/*
    equal $# 7
    equal "$(cat cut/*.txt "$first.orig" cut/part-0000003.* | xargs)" "mine mine mine"

    check "a file of the user's that has a new part's name stops it, and nothing changes"
    cksum cut/* >before
    exits 2 cut -f --duration 50ms --to $format -o cut
    contains err "part-0000003.$ending: is in the way"
    cksum cut/* | cmp - before
done

check "from a pipe, that name is passed over"
mkdir live
echo mine >live/part-0000002.tb
# shellcheck disable=SC2002
cat "$stream" | exits 0 tbtool split -f --no-symbols --duration 40ms --to tb -o live
equal "$(cat live/part-0000002.tb)" mine
tbtool merge -q live/part-000000[134].tb -o live.tb
equal "$(samples_in live.tb)" "$(samples_in "$stream")"

# A plain copy has no marks, like the parts of release 1.0.
copy_parts() {
    rm -rf marked unmarked
    cut -q "$@" -o marked
    mkdir unmarked
    cp marked/* unmarked
    touch -t 200001010000 unmarked/*
}

for format in perf tb csv svg speedscope firefox; do
    check "$format parts without marks are known by their content"
    copy_parts --by thread --to $format
    set -- unmarked/*
    cp "$2" "unmarked/part-0000099.${2#*.}"
    exits 0 cut -f --size 1G --to tb -o unmarked
    equal "$(echo unmarked/*)" "unmarked/part-0000001.tb unmarked/part-0000099.${2#*.}"
done

check "where the content does not tell, they stay"
copy_parts --duration 50ms --to folded
exits 2 cut -f --duration 1h --to folded -o unmarked
same_files marked/part-0000001.folded unmarked/part-0000001.folded
mkdir recordings
cp run.data recordings/part-0000001.data
cp other.data recordings/part-0000002.data
exits 2 cut -f --duration 50ms -o recordings
same_files other.data recordings/part-0000002.data
