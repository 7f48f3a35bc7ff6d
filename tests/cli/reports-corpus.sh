#!/bin/sh
# top and info on other people's recordings.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
needs_corpus

check "top's rows add up to the weight that info gives the event"
for file in "$corpus"/perf/*.data; do
    tbtool info --json "$file" >info.json 2>err || [ $? -eq 1 ] || fail "$file: $(cat err)"
    tbtool top -n 0 --json "$file" >top.json 2>err || [ $? -eq 1 ] || fail "$file: $(cat err)"
    says info.json 'has("events")'
    says top.json 'has("rows")'
    agrees=$(jq --slurpfile info info.json '.event as $event | ([.rows[].self] | add // 0) ==
        ([$info[0].events[] | select(.name == $event) | .weight] | add // 0)' top.json)
    equal "$file $agrees" "$file true"

    # These come from other machines, so nothing here may lend its names to them. Those that
    # simpleperf recorded are in the file.
    case $file in *simpleperf-*) continue ;; esac
    equal "$file $(jq -c '[.rows[].name | select(test("\\+0x|^\\[|^bpf_") | not)]' top.json)" "$file []"
done
