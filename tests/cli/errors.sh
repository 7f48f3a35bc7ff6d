#!/bin/sh
# Each failure has its exit code and one clear line, changes no input, and leaves no half output.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
original=$fixtures/perf/good-callchains.data
cp "$original" run.data

# refuses CODE TEXT COMMAND...
refuses() {
    refusal_code=$1 refusal_text=$2
    shift 2
    exits "$refusal_code" "$@"
    equal "$(wc -l <err)" 1
    contains err "$refusal_text"
}

: >empty
echo 'Dear diary,' >diary
noise 5000 >random
mkdir folder
for command in verify salvage convert info top 'downsample --factor 2'; do
    check "$command on what is no profile"
    # shellcheck disable=SC2086
    set -- tbtool $command
    refuses 3 "empty: is empty" "$@" empty
    refuses 3 "diary: not a profile" "$@" diary
    refuses 3 "random: not a profile" "$@" random
    refuses 3 "folder: is a directory" "$@" folder
    refuses 4 "missing: cannot open" "$@" missing
done
equal "$(echo ./*)" "./diary ./empty ./err ./folder ./out ./random ./run.data"

check "a forced format that does not fit finds nothing"
exits 3 tbtool salvage --from tb run.data
exits 3 tbtool salvage --from perf random

check "one bad input does not stop the others"
exits 4 tbtool convert missing run.data
exits 0 tbtool verify run.tb

check "only -f replaces an output, and writes past a .part that is somebody else's"
echo precious | tee taken.tb >begun.tb.part
refuses 2 "add -f" tbtool convert run.data -o taken.tb
refuses 2 "begun.tb.part" tbtool convert run.data -o begun.tb
equal "$(cat taken.tb begun.tb.part | xargs)" "precious precious"
exits 0 tbtool convert -f run.data -o taken.tb
exits 0 tbtool convert -f run.data -o begun.tb
same_files run.tb taken.tb
same_files run.tb begun.tb
equal "$(echo begun.tb*) $(cat begun.tb.part)" "begun.tb begun.tb.part precious"

check "an input is never an output, by any name"
ln -s run.data symbolic.data
ln run.data hard.data
for name in run.data ./run.data symbolic.data hard.data; do
    refuses 2 "is an input" tbtool salvage -f run.data -o $name
    refuses 2 "is an input" tbtool verify run.data --report $name
done
refuses 2 "is an input" sh -c 'tbtool convert -c run.data >>run.data'
ln run.data next.tb.part
refuses 2 "is an input" tbtool convert -f next.tb.part -o next.tb
exits 0 tbtool convert --to perf run.data
exits 0 tbtool verify run.converted.data
same_files "$original" run.data

check "an output that cannot be made"
refuses 4 "nowhere/run.tb: cannot create" tbtool convert run.data -o nowhere/run.tb
refuses 4 "folder: cannot open" tbtool convert run.data -o folder
refuses 4 "nowhere/report: cannot create" tbtool verify run.data --report nowhere/report

# A limit on the size of files stands in for a disk that fills up.
cramped() (
    ulimit -f 8
    # A coverage build could not write its counts either.
    export GCOV_PREFIX="$scratch/counts" GCOV_ERROR_FILE=/dev/null
    "$@"
)

for output in large.tb large.data large.csv; do
    check "no room for $output leaves nothing of it"
    refuses 4 "$output: cannot write" cramped tbtool convert --no-symbols run.data -o $output
    absent $output $output.part
done

check "no room leaves the file that -f was to replace"
exits 4 cramped tbtool convert -f run.data -o taken.tb
same_files run.tb taken.tb

check "no room for what came from a pipe keeps the .part"
refuses 4 large.data.part cramped sh -c \
    "cat '$fixtures/perf/good-pipe.data' 2>/dev/null | tbtool convert -o large.data"
absent large.data
holds_at_least 1 large.data.part || fail "the .part holds no sample"

check "no room for a temporary file names TMPDIR"
refuses 4 TMPDIR sh -c 'cat run.data 2>/dev/null | TMPDIR=nowhere tbtool verify'

if [ -c /dev/full ]; then
    check "a full device"
    refuses 4 "No space" tbtool convert --no-symbols run.data -o /dev/full
    refuses 4 "No space" tbtool verify run.data --report /dev/full
    for command in 'convert --no-symbols -c' verify 'verify --json' --help; do
        refuses 4 "standard output: cannot write" sh -c "tbtool $command \$0 >/dev/full" \
            "$([ "$command" = --help ] && echo verify || echo run.data)"
    done
fi
