#!/bin/sh
# A live recording survives whatever ends tbtool. A named pipe stands in for the recorder.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
# A shell starts its background jobs deaf to Ctrl-C, and only env can undo that.
env --default-signal=INT true 2>/dev/null || skip "env cannot reset signals"

stream=$fixtures/perf/good-pipe.data
total=$(samples_in "$stream")
head -c 30001 "$stream" >beginning
received=$(samples_in beginning)
mkfifo recorder

# record OUTPUT: leaves tbtool, as $tool, waiting in the middle of a record. Descriptor 3 feeds it.
record() {
    env --default-signal=INT,HUP tbtool convert --no-symbols -o "$1" <recorder 2>err &
    tool=$!
    exec 3>recorder
    cat beginning >&3
    eventually holds_at_least "$received" "$1.part"
    absent "$1"
}

ends_with() {
    code=0
    wait "$tool" || code=$?
    equal "$code" "$1"
    exec 3>&-
}

for output in killed.tb killed.data; do
    check "what was received is in $output.part without more input, and outlives SIGKILL"
    record $output
    kill -KILL "$tool"
    ends_with 137
    exits 0 tbtool salvage $output.part
    keeps_at_least "$received" "killed.salvaged.${output#*.}" "$stream"
done

check "the first Ctrl-C reads on, and finishes the file"
record finished.tb
kill -INT "$tool"
bytes_from "$stream" 30001 >&3
exec 3>&-
ends_with 0
exits 0 tbtool verify finished.tb
keeps_at_least "$total" finished.tb "$stream"
absent finished.tb.part

# Signals that arrive together count as one. Linux shows whether one is still on its way.
has_got_signals() {
    ! grep -q '^ShdPnd:.*[1-9a-f]$' "/proc/$tool/status"
}

check "a second Ctrl-C stops, and keeps what was read"
record stopped.tb
kill -INT "$tool"
eventually has_got_signals
kill -INT "$tool"
eventually grep stopped.tb.part err
ends_with 130
holds_at_least "$received" stopped.tb.part || fail "samples are lost"

check "SIGTERM keeps what was read"
record terminated.tb
kill -TERM "$tool"
eventually grep terminated.tb.part err
ends_with 143
holds_at_least "$received" terminated.tb.part || fail "samples are lost"

check "SIGTERM keeps what was read a moment ago"
tbtool convert --no-symbols -o sudden.tb <recorder 2>err &
tool=$!
exec 3>recorder
# No pipe holds this much, so tbtool has read most of it when the last cat ends.
for _ in $(seq 60); do
    cat "$stream" >&3
done
kill -TERM "$tool"
eventually grep sudden.tb.part err
ends_with 143
holds_at_least $((30 * total)) sudden.tb.part || fail "samples are lost"

check "a recorder that dies in a record leaves a .part, which the error names"
record orphan.tb
exec 3>&-
ends_with 1
contains err orphan.tb.part
holds_at_least "$received" orphan.tb.part || fail "samples are lost"

check "with a file as input, Ctrl-C leaves no output"
# A billion samples: far more than are written before the signal comes.
cp "$fixtures/tb/good-two-segments.tb" long.tb
for _ in 1 2 3 4 5 6 7 8 9 10 11; do
    cat long.tb long.tb >longer.tb
    mv longer.tb long.tb
done
env --default-signal=INT tbtool convert long.tb -o abandoned.tb 2>err &
tool=$!
eventually test -s abandoned.tb.part
kill -INT "$tool"
ends_with 130
absent abandoned.tb abandoned.tb.part
