#!/bin/sh
# Names go into a .tb, at once or later, and stay there.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

run=$fixtures/perf/good-callchains.data
cp -R "$fixtures/perf/symfs" root

check "without the program, its samples show as module and offset"
exits 0 tbtool top "$run"
contains out "workload+0x"
contains err "found no symbols for"
contains err "/opt/demo/workload"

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
    equal "$(cat err)" ""
done

check "a place to look that does not exist is an error"
exits 4 tbtool top "$run" --symfs root
exits 4 tbtool top "$run" --kallsyms kallsyms
