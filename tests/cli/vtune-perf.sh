#!/bin/sh
# VTune's driverless collector, as perf's fixtures under the names that it gives its files.
. "$SOURCE_DIR/tests/cli/common.sh"

perf_files=$fixtures/perf
clock=cpu-clock/period=500000/
faults=page-faults/period=4/

event_totals() {
    must tbtool info -q --json "$@" | jq -c '[.events[] | [.samples, .weight]]'
}

event_weights() {
    event_totals "$@" | jq -c 'map(.[1])'
}

# files STATUS: those that the last verify --json gave it.
files() {
    jq -r --arg status "$1" '[.files[] | select(.status == $status) | .file] | join(" ")' out
}

# fresh_result LINE...: a result without samples, whose map.events has those lines.
fresh_result() {
    rm -rf r
    cp -R "$fixtures/legacy/good-result" r
    rm r/data.0/*
    printf '%s\n' "$@" mode=4 >r/data.0/map.events
}

# whole_file GROUPS: the first layout, whose second event is in those of three groups.
whole_file() {
    fresh_result "0;cpu/period=0x7a120/Duk;$clock;0,1,2" "1;cpu/period=0x4/uk;$faults;$1" \
        "2;uncore_imc_0/period=0x0/;UNC_M_CAS_COUNT.RD[UNIT0];7"
    cp "$perf_files/good-two-events.data" r/data.0/100.perf
}

numbered_files() {
    fresh_result "0;cpu/period=0x7a120/uk;cpu-clock;0" "1;cpu/period=0x4/uk;OTHER;6"
    for number in "" .0 .1; do
        cp "$perf_files/good-directory.data/data$number" "r/data.0/100.perf$number"
    done
    : >r/data.0/100.perf.2
    : >r/data.0/100.perf.3
}

check "an event in one group weighs as much as all, and the XML describes the run"
whole_file 2
equal "$(event_totals r)" "[[407,203500000],[25,300]]"
equal "$(event_totals r/data.0/100.perf)" "[[407,203500000],[25,300]]"
equal "$(event_totals --from perf r/data.0/100.perf)" "[[407,203500000],[25,100]]"
exits 0 tbtool info --json r
equal "$(jq -r '[.format, .command] | join("|")' out)" 'vtune-perf|./workload "café & <tea>"'
exits 0 tbtool verify --json r
equal "$(jq 'has("guesses")' out)" false

check "the weights last through .tb, perf.data, downsample, split and merge"
exits 0 tbtool salvage r
exits 0 tbtool convert r -o direct.data
exits 0 tbtool convert r.salvaged.tb -o indirect.data
exits 0 tbtool downsample --factor 5 r -o thin.data
exits 0 tbtool split --duration 50ms --to perf r -o parts
exits 0 tbtool merge parts/*.data -o merged.data
for output in r.salvaged.tb direct.data indirect.data thin.data merged.data; do
    equal "$(event_weights $output)" "[203500000,300]"
done

check "a multiplier that is a guess is called one"
whole_file 0,2
exits 0 tbtool verify --json r
contains err "multiplier of 3/2 is a guess"
equal "$(jq '.guesses | length' out) $(event_weights r)" "1 [203500000,150]"
whole_file 2
mv r/data.0/100.perf r/data.0/system-wide.perf
exits 0 tbtool verify r
contains err "system-wide recording, the number of groups as the multiplier is a guess"
whole_file 2
sed -i /page-faults/d r/data.0/map.events
exits 0 tbtool verify r
contains err "$faults is not listed"
rm r/data.0/map.events
exits 0 tbtool verify r
contains err "a multiplier of 1 is a guess"

check "a damaged map.events is named"
whole_file 2x
exits 1 tbtool verify --json r
equal "$(files damaged)" r/data.0/map.events

check "a header that has lost its events' names gets them from map.events"
whole_file 2
end=$(od -An -tu8 -j40 -N16 r/data.0/100.perf | awk '{ print $1 + $2 }')
head -c "$end" "$perf_files/good-two-events.data" >r/data.0/100.perf
equal "$(csv_rows --no-symbols --salvage r | grep -c ",$faults,.*,12,1,")" 25

check "naming any one of the numbered files finds the others"
numbered_files
for name in r r/data.0 r/data.0/100.perf r/data.0/100.perf.1 r/data.0/100.perf.3 r/data.0/map.events; do
    equal "$name $(event_totals $name)" "$name [[403,1410500000]]"
done
equal "$(cd r/data.0 && event_totals 100.perf.0)" "[[403,1410500000]]"
cp -R r/data.0 loose
equal "$(event_totals loose/100.perf)" "[[403,1410500000]]"
exits 2 tbtool convert -f loose/100.perf --to perf -o loose/100.perf.1
same_files loose/100.perf.1 r/data.0/100.perf.1

check "a header alone is not sound, whatever it is called"
cp r/data.0/100.perf alone.perf
exits 1 tbtool verify --json alone.perf
equal "$(files missing)" ./alone.perf.0

check "a deleted file is named, and the others keep their samples and modules"
csv_rows --no-symbols r | sort >all.csv
rm r/data.0/100.perf.2
exits 1 tbtool verify --json r
equal "$(files missing) $(jq .samples out)" "r/data.0/100.perf.2 403"
numbered_files
head -c 10000 "$perf_files/good-directory.data/data.1" >r/data.0/100.perf.1
exits 1 tbtool verify r
contains out "damaged     r/data.0/100.perf.1"
contains out "the whole samples of the raw files"
csv_rows --no-symbols --salvage r | sort | prints_nothing comm -13 all.csv -
numbered_files
rm r/data.0/100.perf
exits 1 tbtool verify --json r/data.0/100.perf.0
equal "$(files missing) $(jq .samples out)" "r/data.0/100.perf 403"

check "compressed records are read without their header"
fresh_result
read -r start length <<END
$(od -An -tu8 -j40 -N16 "$perf_files/good-compressed.data")
END
tail -c +$((start + 1)) "$perf_files/good-compressed.data" | head -c "$length" >r/data.0/100.perf.0
equal "$(samples_in r)" "$(samples_in "$perf_files/good-compressed.data")"

check "a recording may be a directory, and a result may have several"
fresh_result "0;cpu/period=0x7a120/uk;cpu-clock;1"
cp -R "$perf_files/good-directory.data" r/data.0/system-wide.perf
for name in r r/data.0/system-wide.perf/ r/data.0/system-wide.perf/data r/data.0/system-wide.perf/data.1; do
    equal "$name $(event_totals $name)" "$name [[403,403000000]]"
done
cp "$perf_files/good-fixed-period.data" r/data.0/100.perf
equal "$(event_totals r) $(event_totals r/data.0/100.perf)" "[[807,807000000]] [[404,404000000]]"

check "the collector's other files are told apart, and a user's NAME.perf stays what it was"
for name in 100.stat.perf 100.perf.sync perfcmd amplxe-perf.100.log; do
    echo "cycles 1000" >r/data.0/$name
    exits 3 tbtool verify r/data.0/$name
    contains err "has no samples"
done
equal "$(samples_in r)" 807
cp "$perf_files/good-fixed-period.data" own.perf
cp own.perf own.perf.0
exits 0 tbtool verify --json own.perf
equal "$(jq -c '[.format, .samples]' out)" '["perf",404]'

seed=${TEST_SEED:-1}
check "whatever injury a file has, what is salvaged is sound (TEST_SEED=$seed)"
numbered_files
cp -R r original
for file in 100.perf 100.perf.1 map.events; do
    for round in $(seq "${ROUNDS:-3}"); do
        cp original/data.0/* r/data.0
        "$BUILD_DIR/tests/fuzz/mangle" original/data.0/$file "$seed.$round" >r/data.0/$file 2>injury
        exits 0 tbtool salvage -f --no-symbols r -o salvaged.tb --report report
        exits 0 tbtool verify --json salvaged.tb
        equal "$(jq .samples out)" "$(jq .samples report)"
        [ $file != map.events ] || equal "$(jq .samples out)" 403
    done
done
