#!/bin/sh
# A well-known format that tbtool does not read is named in the error.
. "$SOURCE_DIR/tests/cli/common.sh"

is_named() {
    exits 3 tbtool info "$1"
    { tbtool info "$1" 2>&1 || true; } | grep -q "is .*$2.*, which tbtool does not read; " ||
        fail "$1 is not called $2"
}

check "by its start"
while IFS='|' read -r what start; do
    printf '%b' "$start" >input
    is_named input "$what"
done <<'END'
Callgrind|# callgrind format\nevents: Ir\nfn=main\n16 20\n17 4\n
Xdebug|version: 1\ncreator: xdebug 3\n\nevents: Time\n\nfn=main\n1 20\n
Cachegrind|desc: I1 cache: 32768 B\ncmd: ./a\nevents: Ir\nfn=main\n1 2\n
Massif|desc: (none)\ncmd: ./a\ntime_unit: i\n
nettrace|Nettrace\0024\0\0\0!FastSerialization.1
pstats|\0373\0251\0003\0372\0001~
CTF|\0301\0037\0374\0301\0\0
trace.dat|\0027\0010Dtracing6\0
ftrace|# tracer: nop\n#\n
gprof|gmon\0001\0\0\0\0
heaptrack|v 10400 3\nX ./a\nI 1000 3e8\n
Tracy|tlZ\0004\0
hprof|JAVA PROFILE 1.0.2\0
Go execution|go 1.22 trace\0\0\0
goroutines|goroutine 1 [running]:\nmain.main()\n
zip|PK\0003\0004\0
xz|\03757zXZ\0\0
bzip2|BZh91AY&SY\0
ELF|\0177ELF\0002\0001
END

check "an archive, also through gzip, and the viewers' files"
echo 'a;b 1' >a.folded
tar cf - a.folded | gzip >archive
is_named archive tar
printf '\334\337JSLB\1\0' >binary
is_named binary JSLB

check "by its name, or by what a directory holds"
printf '\0\0\1\0\7\7' >log.etl
is_named log.etl ETW
mkdir run.trace session
: >session/metadata
is_named run.trace Instruments
is_named session CTF
