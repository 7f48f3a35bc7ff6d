#!/bin/sh
# A trace is mostly called .json, which names no format. Its outputs stay traces, under fitting names.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

awk 'BEGIN {
    printf "{\"traceEvents\":["
    for (i = 0; i < 500; i++)
        printf "%s{\"ph\":\"X\",\"name\":\"f\",\"pid\":1,\"ts\":%d,\"dur\":1,\"args\":{\"id\":%d,\"a%d\":0.5,\"s\":\"\\\":007\",\"big\":12345678901234567890%d}}",
            i ? "," : "", 2 * i, 1000 - 3 * i, i % 70, i
    print "]}"
}' >run.json

check "a selection that goes to a .json is a trace, without a warning"
exits 0 tbtool convert --end 100us run.json -o start.json
lacks err warning
says start.json '.traceEvents | length == 50'

check "default names replace .json"
exits 0 tbtool convert run.json
exits 0 tbtool salvage run.json
exits 0 tbtool split --size 1M run.json
for file in run.tb run.salvaged.trace.json run.parts/part-0000001.trace.json; do
    equal "$(samples_in $file)" 500
done

check "the numbers that a .tb stores apart come back digit for digit"
exits 0 tbtool convert run.tb -o back.trace.json
arguments_of() {
    grep -o '"args":{[^}]*}' "$1"
}
arguments_of run.json >expected
arguments_of back.trace.json | same_files - expected

check "a member that is an array stays behind the time, where Perfetto accepts it"
echo '[{"ph":"X","name":"f","pid":"Spans","ts":1,"dur":1,"stack":["0x1"]}]' >stack.json
exits 0 tbtool convert stack.json -o stack.trace.json
says stack.trace.json '.[0] | keys_unsorted | index("ts") < index("stack")'
