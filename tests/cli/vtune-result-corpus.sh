#!/bin/sh
# A real result of the driverless collector, with and without its database, against VTune's totals.
. "$SOURCE_DIR/tests/cli/common.sh"
needs_corpus

event_totals() {
    must tbtool info -q --json "$@" |
        jq -r '.events[] | select(.samples > 0) | [.name, .samples, .weight] | @tsv' | sort
}

salvaged_totals() {
    must tbtool salvage -qf "$1" -o salvaged.tb
    event_totals salvaged.tb
}

fresh_result() {
    rm -rf r
    cp -R "$corpus/vtune-perf/pagerank_2021" r
    chmod -R u+w r
}

grep ^vtune-perf/pagerank_2021 "$corpus/EXPECTED-vtune.tsv" | cut -f2,4,5 | sort >wanted
header=r/data.0/150725.perf

check "each event has VTune's total, also in perf.data and with a cut header or no map.events"
fresh_result
event_totals r | same_files - wanted
tbtool convert -q $header.7 -o out.data
event_totals out.data | same_files - wanted
truncate -s 60000 $header
salvaged_totals r | same_files - wanted
fresh_result
rm r/data.0/map.events
salvaged_totals r | same_files - wanted

check "the last file of the numbering is missed too"
fresh_result
rm $header.39
exits 1 tbtool verify r
contains out "missing     $header.39"

check "without the header, every sample keeps its module, but for the kernel's"
fresh_result
csv_rows --no-symbols r | cut -d, -f1,8,9 | sed 's/.kernel.kallsyms.$//' | sort >all
rm $header
csv_rows --no-symbols --salvage r | cut -d, -f1,8,9 | sort | same_files - all

cp -R "$corpus/vtune-database/pagerank_2021_perf/sqlite-db" database
chmod -R u+w database
tbtool verify -q database 2>/dev/null || skip "this build has no SQLite"

check "the database stands in for a lost header, and for all raw files"
cp -R database r/sqlite-db
salvaged_totals r | same_files - wanted
exits 1 tbtool verify r
contains out "missing     $header"
rm r/data.0/*
salvaged_totals r | same_files - wanted
exits 1 tbtool verify --json r
equal "$(jq -c '[.format, .lost_samples, .damage[].file]' out)" "[\"vtune-database\",0,\"$header\"]"

check "raw files and the database are never added"
fresh_result
cp -R database r/sqlite-db
event_totals r | same_files - wanted
rm $header.12
exits 1 tbtool verify --json r
equal "$(jq .samples out)" 3150
contains out "--from vtune-database"
event_totals --from vtune-database r | same_files - wanted

check "the database gives back the modules whose records were in a deleted file"
rm $header.26
equal "$(csv_rows --salvage r | cut -d, -f9 | grep -c .)" 459

check "a damaged database costs no raw sample"
fresh_result
cp -R database r/sqlite-db
truncate -s 1000 r/sqlite-db/dicer.db.zst
salvaged_totals r | same_files - wanted
exits 0 tbtool convert r -o strict.csv
exits 1 tbtool verify r
contains out "damaged     r/sqlite-db/dicer.db.zst"
