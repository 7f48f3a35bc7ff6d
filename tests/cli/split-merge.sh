# Splitting and merging, from the command line.
# shellcheck shell=sh source=reshaping.sh
. "$SOURCE_DIR/tests/cli/reshaping.sh"

rows "$chains" >whole.rows

check "parts of any kind hold each sample once, and merge into the run again"
for how in "--size 20K" "--duration 70ms" "--by process" "--by thread --duration 200ms"; do
    for format in perf tb; do
        # shellcheck disable=SC2086
        tbtool split -q -f $how --to $format --symfs "$symfs" "$chains" -o parts
        rows parts/* >parts.rows
        same_files parts.rows whole.rows
        rm -f merged
        exits 0 tbtool merge -q -f parts/* -o merged
        is_empty err
        rows merged >merged.rows
        same_files merged.rows whole.rows
        csv_rows merged | sort -c -s -n -t, -k1,1
    done
done

check "parts are named by their order and group"
cp "$recordings/good-two-events.data" run.data
exits 0 tbtool split --by event run.data
contains err "wrote 2 parts in run.parts"
equal "$(find run.parts -type f | sed 's/.*part-[0-9]*-//' | sort | tr '\n' ' ')" \
    "cpu-clock_period_500000_.data page-faults_period_4_.data "

check "earlier parts go only with -f, and then all of them"
echo mine >run.parts/notes
exits 2 tbtool split --duration 1h run.data
contains err "add -f"
tbtool split -q -f --duration 1h run.data
equal "$(echo run.parts/*)" "run.parts/notes run.parts/part-0000001.data"
exits 2 tbtool split -f --size 10K run.parts/part-0000001.data -o run.parts
contains err "inputs are never changed"

check "a failure with a file as input changes nothing"
exits 1 tbtool split -f --size 30K "$recordings/bad-killed.data" -o run.parts
equal "$(echo run.parts/*)" "run.parts/notes run.parts/part-0000001.data"
exits 1 tbtool split --size 30K "$recordings/bad-killed.data" -o never
[ ! -e never ] || fail "a failure left its directory"
exits 0 tbtool split --salvage --size 30K "$recordings/bad-killed.data" -o salvaged

check "a failure with a pipe as input keeps what was read"
head -c 40000 "$recordings/good-pipe.data" >cut.data
tbtool salvage -q cut.data -o cut.tb
# shellcheck disable=SC2002
cat cut.data | exits 1 tbtool split --by thread --to tb -o kept
contains err ".part"
tbtool merge -q --salvage kept/* -o kept.tb
equal "$(samples_in kept.tb)" "$(samples_in cut.tb)"

check "from a live pipe, full parts are finished and the next one is on disk"
has_draft() {
    tbtool merge -q -f --salvage live/* -o so-far.tb &&
        [ "$(samples_in so-far.tb)" = "$(samples_in "$recordings/good-pipe.data")" ]
}
mkfifo feed
tbtool split -q --duration 40ms --to tb --symfs "$symfs" -o live <feed &
splitter=$!
exec 3>feed
cat "$recordings/good-pipe.data" >&3
eventually has_draft
equal "$(echo live/*)" "live/part-0000001.tb live/part-0000002.tb live/part-0000003.tb.part"
exec 3>&-
wait $splitter
equal "$(rows live/*)" "$(rows "$recordings/good-pipe.data")"

check "wrong requests are refused"
exits 2 tbtool split run.data
exits 2 tbtool split --size 1M <run.data
exits 2 tbtool split --size 1M -c run.data
exits 2 tbtool split --size 1M run.data -o cut.data
exits 2 tbtool merge - - <run.data
exits 4 tbtool merge run.data missing.data -o never.tb
contains err missing.data
exits 2 tbtool merge -f run.data cut.tb -o cut.tb

check "an input given twice draws a warning"
exits 0 tbtool merge run.data run.data
contains err "run.data is given twice"
contains err "wrote run.merged.data"

check "formats mix, and equal events become one"
tbtool convert -q "$recordings/good-fixed-period.data" -o fixed.tb
tbtool merge -q "$chains" fixed.tb "$fixtures/text/good-stacks.folded" -o mixed.tb
equal "$(must tbtool info --json mixed.tb | jq '[.events[] | select(.name == "cpu-clock").weight]')" \
    "$(must tbtool info --json "$chains" fixed.tb | jq -s '[map(.events[0].weight) | add]')"

check "many parts and inputs need few descriptors"
(
    # shellcheck disable=SC3045
    ulimit -n 32
    tbtool split -q --by thread --duration 4ms "$chains" -o many
    [ "$(find many -type f | wc -l)" -ge 100 ] || fail "too few parts"
    tbtool merge -q many/* -o many.tb
)
rows many.tb >many.rows
same_files many.rows whole.rows
