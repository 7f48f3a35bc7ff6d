#!/bin/sh
# What is different on a terminal.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
script -qec true /dev/null </dev/null >/dev/null 2>&1 || skip "util-linux's script cannot make a terminal here"

on_terminal() {
    SHELL=/bin/sh script -qec "$1" /dev/null </dev/null
}

long=$fixtures/tb/good-two-segments.tb
zeroed "$long" 2000 10000 >lost.tb
garbled lost.tb $(($(size_of "$long") - 50)) 50 >damaged.tb

check "a map shows where the damage is"
exits 1 on_terminal 'tbtool verify damaged.tb'
grep -Eq '\[\.+X+\.+r+\]' out || fail "no map: $(cat out)"
exits 1 tbtool verify damaged.tb
lacks out "[."

check "binary data is not written there, but text is"
cp "$fixtures/tb/good-names-only.tb" run.tb
exits 2 on_terminal 'tbtool convert -c run.tb'
contains out terminal
exits 0 on_terminal 'tbtool convert -c --to csv run.tb'
contains out time_ns

check "nobody is left waiting to type a profile"
exits 2 on_terminal 'tbtool verify'
contains out "no input"

check "a slow input shows progress"
feed() {
    until grep -qs '/s' shown; do
        cat run.tb
        sleep 0.2
    done
}
mkfifo slow
on_terminal 'tbtool convert slow -o slow.tb' >shown &
feed >slow &
feeder=$!
stop_feeding() {
    kill $feeder 2>/dev/null || true
    return "$1"
}
trap 'set +e; stop_feeding $?; end_test' EXIT
eventually grep -q 'wrote slow.tb' shown
contains shown "B/s"
