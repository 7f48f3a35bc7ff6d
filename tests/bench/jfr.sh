#!/bin/sh
# Times tbtool against the JDK's jfr, and against async-profiler's jfrconv if that is installed.
# usage: jfr.sh TBTOOL [RECORDING]      Without a recording, it makes one up, of 2 million samples.
set -eu

tbtool=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
recording=${2:+$(realpath "$2")}
# shellcheck source=../bench/race.sh
. "$here/race.sh"

if [ -n "$recording" ]; then
    cp "$recording" run.jfr
else
    cc -O2 -o recording "$here/../../fixtures/jfr/make_recording.c"
    ./recording long >run.jfr
fi

"$tbtool" verify run.jfr
fold="convert run.jfr --to folded -c"
printf '\n| job | tbtool | peer | its time | times faster |\n|---|---|---|---|---|\n'
race "JFR to folded stacks" "$fold" "jfr print" "jfr print run.jfr"
race "verify of the JFR" "verify run.jfr" "jfr summary" "jfr summary run.jfr"
if command -v jfrconv >/dev/null; then
    race "JFR to folded stacks" "$fold" jfrconv "jfrconv -o collapsed run.jfr output"
else
    echo "jfrconv is not installed, so its row is left out" >&2
fi
