#!/bin/sh
# Loads tbtool's exports in the real viewers, which must show the run's total weight, also after
# downsampling. A viewer that is missing fails the check, unless $SKIP_VIEWERS names it.
. "$SOURCE_DIR/tests/cli/common.sh"

drivers=$SOURCE_DIR/tests/viewers
installed=$BUILD_DIR/viewers
PATH=$installed/conda/bin:$installed/node_modules/.bin:$PATH:/usr/share/perl5/Devel/NYTProf
for directory in /usr/lib/*/libexec /usr/libexec /usr/lib/libexec; do
    PATH=$PATH:$directory
done
export NODE_PATH="$installed/node_modules" GOCACHE="$installed/go-cache" GOTOOLCHAIN=local
export PROFILER_CLI_NO_SYMBOLICATE=1 PROFILER_CLI_SESSION_DIR="$scratch/sessions"

# viewer NAME PROGRAM...: whether to check it.
viewer() {
    name=$1
    shift
    case " ${SKIP_VIEWERS-} " in *" $name "*)
        echo "SKIPPED: $name"
        return 1
        ;;
    esac
    for program; do
        command -v "$program" >/dev/null ||
            fail "$name needs $program: run .ci/viewers, or set SKIP_VIEWERS=$name"
    done
    check "$name"
}

sum_column() {
    awk "{ sum += \$$1 } END { printf \"%.0f\", sum }"
}

firefox_weight() {
    profiler-cli load "$1" >&2 || return
    for thread in $(profiler-cli thread list --json | jq -r '.threads[].threadHandle'); do
        profiler-cli thread samples --thread "$thread" --include-idle --json |
            jq '.categoryBreakdown.totalSamples * 1000000'
    done | sum_column 1
}

# A failed load leaves the profiler's daemon running too.
in_firefox() {
    firefox_weight "$1" || true
    profiler-cli stop --all >&2
}

recording=$fixtures/perf/good-callchains.data
symfs=$fixtures/perf/symfs
weight=$(must tbtool info --json "$recording" | jq '.events[0].weight')
[ "$weight" -gt 0 ] || fail "the recording has no weight"
tbtool convert -q "$recording" -o full.data
tbtool downsample -q --factor 10 "$recording" -o thin.data
[ "$(samples_in thin.data)" -lt $(($(samples_in full.data) / 5)) ] || fail "nothing was thinned"
for run in full thin; do
    for extension in perf.txt pb.gz speedscope.json firefox.json svg cpuprofile; do
        tbtool convert -q --symfs "$symfs" --values weight $run.data -o $run.$extension
    done
    tbtool convert -q --symfs "$symfs" --values weight $run.data -o $run.folded
done
for extension in pb.gz speedscope.json firefox.json svg cpuprofile; do
    tbtool convert -q "$fixtures/text/good-hostile-names.folded" -o hostile.$extension
done

if viewer perf perf; then
    for run in full thin; do
        equal "$(perf script -i $run.data -F period | sum_column 1)" "$weight"
    done
fi

# Its statistics have no weights.
if viewer hotspot hotspot-perfparser; then
    for run in full thin; do
        exits 0 hotspot-perfparser --input $run.data --print-stats
        equal "$(sed -n 's/^samples: //p' out err)" "$(samples_in $run.data)"
    done
fi

if viewer pprof go; then
    for run in full thin; do
        exits 0 go tool pprof -top -symbolize=none -unit=ns $run.pb.gz
        contains out "of ${weight}ns total"
    done
    exits 0 go tool pprof -top -symbolize=none hostile.pb.gz
    contains out "of 31 total"
    lacks out "$(printf '\033')"
fi

if viewer speedscope node "${CHROMIUM:-chromium}"; then
    exits 0 node "$drivers/speedscope.js" full.speedscope.json thin.speedscope.json \
        thin.folded thin.pb.gz hostile.speedscope.json
    equal "$(xargs <out)" "$weight $weight $weight $weight 31"
fi

# Its times are in microseconds, and its hits are the samples before thinning.
if viewer devtools node; then
    for run in full thin; do
        exits 0 node "$drivers/devtools.mjs" $run.cpuprofile
        says out "(.length * 1000 | round) == $weight and .hits == $(samples_in full.data)"
    done
    exits 0 node "$drivers/devtools.mjs" hostile.cpuprofile
    says out '.hits == 31'
fi

if viewer firefox profiler-cli; then
    equal "$(in_firefox full.firefox.json 2>>firefox.log)" "$weight"
    equal "$(in_firefox thin.firefox.json 2>>firefox.log)" "$weight"
    equal "$(in_firefox hostile.firefox.json 2>>firefox.log)" 31000000
    for input in "$fixtures"/firefox/good-processed-*; do
        tbtool downsample -qf --factor 2 "$input" -o again.firefox.json
        equal "$(in_firefox again.firefox.json 2>>firefox.log)" 21000000
    done
    # It takes each sample of perf's text as 1, whatever its period.
    equal "$(in_firefox thin.perf.txt 2>>firefox.log)" "$(samples_in thin.data)000000"
fi

if viewer flamegraph flamegraph.pl; then
    for run in full thin; do
        flamegraph.pl $run.folded | tr -d , >out
        contains out "all ($weight samples"
    done
fi

if viewer svg node "${CHROMIUM:-chromium}"; then
    milliseconds=$(awk "BEGIN { print $weight / 1e6 }")
    for run in full thin; do
        exits 0 node "$drivers/flame-graph.js" $run.svg main
        equal "$(head -n 1 out | tr -d ,)" "all ($(samples_in full.data) samples $milliseconds ms 100.00%)"
    done
    exits 0 node "$drivers/flame-graph.js" hostile.svg "</title><script>document.title='hit'</script>"
    contains out "Matched 12.90%"
fi
echo "Each viewer that was checked shows the run's total."
