#!/bin/sh
# Names and call chains of a fresh recording, against perf's own.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
needs_recording

cc -O2 -fomit-frame-pointer -pthread -o workload "$fixtures/workload.c"
perf record -q -N -e cpu-clock -F 2000 --call-graph dwarf -o run.data ./workload 200

check "each of the program's functions has perf's sample count"
perf report -i run.data --stdio --no-children --no-inline -g none -F sample,sym -d workload |
    awk '$2 == "[.]" && $3 !~ /^0x|@plt|^_init/ { print $3, $1 }' | sort >theirs
must tbtool top -q run.data -n 0 --json | jq -r '.rows[] | "\(.name) \(.samples)"' | sort >ours
contains theirs divide
prints_nothing comm -23 theirs ours

grep -q 'define HAVE_LIBDW' "$BUILD_DIR/config.h" || exit 0
case $(uname -m) in x86_64 | aarch64) ;; *) exit 0 ;; esac

# chains FILE: a line for each sample that has user frames.
chains() {
    perf script -i "$1" --no-inline --ns -F tid,time,ip,sym,dso | grep -v '\[kernel' |
        awk 'BEGIN { RS = "" } NF > 2 { $1 = $1; print }' | sort
}

check "99% of the samples get perf's frames, in a file that is a twentieth of the size"
tbtool convert -q run.data --unwind -o unwound.data
chains run.data >theirs
chains unwound.data >ours
contains theirs parse_request
contains ours parse_request
same=$(comm -12 theirs ours | wc -l)
[ $((same * 100)) -ge $(($(wc -l <theirs) * 99)) ] || fail "only $same samples agree"
[ $(($(size_of unwound.data) * 20)) -le "$(size_of run.data)" ] || fail "the file is too large"
