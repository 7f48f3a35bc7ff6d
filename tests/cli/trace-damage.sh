#!/bin/sh
# What producers and accidents do to JSON traces, and what salvage makes of each.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

# event NAME [ARGS]: both are formats of printf.
event() {
    # shellcheck disable=SC2059
    printf "{\"ph\":\"X\",\"name\":\"$1\",\"pid\":1,\"tid\":1,\"ts\":1,\"dur\":2,\"args\":{${2-}}}"
}
a=$(event a) b=$(event b) c=$(event c)

# around: puts its input between two sound events, in case.json.
around() {
    { printf '{"traceEvents":[%s,' "$a" && cat && printf ',%s],"after":1}' "$c"; } >case.json
}

# gives NAMES [LOST]: the names that come back from case.json, and the count of lost events, as JSON.
gives() {
    exits 1 tbtool verify --json case.json
    [ $# -eq 1 ] || says out ".lost_samples == $2"
    exits 1 tbtool convert -f case.json -o strict.tb
    exits 0 tbtool salvage -f case.json -o saved.trace.json
    exits 0 tbtool verify saved.trace.json
    says saved.trace.json "[(.traceEvents? // .)[].name] == $1"
    exits 0 tbtool salvage -f - --to trace-json -o piped.trace.json <case.json
    says piped.trace.json "[(.traceEvents? // .)[].name] == $1"
}

check "what a producer failed to escape is repaired"
event 'tab\there\nand \001' | around
gives '["a", "tab\there\nand \u0001", "c"]' 0
event 'C:\\Users\\new\\x.py' | around
gives '["a", "C:\\Users\\new\\x.py", "c"]' 0
event 'C:\\dir\134' | around
gives '["a", "C:\\dir\\", "c"]' 0
event 'say "hi", twice' | around
gives '["a", "say \"hi\", twice", "c"]' 0
event '<b>"{x}"\n</b>' | around
gives '["a", "<b>\"{x}\"\n</b>", "c"]' 0
event 'caf\351' | around
gives '["a", "caf\\xe9", "c"]' 0
event b '"loss":NaN,"most":[-Infinity]' | around
gives '["a", "b", "c"]' 0
says saved.trace.json '.traceEvents[1].args == {"loss": "NaN", "most": ["-Infinity"]} and .after == 1'
event b '"x":1, Input dims": [2]' | around
gives '["a", "b", "c"]' 0
says saved.trace.json '.traceEvents[1].args["Input dims"] == [2]'

check "commas and containers are put right"
for text in "[$a,$b,$c,]" "[$a $b,$c]" "[$a,,$b,$c]" "[$a,$b][$c]" "[$a,$b,[$c" \
    "{\"traceEvents\":[$a]}{\"traceEvents\":[$b,$c]}" "{\"traceEvents\":[$a,$b,$c],}"; do
    echo "$text" >case.json
    gives '["a", "b", "c"]' 0
done
printf '%s\n' "$a" "$b" "$c" >case.json
gives '["a", "b", "c"]' 0
{ echo "[$a,$b,$c]" && head -c 5000 /dev/zero; } >case.json
gives '["a", "b", "c"]' 0

check "a killed trace that was joined to another loses only its unfinished event"
printf '{"traceEvents":[%s,{"ph":"X","na{"traceEvents":[%s,%s],"after":1}' "$a" "$b" "$c" >case.json
gives '["a", "b", "c"]' 1
says saved.trace.json '.after == 1'

check "a bare array without its bracket is sound"
for text in "[$a,$b" "[$a,$b,"; do
    echo "$text" >case.json
    exits 0 tbtool verify --json case.json
    says out '.samples == 2'
done

check "an event whose meaning is not certain is lost alone, and counted"
printf '{"ph":"X","name":"b","pid":1,"tid":1,"ts":1x,"dur":2,"args":{"inner":{"ph":"i","ts":5}}}' | around
gives '["a", "c"]'
printf '{"ph":"X","name":"b","pid":1,"tid":1,"ts":1x,"dur":2,"args":{}}' | around
gives '["a", "c"]' 1
says saved.trace.json '.after == 1'
event 'b\000b' | around
gives '["a", "c"]' 1
event 'b\001\351' | around
gives '["a", "c"]' 1

check "a missing start or end costs only the event that is cut"
printf '{"traceEvents":[%s,%s' "$a" "$b" >case.json
gives '["a", "b"]' null
printf '[%s,%s,{"ph":"X","name":"c' "$a" "$b" >case.json
gives '["a", "b"]' null
printf 'e":"a","ts":1},%s,%s],"after":1}' "$b" "$c" >case.json
gives '["b", "c"]' null
says saved.trace.json '.after == 1'
printf '{"traceEvents":[%s,%s],"after":{"x":' "$a" "$b" >case.json
gives '["a", "b"]' 0

check "damage before the events costs none of them"
printf '{"before":{"x":\001\002},"traceEvents":[%s,%s],"after":1}' "$a" "$b" >case.json
gives '["a", "b"]' 0

check "an event beyond the limits is lost, and the limit is named"
event b "\"x\":$(printf '%2000s' '' | tr ' ' '[')$(printf '%2000s' '' | tr ' ' ']')" | around
gives '["a", "c"]' 1
exits 1 tbtool verify case.json
contains out "1024 levels"

check "a salvaged trace remembers its loss"
exits 0 tbtool verify --json saved.trace.json
says out '.earlier_losses[0].lost_samples == 1'

check "other JSON is refused"
echo '{"name":"package","version":"1.0"}' >other.json
exits 3 tbtool verify other.json
exits 3 tbtool verify --from trace-json other.json
contains err traceEvents

check "a trace is read after one that ends between two events, and from an array of traces"
event='{"ph":"X","name":"a","pid":1,"tid":1,"ts":1,"dur":1}'
whole="{\"other\":1,\"traceEvents\":[$event,$event],\"more\":2}"
while read -r count text; do
    echo "$text" >nested.json
    exits 1 tbtool verify nested.json
    exits 0 tbtool salvage -f nested.json -o joined.trace.json
    says joined.trace.json "[.. | select(.ph? == \"X\")] | length == $count"
done <<END
3 {"traceEvents":[$event,$whole
3 {"traceEvents":[$event$whole
3 [$event,$whole
4 [$whole, $whole]
END

check "a deletion in a trace with line breaks is no quote to repair, and its loss is not none"
for rest in '{"ph":"X","name":"b","pid":1,"tid":1,"ts":2,"dur":1,"args":{"in":"x",\nad"}}' ':7}'; do
    printf "[%s,\\n$rest,\\n%s]" "$event" "$event" >spliced.json
    exits 1 tbtool verify --json spliced.json
    says out '.samples == 2 and (.damage | length == 1 and .[0].samples != 0)'
done
