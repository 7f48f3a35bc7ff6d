#!/bin/sh
# Commands compose through pipes, and perf.data survives the way through .tb.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
perf=$fixtures/perf

# piped FILE COMMAND...: unlike a redirection, this cannot be read twice.
piped() {
    piped_file=$1
    shift
    # shellcheck disable=SC2002
    cat "$piped_file" | "$@"
}

for name in callchains two-events fixed-period group dwarf; do
    check "good-$name keeps every record through .tb"
    exits 0 tbtool convert "$perf/good-$name.data" -o $name.tb
    exits 0 tbtool convert $name.tb -o $name.data
    equal "$(records_of $name.data)" "$(records_of "$perf/good-$name.data")"
done

for name in callchains group dwarf compressed pipe; do
    check "good-$name gives the same samples from a pipe, and through pipe mode"
    rows_of "$perf/good-$name.data" >wanted
    piped "$perf/good-$name.data" rows_of - | same_files wanted -
    tbtool convert -q --to perf -c "$perf/good-$name.data" >stream
    equal "$(number_at stream 8 8)" 16
    piped stream rows_of - | same_files wanted -
done

check "standard input goes to standard output, along a whole pipeline"
piped "$perf/good-pipe.data" must tbtool convert | must tbtool downsample --factor 10 |
    must tbtool salvage | tbtool verify --json >out
says out ".status == \"sound\" and .format == \"tb\" and
    (.samples - $(samples_in "$perf/good-pipe.data") / 10 | fabs) <= 1"

check "recordings in a row are one input"
for name in pipe callchains; do
    cat "$perf/good-$name.data" "$perf/good-$name.data" | tbtool verify --json >out
    says out ".status == \"sound\" and .samples == 2 * $(samples_in "$perf/good-$name.data")"
done

check "a killed recording is salvaged from a pipe"
piped "$perf/bad-killed.data" must tbtool salvage -q | tbtool verify --json >out
says out ".status == \"sound\" and .samples == $(samples_in "$perf/bad-killed.data")"

check "the bytes do not depend on the threads"
for codec in zstd zlib; do
    tbtool convert -q -j 1 --codec $codec -c "$fixtures/tb/good-two-segments.tb" >$codec.tb
    must tbtool convert -q -j 4 --codec $codec -c "$fixtures/tb/good-two-segments.tb" |
        same_files $codec.tb -
done

check "a named pipe and /dev/stdout are written to, not replaced"
mkfifo fifo
cat fifo >received.tb &
exits 0 tbtool convert callchains.tb -o fifo
wait $!
exits 0 tbtool convert callchains.tb -o /dev/stdout
same_files out received.tb
[ -p fifo ] || fail "the named pipe was replaced"

check "a closed pipe gives exit code 4, and no message"
{
    tbtool convert --to csv -c "$fixtures/tb/good-two-segments.tb" 2>err || echo $? >code
} | head -n 1 >/dev/null
equal "$(cat code)" 4
is_empty err

check "empty standard input draws a hint"
exits 3 piped /dev/null tbtool verify
contains err -c

check "what came from a pipe before a failure is kept, and named"
head -c 30001 "$perf/good-pipe.data" >cut.data
exits 1 piped cut.data tbtool convert -o kept.tb
absent kept.tb
contains err kept.tb.part
salvages kept.tb.part rescued.tb
keeps_at_least "$(samples_in cut.data)" rescued.tb "$perf/good-pipe.data"
