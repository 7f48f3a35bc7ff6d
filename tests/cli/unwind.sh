#!/bin/sh
# --unwind, on a recording with stack memory.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

run=$fixtures/perf/good-dwarf.data
symfs=$fixtures/perf/symfs

check "viewer formats unwind by themselves"
tbtool convert -q "$run" --symfs "$symfs" -o direct.folded
contains direct.folded "main;serve;parse_request;multiply "
contains direct.folded "serve;render_page;render_page;render_page;render_page;divide "

check "call chains take the place of stack memory, and the summary counts what fell short"
for output in run.tb run.data; do
    exits 0 tbtool convert "$run" --unwind --symfs "$symfs" -o $output --report report.json
    contains err "libc.so.6"
    equal "$(jq '.unwinding | .samples' report.json)" "$(samples_in "$run")"
    equal "$(jq '.unwinding | .complete + .out_of_stack + .no_binary + .stuck' report.json)" \
        "$(samples_in "$run")"
    equal "$(must tbtool info --json $output | jq .content.stack_memory)" 0
    rm -f again.folded
    tbtool convert -qf $output --symfs "$symfs" -o again.folded
    same_files again.folded direct.folded
done

check "without --unwind a .tb keeps the stack memory, for later"
tbtool convert -q "$run" --symfs "$symfs" -o kept.tb
rm again.folded
tbtool convert -qf kept.tb --symfs "$symfs" -o again.folded
same_files again.folded direct.folded
