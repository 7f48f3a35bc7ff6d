#!/bin/sh
# Input past each limit in doc/limits.md gets a clear answer, within 1 GiB of address space.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

# A sanitizer reserves far more than that for itself.
if grep -q '^INSTRUMENT_FLAGS = .*-fsanitize' "$BUILD_DIR/Makefile"; then
    echo "the address space is not limited in this build"
else
    # shellcheck disable=SC3045
    ulimit -v 1048576
fi
mebibyte=1048576

# refuses TEXT ARGUMENT...
refuses() {
    text=$1
    shift
    exits 3 timeout 120 tbtool "$@"
    contains err "$text"
}

# repeat COUNT TEXT
repeat() {
    yes "$2" | head -n "$1" | tr -d '\n'
}

# little WIDTH NUMBER: the number in so many bytes.
little() {
    for byte in $(seq 0 $(($1 - 1))); do
        printf '%b' "\\0$(printf %o $(($2 >> 8 * byte & 255)))"
    done
}

# gzip ends with the same checksum that a .tb uses.
checksum_of() {
    gzip -c "$1" | tail -c 8 | head -c 4
}

# chunk LENGTH PAYLOAD-FILE: the first data chunk of a .tb, with good checksums.
chunk() {
    {
        printf '\211TBCH\r\n\032\001\001\0\0'
        little 4 "$1"
        head -c 68 /dev/zero
        checksum_of "$2"
    } >header
    cat header && checksum_of header && cat "$2"
}

check "a wrapper may not unpack without bound"
# A zstd frame with a window of 1 MiB, whose blocks each stand for 128 KiB of zeros.
{ printf '\050\265\057\375\0\120' && repeat 2400 abcb | tr abc '\002\000\020'; } >bomb.zst
refuses "limit for decompression" verify --from folded bomb.zst
printf '\050\265\057\375\0\220\061\0\0a;b 1\n' >window.zst
refuses "window of 128 MiB" verify window.zst

check "a format that is read whole has a size"
dd if=/dev/null of=large bs=$mebibyte seek=257 2>/dev/null
for format in pprof oprofile opreport; do
    refuses "limit of 256 MiB" verify --from $format large
done

check "a .tb chunk has a size, stored and unpacked"
printf '\002\001\200\200\200\200\001\001x' >column
chunk $((128 * mebibyte + 1)) column >stored.tb
refuses "limit of 128 MiB" verify stored.tb
chunk "$(size_of column)" column >unpacked.tb
refuses "limit of 128 MiB" verify unpacked.tb

check "a compressed perf record has a size"
{
    printf PERFILE2 && little 8 16
    little 4 81 && little 2 0 && little 2 $((8 + $(size_of bomb.zst)))
    cat bomb.zst
} >bomb.data
refuses "limit of 256 MiB" verify bomb.data

check "XML has a depth, a width and a size"
{ echo '<bag>' && repeat 128 '<a>'; } >deep.xml
refuses "limit of 128 nested elements" verify deep.xml
{ echo '<bag' && seq 9000 | sed 's/.*/a&=""/'; } >wide.xml
refuses "limit of 1024 attributes" verify wide.xml
{ echo '<bag>' && repeat $mebibyte '<a/>'; } >long.xml
refuses "limit of 4 MiB" verify long.xml

check "a report has only so many events"
{
    echo '<profile schemaversion="3.1"><setup>'
    seq 65537 | sed 's|.*|<eventsetup eventname="E&" setupcount="1"/>|'
} >events.xml
refuses "limit of 65536" verify --from opreport events.xml

check "a count is not spelt out until the disk is full"
for word in 0 3 0 10000 0 100000001 1 4096 0 1 0; do
    little 8 $word
done >vast.cpu
refuses "limit of 100,000,000" convert vast.cpu -o vast.data
[ ! -e vast.data.part ] || fail "a refusal left its output"

check "a binary's notes are not read without end"
mkdir -p root/opt/demo
{
    printf '\177ELF\002\001\001' && head -c 9 /dev/zero
    little 2 3 && little 2 62 && little 4 1 && little 8 0 && little 8 64 && head -c 12 /dev/zero
    little 2 64 && little 2 56 && little 2 4000 && head -c 6 /dev/zero
    # Each segment is a note of most of a MiB, and of another size.
    LC_ALL=C awk 'BEGIN {
        for (i = 0; i < 4000; i++)
            for (j = 0; j < 56; j++)
                printf "%c", j == 0 ? 4 : j == 32 ? i % 256 : j == 33 ? int(i / 256) : j == 34 ? 15 : 0
    }'
    head -c $mebibyte /dev/zero
} >root/opt/demo/workload
exits 0 timeout 120 tbtool top "$fixtures/perf/good-group.data" --symfs root
contains err "workload is not used"

check "a stack or a line past its limit is damage, and costs only itself"
{ repeat 65535 'f;' && echo 'f 1' && repeat 65536 'f;' && echo 'f 2'; } >deep.folded
exits 1 tbtool verify --from folded deep.folded
contains out "line 2 is impossibly large"
contains out "1 sample can be read"
{ head -c $((65 * mebibyte)) /dev/zero | tr '\0' f && printf ';g 1\nmain;work 2\n'; } >long.folded
exits 1 tbtool verify --from folded long.folded
contains out "2 samples can be read"

check "a name is cut at its limit"
{ head -c $((2 * mebibyte)) /dev/zero | tr '\0' f && echo ' 1'; } >name.folded
equal "$(must tbtool convert -q --from folded name.folded --to folded -c | wc -c)" $((mebibyte + 3))

check "a trace's event that is too deep or too long costs only itself"
around() {
    printf '[{"ph":"i","name":"before","ts":1},\n{"ph":"i","name":"large","ts":2,"args":{"a":'
    cat
    printf '}},\n{"ph":"i","name":"after","ts":3}]'
}
{ repeat 1100 '[' && repeat 1100 ']'; } | around >deep.json
exits 1 tbtool verify deep.json
contains out "limit of 1024 levels"
contains out "2 samples can be read"
{ printf '"' && head -c $((65 * mebibyte)) /dev/zero | tr '\0' f && printf '"'; } | around >long.json
exits 1 tbtool verify long.json
contains out "limit of 64 MiB"
contains out "2 samples can be read"

check "a packet or a chunk that claims gigabytes gets no memory for them"
trace=$fixtures/perfetto/good-plain.pftrace
{ cat "$trace" && printf '\n\377\377\377\377\007' && cat "$trace"; } >claims.pftrace
exits 1 tbtool verify claims.pftrace
contains out "(6 bytes): packets do not decode"
recording=$fixtures/jfr/good-closed.jfr
{ head -c 8 "$recording" && printf '\0\0\0\0\77\0\0\0' && tail -c +17 "$recording"; } >claims.jfr
exits 1 tbtool verify claims.jfr
contains out "600 samples can be read"
