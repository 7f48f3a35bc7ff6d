#!/bin/sh
# Secrets in a fresh recording do not get through redact, and perf still reads the result.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
# shellcheck source=secrets.sh
. "$SOURCE_DIR/tests/cli/secrets.sh"
needs_recording

mkdir SECRETdirectory
cat >program.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
__attribute__((noinline)) static void PRIVATEspin(volatile char *text)
{
    while (clock() < CLOCKS_PER_SEC / 10)
        for (int i = 0; i < 100000; i++)
            text[63]++;
}
int main(void)
{
    char text[64];
    snprintf(text, sizeof text, "SECRET%s", "stack");
    printf("%lx\n", (unsigned long)main >> 16);
    PRIVATEspin(text);
    return getenv("TOKEN") == NULL;
}
END
program=$PWD/SECRETdirectory/PRIVATEapp
${CC:-cc} -g -O1 -fPIE -pie -o "$program" program.c || skip "the program cannot be compiled"
TOKEN=SECRETenvironment perf record -q -e cpu-clock -F 300 -d --call-graph dwarf,4096 \
    -o SECRET.data "$program" SECRETargument >address

check "what was planted is in the recording, and in no redacted output"
for planted in stack argument directory; do
    contains SECRET.data "SECRET$planted"
done
keeps_secrets SECRET.data SECRET --inline
keeps_secrets SECRET.data PRIVATE --inline --names

view() {
    # shellcheck disable=SC2016
    must perf script -F comm,tid,time,period,event,ip,sym -G "$@" | output_of awk '{ $6 = ""; print }'
}

check "the host's name and the load address are gone"
tbtool redact -q SECRET.data -o shared.data
tbtool info --json SECRET.data >before
tbtool info --json shared.data >after
contains before "\"$(uname -n)\""
lacks after "\"$(uname -n)\""
perf script -i SECRET.data --show-mmap-events >before
perf script -i shared.data --show-mmap-events >after
contains before "$(cat address)"
lacks after "$(cat address)"

check "perf gives the same samples, and names them by build id or under --symfs"
view -i SECRET.data >before
view -i shared.data >after
contains before PRIVATEspin
equal "$(cut -d ' ' -f 1-5 after)" "$(cut -d ' ' -f 1-5 before)"
equal "$(grep PRIVATEspin after)" "$(grep PRIVATEspin before)"
rm -r "$HOME/.debug"
view -i shared.data --symfs SECRETdirectory >after
equal "$(grep PRIVATEspin after)" "$(grep PRIVATEspin before)"

check "a tracepoint's payload is gone"
if perf record -q -e sched:sched_process_exec -o point.data env TOKEN=1 "$program" >address 2>err; then
    keeps_secrets point.data SECRET
fi
