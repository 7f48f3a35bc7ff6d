#!/bin/sh
# Perfetto traces beside other things: other recordings, other formats, and parts by thread.
. "$SOURCE_DIR/tests/cli/common.sh"

# bytes NUMBER...
bytes() {
    for number; do
        printf '%b' "\\0$(printf %o "$number")"
    done
}

# nested TAG...: standard input, of less than 128 bytes, as the field with that tag.
nested() {
    content=$(mktemp "$scratch/field.XXXXXX")
    cat >"$content"
    bytes "$@" "$(size_of "$content")"
    cat "$content"
}

# packet: standard input as a packet of sequence 1.
packet() {
    { bytes 80 1 && cat; } | nested 10
}

# track: standard input as a track's descriptor.
track() {
    nested 226 3 | packet
}

# slice TRACK TIME: it lasts 5 ns, and its beginning has a value for the counter on track 3.
slice() {
    { bytes 64 "$2" && { bytes 72 1 88 "$1" 248 1 3 96 7 && printf work | nested 186 1; } | nested 90; } | packet
    { bytes 64 $(($2 + 5)) && bytes 72 2 88 "$1" | nested 90; } | packet
}

# trace START: a process on track 1, its thread on 2, that thread's counter on 3, and a track of the
# process on 4.
trace() {
    { bytes 64 "$1" && bytes 16 1 | nested 170 4; } | packet
    { bytes 8 1 && { bytes 8 10 && printf 'browser --flag' | nested 50; } | nested 26; } | track
    { bytes 8 2 && bytes 8 10 16 11 | nested 34; } | track
    { bytes 8 3 40 2 66 0 && printf thread-clock | nested 18; } | track
    bytes 8 4 40 1 | track
    slice 2 $(($1 + 10))
    slice 4 $(($1 + 20))
}

# starts FILE: how many of its packets say that tracing has started.
starts() {
    od -An -v -tu1 "$1" | tr -s ' \n' '  ' | awk '{ print gsub(/ 170 4 2 16 1 /, " ") }'
}

trace 1 >early.pftrace
trace 50 >late.pftrace

check "a process's name leaves out its options"
exits 0 tbtool info --json early.pftrace
says out '.processes[0].name == "browser"'

check "a trace stays one in a file whose name tells no format"
exits 0 tbtool convert early.pftrace -o copy
same_files early.pftrace copy

check "a part for what has no thread is named after its process, and has the counters that it uses"
exits 0 tbtool split --by thread early.pftrace -o parts
contains parts/*-pid10.pftrace thread-clock

check "in a merge, the start of one recording does not hide the ftrace events of another"
exits 0 tbtool merge parts/* -o one.pftrace
equal "$(starts one.pftrace)" 1
exits 0 tbtool merge early.pftrace late.pftrace -o two.pftrace
equal "$(starts two.pftrace)" 0

check "a further track belongs to its thread"
{ cat early.pftrace && bytes 8 5 40 2 | track && slice 5 12; } >further.pftrace
tbtool convert -q further.pftrace -o further.tb
tbtool convert -q further.pftrace -o further.trace.json
tbtool convert -q further.trace.json -o further.back.pftrace
tbtool redact -q --names further.pftrace -o further.redacted.pftrace
for trace in further.*; do
    exits 0 tbtool info --json "$trace"
    says out '.spans.threads == 1 and .spans.finished == 2'
    exits 0 tbtool top --json --by thread --tid 11 "$trace"
    says out '[.rows[].self] == [10]'
done

check "spans that overlap have the same self times as in the JSON that they came from"
cat >overlaps.json <<'TRACE'
[{"ph": "X", "name": "outer", "pid": 1, "tid": 2, "ts": 10, "dur": 30},
 {"ph": "X", "name": "longer", "pid": 1, "tid": 2, "ts": 20, "dur": 40.5},
 {"ph": "X", "name": "longest", "pid": 1, "tid": 2, "ts": 30, "dur": 50},
 {"ph": "X", "name": "longer", "pid": 1, "tid": 2, "ts": 50.25, "dur": 20}]
TRACE
tbtool convert -q overlaps.json -o overlaps.pftrace
tbtool convert -q overlaps.pftrace -o overlaps.trace.json
tbtool convert -q overlaps.trace.json -o overlaps.back.pftrace
tbtool redact -q overlaps.pftrace -o overlaps.redacted.pftrace
tbtool split -q --duration 25us overlaps.trace.json -o overlaps.parts
for trace in overlaps.*; do
    exits 0 tbtool top --json "$trace"
    says out '(.rows | map({(.name): .self}) | add) == {outer: 10000, longer: 30000, longest: 30000}'
    exits 0 tbtool info --json "$trace"
    says out '.spans.threads == 1'
done
