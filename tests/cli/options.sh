#!/bin/sh
# Help, wrong usage, and the options that all commands share.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
cp "$fixtures/perf/good-callchains.data" run.data
total=$(samples_in run.data)

# misused TEXT ARGUMENT...
misused() {
    misuse_text=$1
    shift
    exits 2 tbtool "$@" </dev/null
    contains err "$misuse_text"
    is_empty out
}

check "help goes to standard output, and every command has examples"
exits 0 tbtool --help
mv out overview
for command in verify salvage downsample split merge convert info top; do
    contains overview "  $command "
    exits 0 tbtool help $command
    contains out "  tbtool $command "
    must tbtool $command --help | same_files out -
done
exits 0 tbtool --version
grep -q '^tbtool [0-9]' out || fail "no version: $(cat out)"

check "wrong usage says what is wrong, and what may have been meant"
misused "usage: tbtool"
misused "did you mean 'verify'" verfy
misused "no command 'xyzzy'" help xyzzy
misused "did you mean '--json'" verify --jsn
misused "does not take --factor" verify --factor=3
misused "no option -x" verify -x
misused "takes no value" verify --json=yes
misused "needs a value" convert -o
misused "did you mean 'csv'" convert --to cvs
misused "not written" convert --to tb6
misused xyzzy convert --from xyzzy run.data
misused csv convert --from csv run.data
misused lz4 convert --codec lz4 run.data
misused merge convert run.data run.data -o both.tb

check "a wrong value is shown"
misused "not ''" convert -o ''
misused "not 'x'" convert --pid 1,x
misused "not '-1'" convert -j -1
misused "not '0'" downsample --factor 0
for factor in 0 0.5 -3 1e30 1000000000000000000; do
    misused "at least 1 and below 10^18, in plain digits, not '$factor'" downsample --factor $factor
done
misused "above 0 and below 10^18" downsample --rate 0
misused "at least 1 byte and below 2^64" downsample --max-size 0
misused "from 0 to 584 years" split --duration 300000d
misused "from 0 to 4294967294" convert --pid 4294967295
misused "from 0 to 4294967294" convert --cpu -1
misused "not 'colour'" top --by colour
for size in 1Q 0 1.2.3M 99999999999T; do
    misused "not '$size'" split --size $size
done
for time in 1y s . 99999999999999999999; do
    misused "not '$time'" convert --start $time
done

check "a time means the same in every unit"
rows_of run.data --end 90ms >wanted
[ -s wanted ] || fail "nothing was selected"
[ "$(wc -l <wanted)" -lt "$total" ] || fail "everything was selected"
for time in 0.09 .09s 90000us 90000000ns 0.0015m 0.000025h; do
    rows_of run.data --end $time | same_files wanted -
done

# writes FILE FORMAT ARGUMENT...
writes() {
    written=$1 format=$2
    shift 2
    exits 0 tbtool "$@" --no-symbols --report report.json
    contains err "wrote $written"
    says report.json ".output | .file == \"$written\" and .format == \"$format\" and
        .samples == $total and .size == $(size_of "$written")"
}

check "the format is --to's, else the extension's, else the input's own"
writes named.csv tb convert run.data --to tb -o named.csv
writes other.csv csv convert run.data -o other.csv
writes plain perf salvage run.data -o plain
writes bare tb convert run.data -o bare

check "without -o, the output stands beside the input"
mkdir folder
cp run.data folder/perf.data
cp run.data perf.data.old
writes folder/perf.tb tb convert folder/perf.data
writes folder/perf.salvaged.tb tb salvage folder/perf.tb
writes perf.data.old.tb tb convert perf.data.old
cp -R "$fixtures/perf/good-directory.data" threads.data
(cd threads.data && tbtool convert -q .)
exits 0 tbtool verify threads.tb
chmod -R u+w threads.data

check "an output is no more readable than its input"
chmod 600 run.data
exits 0 tbtool convert run.data -o private.tb
equal "$(find private.tb -perm 600)" private.tb

check "-q leaves only warnings and errors"
exits 0 tbtool convert -q --no-symbols run.data -o quiet.tb
is_empty out err
exits 0 tbtool verify -q run.data
is_empty out err
exits 0 tbtool salvage -q "$fixtures/perf/bad-killed.data" -o quiet.data
equal "$(wc -l <err)" 1
contains err warning

check "after --, a name may look like an option"
cp run.data ./--json
exits 0 tbtool verify -- --json
contains out "--json: perf, sound"
