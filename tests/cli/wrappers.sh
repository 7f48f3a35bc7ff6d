#!/bin/sh
# Inputs are read through gzip and zstd, as far as those decode.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
perf=$fixtures/perf

# zstd decodes whole blocks of 128 KiB, so this has to be longer than one.
exits 0 tbtool salvage "$perf/bad-killed.data" -o run.data
total=$(samples_in run.data)
exits 0 tbtool convert --no-symbols run.data -o run.tb
cp "$perf/good-pipe.data" pipe.data

for wrapper in gzip:gz zstd:zst; do
    program=${wrapper%:*} ending=${wrapper#*:}
    if ! command -v "$program" >/dev/null; then
        echo "not checked: $program is not installed"
        continue
    fi
    for file in run.data pipe.data run.tb; do
        check "$file reads the same through $program, from a file and from a pipe"
        $program <$file >"$file.$ending"
        exits 0 tbtool verify "$file.$ending"
        rows_of $file >wanted
        rows_of "$file.$ending" | same_files wanted -
        $program <$file | rows_of - | same_files wanted -
    done
    wrapped=run.data.$ending
    size=$(size_of "$wrapped")

    check "several $program members make one input"
    { head -c 9999 run.data | $program && bytes_from run.data 9999 | $program; } >members
    exits 0 tbtool verify --json members
    says out ".samples == $total"

    check "a cut $program file gives what decodes, and the output drops the ending"
    head -c $((size * 3 / 4)) "$wrapped" >"cut.data.$ending"
    finds_damage "cut.data.$ending" "any(.damage[]; .detail | contains(\"$program\"))"
    exits 0 tbtool salvage -f "cut.data.$ending"
    keeps_at_least $((total / 3)) cut.salvaged.data run.data

    check "a wrong $program checksum is damage, though every record looks right"
    garbled "$wrapped" $((size - 4)) 4 >wrong-sum
    finds_damage wrong-sum "any(.damage[]; .detail | contains(\"$program\"))"
    exits 1 tbtool convert wrong-sum -o stopped.tb
    absent stopped.tb

    check "damage inside $program keeps what precedes it"
    zeroed "$wrapped" $((size * 3 / 4)) 64 >holed
    salvages holed result.data
    rows_of run.data | head -n $((total / 3)) | cut -d, -f1-8 >wanted
    rows_of result.data | head -n $((total / 3)) | cut -d, -f1-8 | same_files wanted -

    check "a $program file that is cut before anything decodes is unusable"
    head -c 20 "$wrapped" >stump
    exits 3 tbtool salvage stump
    contains err "$program"
done
