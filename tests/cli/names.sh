#!/bin/sh
# Names go into a .tb, at once or later, and stay there.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

run=$fixtures/perf/good-callchains.data
cp -R "$fixtures/perf/symfs" root

# With --symfs, the binaries of the machine that runs the test are left alone.
check "without the program, its samples show as module and offset"
mkdir empty
exits 0 tbtool top "$run" --symfs empty
contains out "workload+0x"

check "the modules without names are listed by their samples"
contains err "found no symbols for /opt/demo/workload"
exits 0 tbtool convert "$run" --symfs empty -o nameless.tb --report report.json
tbtool top -q nameless.tb --by module -n 0 --json >modules.json
jq -es '(.[1].rows | map({(.module // ""): .samples}) | add) as $samples |
    .[0].modules_not_found | map($samples[.]) | length > 2 and . == (sort | reverse)' \
    report.json modules.json >/dev/null || fail "they are out of order: $(cat report.json)"

check "with few descriptors there are all the names, or an error"
tbtool convert -q "$run" --symfs root -o all.folded
# libtool's wrapper is a script, which needs descriptors of its own.
program=$BUILD_DIR/.libs/tbtool
[ -x "$program" ] || program=$BUILD_DIR/tbtool
refusals=0
for limit in $(seq 4 24); do
    code=0
    rm -f few.folded
    # shellcheck disable=SC3045
    (ulimit -n "$limit" && LD_LIBRARY_PATH=$BUILD_DIR/.libs exec "$program" convert -f "$run" \
        --symfs root -o few.folded) 2>err || code=$?
    case $code in
    0) same_files few.folded all.folded ;;
    4) ! grep -q "cannot open a binary" err || refusals=$((refusals + 1)) ;;
    127) contains err "error while loading shared libraries" ;;
    *) fail "it exited with $code: $(cat err)" ;;
    esac
done
equal $code 0
[ $refusals -gt 0 ] || fail "the descriptors never ran out"

check "names can be added to a .tb later"
tbtool top -q "$run" --symfs root -n 0 --json >before.json
contains before.json '"divide"'
tbtool convert -q "$run" --symfs root -o named.tb
tbtool convert -q "$run" --no-symbols -o bare.tb
tbtool convert -q bare.tb --symfs root -o later.tb

check "a rebuilt program is refused by name"
cp "$fixtures/symbols/good-x86-64.so" root/opt/demo/workload
exits 0 tbtool top -q "$run" --symfs root
contains err "root/opt/demo/workload is not used"
contains out "workload+0x"

check "a .tb needs no binaries"
rm -r root
for file in named.tb later.tb; do
    exits 0 tbtool top $file -n 0 --json
    same_files out before.json
    is_empty err
done

check "a place to look that does not exist is an error"
exits 4 tbtool top "$run" --symfs root
exits 4 tbtool top "$run" --kallsyms kallsyms
