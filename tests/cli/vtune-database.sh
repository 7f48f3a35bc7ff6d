#!/bin/sh
# The database of a VTune result: its own samples, its names for raw samples, and its damage.
. "$SOURCE_DIR/tests/cli/salvaging.sh"

user=$fixtures/vtune-database/good-user-mode
records=$fixtures/vtune-database/good-records

# fresh ORIGINAL: copies it to `case`, whose database is then $database.
fresh() {
    rm -rf case
    cp -R "$1" case
}
database=case/sqlite-db/dicer.db

# beside RAW ORIGINAL: `case` is the first with the database of the second.
beside() {
    fresh "$1"
    cp -R "$2/sqlite-db" case
}

functions_of() {
    output_of tbtool top -q --json -n 0 "$@" |
        jq -r '[.rows[] | select(.samples > 0) | "\(.name) \(.samples) \(.self)"] | sort | join(", ")'
}

stacks_of() {
    output_of tbtool convert -q --to folded -c "$@"
}

if ! grep -q 'define HAVE_SQLITE' "$BUILD_DIR/config.h"; then
    check "a build without SQLite says so, and still reads the raw files"
    exits 3 tbtool top "$user"
    contains err --without-sqlite
    beside "$fixtures/legacy/good-result" "$records"
    exits 0 tbtool top case
    contains err --without-sqlite
    exits 0 tbtool verify case
    exit
fi

check "user-mode samples have stacks with inlined functions, without loops, and lose no time"
stacks_of "$user" >stacks
equal "$(sed 's/^[^;]*;//' stacks | awk '{ sums[$1] += $2 } END { for (s in sums) print s, sums[s] }' |
    LC_ALL=C sort | tr '\n' ,)" \
    "main;first 1000000050,main;first;solve 1000000001,main;solve 1000000099,main;solve;square 1000000050,"
equal "$(csv_rows "$user" | sed -n 2p | cut -d, -f1-4,8-12)" \
    400000000000000100,cpu-time,100,101,0x401001,/opt/demo/workload,solve,0x1001,server

check "a loop lends its line to the function around it"
csv_rows --columns file,line "$user" >lines
equal "$(grep -c ',solve,.*,/src/workload.cpp,21$' lines)" 200
equal "$(grep -c ',square,.*,/src/workload.cpp,5$' lines)" 100
tbtool convert -q "$user" -o lines.tb
stacks_of lines.tb | same_files - stacks

check "the result, its sqlite-db, the file, a pipe and a wrapped file give the same"
gzip -n <"$user/sqlite-db/dicer.db" >other.gz
for input in "$user/sqlite-db" "$user/sqlite-db/dicer.db" other.gz; do
    stacks_of "$input" | same_files - stacks
done
gzip -d <other.gz | stacks_of - | same_files - stacks

check "records give samples, but not readings; kinds of core share an event; nothing is created"
all="first 20 80000000, second 20 80000000, solve 40 160000000"
fresh "$records"
equal "$(functions_of case)" "$all"
diff -r "$records" case

check "without records, the totals by function are left"
rm -r case/sqlite-db/pmu_data
finds_damage case '.samples == 80'
salvages case totals.tb
equal "$(functions_of totals.tb)" "$all"

check "a cut, holed or deleted record file is named, and costs only its own records"
file=case/sqlite-db/pmu_data/end_tsc/0
fresh "$records"
head -c $((35 * 72 + 50)) "$records/${file#case/}" >$file
finds_damage case '.samples == 60'
contains out $file
keeps_at_least 60 case "$records"
zeroed "$records/${file#case/}" $((10 * 72 + 46)) $((4 * 72 + 28)) >$file
finds_damage case '.samples == 75'
contains out $file
keeps_at_least 75 case "$records"
rm $file
finds_damage case '.samples == 32'

check "records with other fields are refused"
fresh "$records"
sed 's/"duration"/"other"/' "$records/sqlite-db/pmu_data/container.metadata" \
    >case/sqlite-db/pmu_data/container.metadata
exits 3 tbtool top case
contains err "other fields"

# Rounding may move a nanosecond between the samples of a function, so weights are left out.
keeps_most() {
    bare_rows_of case | cut -d, -f1-4,6 >kept
    bare_rows_of "$user" | cut -d, -f1-4,6 >original
    prints_nothing env LC_ALL=C comm -23 kept original
    [ "$(wc -l <kept)" -ge 300 ] || fail "only $(wc -l <kept) samples are left"
}

check "a cut or holed database keeps the samples of its whole pages"
fresh "$user"
size=$(size_of $database)
head -c $((size - 700)) "$user/sqlite-db/dicer.db" >$database
finds_damage case '.samples < 400'
contains out "shorter than its header says"
keeps_most
zeroed "$user/sqlite-db/dicer.db" $((size - 3500)) 300 >$database
finds_damage case '.samples < 400'
keeps_most

check "a hole in the list of tables costs only the tables that it described"
page=$(($(grep -abo 'CREATE TABLE dd_hw_context' "$user/sqlite-db/dicer.db" | tail -n 1 | cut -d: -f1) / 1024))
zeroed "$user/sqlite-db/dicer.db" $((page * 1024)) 1024 >$database
finds_damage case '.samples == 400'

check "raw samples get their names, also where two libraries had one address"
beside "$fixtures/legacy/good-result" "$records"
csv_rows case | cut -d, -f9-11 | sort -u >names
for name in workload,solve,0x1194 first.so,first,0x120 second.so,second,0x120 workload,,0x1198; do
    contains names "/opt/demo/$name"
done
bare_rows_of "$fixtures/legacy/good-result" >raw
bare_rows_of case | same_files - raw

check "a destroyed database costs raw samples only their names"
head -c 5000 /dev/zero >$database
exits 0 tbtool convert case -o whole.tb
contains err $database
finds_damage case '.samples == 600'
bare_rows_of case | same_files - raw

check "user-mode samples get the stack that the database has for their time"
beside "$fixtures/vtune-trace/good-linux" "$user"
stacks_of --tid 100 case >stacks
contains stacks "workload;main;solve 1"
contains stacks "workload;main;solve;square 1"
stacks_of --tid 101 case >stacks
contains stacks "workload;main;first;solve 1"

command -v sqlite3 >/dev/null || skip "sqlite3 is not installed"

# changed SQL: `case` is the user-mode result after that.
changed() {
    fresh "$user"
    sqlite3 -bail $database "$1"
}

check "the database of another run names nothing"
beside "$fixtures/legacy/good-result" "$records"
sqlite3 $database 'UPDATE dd_process SET pid = 7'
csv_rows case >rows
lacks rows solve

check "a result that was never resolved has its modules, offsets and stacks"
changed 'DELETE FROM dd_function; UPDATE dd_callsite SET parent = NULL;
    UPDATE dd_code_location SET func_range = NULL'
exits 0 tbtool verify case
stacks_of case >stacks
contains stacks "workload+0x1100;workload+0x1002"

check "a result in which nothing was collected is sound"
changed 'DELETE FROM dd_sample; DROP VIEW cpu_data; DROP TABLE cpu_data_agg_band'
exits 0 tbtool verify --json case
says out '.samples == 0'

check "calls and loops that go round in a circle are damage"
for call in 1 3; do
    changed "UPDATE dd_callsite SET parent = 3 WHERE rowid = $call"
    finds_damage case '.samples == 400'
    contains out "in a circle"
done

check "views that never end, or that call functions, are stopped"
data=cpu_data_agg_data
for query in "SELECT 1, 1, 1, 0 FROM $data a, $data b, $data c, $data d WHERE a.attr + d.attr < c.attr - b.attr - 9" \
    "SELECT 1, 1, 1, 0 FROM $data a, $data b, $data c, $data d" \
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i, 1, 1, 0 FROM n" \
    "SELECT length(randomblob(1000000)), 1, 1, 0"; do
    changed "DROP VIEW cpu_data; DROP TABLE cpu_data_agg_band;
        CREATE VIEW cpu_data(end_tsc, duration, attr, __bucket_idx) AS $query"
    exits 1 tbtool verify case
done

check "a conversion to perf.data says that the names are left out"
exits 0 tbtool convert "$fixtures/vtune-database/good-user-mode" -o nameless.data
contains err "no place for functions' names"
