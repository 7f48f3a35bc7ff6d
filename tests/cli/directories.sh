#!/bin/sh
# A directory of recordings as an input
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

run=$fixtures/perf/good-callchains.data
tbtool split -q "$run" --duration 100ms -o parts
echo 'run 1' >parts/notes.txt
echo '{"name": "settings"}' >parts/settings.json
ln -s part-0000001.data parts/latest
mkdir parts/empty

check "parts are one run again, and other files are counted"
exits 0 tbtool verify --json parts
says out ".file == \"parts\" and .samples == $(samples_in "$run") and .passed_over == 4"
contains err "passed over 4 other files"
equal "$(tbtool top -q --json -n 0 parts)" "$(tbtool top -q --json -n 0 "$run")"
csv_rows "$run" --start 50ms --end 250ms | sort >expected
csv_rows parts --start 50ms --end 250ms | sort | same_files - expected

check "every command takes it"
exits 0 tbtool info parts
for command in convert merge salvage "downsample --factor 1"; do
    # shellcheck disable=SC2086
    exits 0 tbtool $command parts -f -o whole.tb
    equal "$(samples_in whole.tb)" "$(samples_in "$run")"
done
exits 0 tbtool split parts --by process -o again
equal "$(samples_in again)" "$(samples_in "$run")"

check "no output replaces a recording in it"
cp parts/part-0000002.data before
exits 2 tbtool convert parts -f -o parts/part-0000002.data
exits 2 tbtool split parts -f --duration 1s -o parts
same_files before parts/part-0000002.data

check "a flight recording or a result does not hide its neighbours"
mkdir mixed
cp -R "$run" "$fixtures/jfr/good-closed.jfr" "$fixtures/perf/good-directory.data" mixed
equal "$(samples_in mixed)" $(($(samples_in "$run") + $(samples_in mixed/good-closed.jfr) + \
    $(samples_in mixed/good-directory.data)))

check "damage is laid to its file"
cp "$fixtures/perf/bad-killed.data" mixed
exits 1 tbtool verify --json mixed
says out '.damage[].file == "mixed/bad-killed.data"'

check "flight recordings count, whatever they are called"
flight=$fixtures/jfr/good-closed.jfr
mkdir flights
cp "$flight" flights/1.jfr
gzip <"$flight" >flights/2.jfr.gz
cp "$flight" flights/3.recording
equal "$(samples_in flights)" $((3 * $(samples_in "$flight")))

check "a thinned copy or a window beside its original draws a warning, and parts do not"
for job in "downsample --factor 10" "convert --end 20ms"; do
    rm -rf beside
    mkdir beside
    cp "$run" beside/1.data
    # shellcheck disable=SC2086
    tbtool $job -q "$run" -o beside/2.data
    exits 0 tbtool top beside
    contains err "beside/2.data shares samples with beside/1.data"
done
tbtool split -q --by thread --size 40K "$run" -o apart
exits 0 tbtool top apart
lacks err "count twice"
