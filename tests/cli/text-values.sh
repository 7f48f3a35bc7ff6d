#!/bin/sh
# Fractions and signs in folded stacks, and source lines in perf script text.
. "$SOURCE_DIR/tests/cli/common.sh"

refolded() {
    must tbtool convert -q "$1" --to folded -o - | paste -sd'|' -
}

check "fractions and signs come back as they were, also through .tb"
printf 'a;b 0.125\na;c -2.5\na;d 3\n' >signed.folded
equal "$(refolded signed.folded)" "a;b 0.125|a;c -2.5|a;d 3"
exits 0 tbtool convert signed.folded -o signed.tb
equal "$(refolded signed.tb)" "a;b 0.125|a;c -2.5|a;d 3"

check "a fraction at the end of a long file is exact"
awk 'BEGIN { for (i = 0; i < 20000; i++) print "main;work 1"; print "main;late 1.25" }' >late.folded
equal "$(refolded late.folded)" "main;late 1.25|main;work 20000"

check "in a stream it is rounded with a warning, and a late sign is refused"
gzip -c late.folded | tbtool convert - -o rounded.folded 2>messages
exits 0 grep -q "from line 20001 on, counts are rounded" messages
sed 's/1\.25/-1/' late.folded | gzip -c >late.gz
exits 3 tbtool info late.gz

check "names that end in numbers are not written as two counts"
printf 'a;worker\\x201 5\n' >numbered.folded
equal "$(refolded numbered.folded)" 'a;worker\x201 5'

check "source lines are kept"
printf 'dd 5 1.000001: 20 cycles:\n\t 20 in\n  inner.c:3 (inlined)\n\t 20 out (/a)\n  outer.c:9\n\n' \
    >lines.perf.txt
exits 0 tbtool convert --no-symbols lines.perf.txt -o lines.pb.gz
equal "$(gzip -dc lines.pb.gz | LC_ALL=C grep -aoE '(inner|outer)\.c' | sort | paste -sd' ' -)" \
    "inner.c outer.c"
