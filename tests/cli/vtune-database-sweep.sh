#!/bin/sh
# Random injuries to a VTune result's database and record files. $SWEEP says how many.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
grep -q 'define HAVE_SQLITE' "$BUILD_DIR/config.h" || skip "this build has no SQLite"
seed=${TEST_SEED:-1}
echo "TEST_SEED=$seed"

made=$fixtures/vtune-database
cp -R "$fixtures/legacy/good-result" named
cp -R "$made/good-records/sqlite-db" named
bare_rows_of named >raw

check "what is salvaged is sound, and raw samples never suffer from the database's damage"
for number in $(seq "${SWEEP:-40}"); do
    victim=sqlite-db/dicer.db
    case $((number % 4)) in
    0) original=named ;;
    1) original=$made/good-user-mode ;;
    2) original=$made/good-records ;;
    3) original=$made/good-records victim=sqlite-db/pmu_data/end_tsc/0 ;;
    esac
    rm -rf case salvaged.tb
    cp -R "$original" case
    "$BUILD_DIR/tests/fuzz/mangle" "$original/$victim" "$seed.$number" >case/$victim 2>injury
    echo "case $number: $(cat injury)"
    code=0
    timeout 60 tbtool salvage -q case -o salvaged.tb 2>err || code=$?
    echo "exit $code" >>outcomes
    if [ $code -eq 3 ] && [ "$original" != named ]; then continue; fi
    [ $code -eq 0 ] || fail "salvage exits with $code: $(cat err)"
    exits 0 tbtool verify salvaged.tb
    [ "$original" != named ] || bare_rows_of salvaged.tb | same_files - raw
done
sort outcomes | uniq -c
contains outcomes "exit 0"
