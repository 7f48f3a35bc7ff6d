#!/bin/sh
# split --append and --keep, and reading a ring while it is filled
. "$SOURCE_DIR/tests/cli/salvaging.sh"

run=$fixtures/perf/good-callchains.data
stream=$fixtures/perf/good-pipe.data
total=$(samples_in "$run")

fill() {
    exits 0 tbtool split "$run" --no-symbols --to tb --duration 50ms "$@"
}

check "--append goes on after the parts, and -f spares a ring"
fill -o ring --append
cksum ring/* >before
count=$(wc -l <before)
fill -o ring --append -f
equal "$(samples_in ring)" $((2 * total))
cksum ring/* | head -n "$count" | same_files - before
exits 2 tbtool split "$run" -f --duration 1s -o ring
contains err --append
equal "$(samples_in ring)" $((2 * total))

check "--keep deletes its own oldest parts, and no file that has only the name of one"
cp ring/part-0000001.tb copy
mv copy ring/part-0000001.tb
echo changed >>ring/part-0000002.tb
echo mine >ring/part-0000003.tb.part
echo mine >ring/part-9999999.txt
others="ring/part-0000001.tb ring/part-0000002.tb ring/part-0000003.tb.part ring/part-9999999.txt"
# shellcheck disable=SC2086
cksum $others >before
room=$((3 * $(size_of ring/part-0000003.tb)))
fill -o ring --append --keep ${room}B --report report.json
says report.json '.output.deleted_parts > 0'
# shellcheck disable=SC2086
cksum $others | same_files - before
# shellcheck disable=SC2086
rm $others
[ "$(cat ring/* | wc -c)" -le $room ] || fail "the ring is too large"
test -s "ring/part-$(printf %07d $((3 * count))).tb"

check "--keep TIME goes by the samples' times"
fill -o aged --keep 120ms
tbtool info --json aged >out
says out '.duration_ns >= 120e6 and .duration_ns < 220e6'
for wrong in 100 0s 5x; do
    exits 2 tbtool split "$run" --duration 1s --keep $wrong -o refused
done
exits 2 tbtool split "$run" --size 2M --keep 1M -o refused
absent refused

head -c 30001 "$stream" >beginning
received=$(samples_in beginning)
mkfifo recorder
for format in tb perf; do
    check "a growing ring of $format has one writer and any readers, and outlives SIGKILL"
    tbtool split --no-symbols --to $format --duration 100ms --append -o $format <recorder &
    tool=$!
    exec 3>recorder
    cat beginning >&3
    eventually holds_at_least "$received" $format
    test -s $format/*.part
    exits 0 tbtool convert $format -o $format-growing.tb
    equal "$(samples_in $format-growing.tb)" "$received"
    exits 2 tbtool split "$run" --duration 1s --append -o $format
    contains err "another split"
    kill -KILL $tool
    wait $tool || true
    exec 3>&-
    exits 1 tbtool verify $format
    fill -o $format --append --report report.json
    says report.json '.output.salvaged_parts == 1'
    absent $format/*.part
    exits 0 tbtool verify $format
    equal "$(samples_in $format)" $((received + total))
done

check "a part that goes after the directory was listed is left out"
fill -o shrinking
gone=$(samples_in shrinking/part-0000002.tb)
tbtool merge recorder shrinking -o rest.tb 2>err &
tool=$!
exec 3>recorder
rm shrinking/part-0000002.tb
cat "$stream" >&3
exec 3>&-
wait $tool
contains err "part-0000002.tb was deleted"
equal "$(samples_in rest.tb)" $((total - gone + $(samples_in "$stream")))
exits 4 tbtool merge shrinking shrinking/part-0000002.tb -o missing.tb

check "a ring of traces from a pipe is told to write nothing before the end"
gzip <"$fixtures/perf/good-pipe.data" |
    exits 0 tbtool split --to trace-json --duration 1s --append -o late
contains err "a ring needs --to tb"
