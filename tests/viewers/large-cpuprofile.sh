#!/bin/sh
# Makes a .cpuprofile of over 600 MB, which no browser can parse, and thins it from a pipe. DevTools'
# engine must show the original's totals, and tbtool must stay under 256 MiB. $SAMPLES sets the size.
. "$SOURCE_DIR/tests/cli/common.sh"

PATH=$BUILD_DIR/viewers/conda/bin:$PATH
export NODE_PATH="${NODE_PATH:-$BUILD_DIR/viewers/node_modules}"
samples=${SAMPLES:-60000000}

# 100,000 nodes with 20 names. The hot ones are few, and the program stays in one for 8 samples.
profile() {
    awk -v samples="$samples" -v nodes=100000 '
        function draw(i) { if (i % 8 == 0) drawn = nodes - int(rand() ^ 6 * (nodes - 1)); return drawn }
        function delta(i) { return 950 + i % 101 }
        BEGIN {
            srand(1)
            for (i = 0; i < samples; i++) { hits[id = draw(i)]++; self[id % 20] += delta(i); total += delta(i) }
            printf "{\"nodes\":["
            for (id = 1; id <= nodes; id++) {
                printf "%s{\"id\":%d,\"callFrame\":{\"functionName\":\"%s\",\"scriptId\":\"1\",", \
                    (id > 1 ? "," : ""), id, (id > 1 ? "f" id % 20 : "(root)")
                printf "\"url\":\"app.js\",\"lineNumber\":%d,\"columnNumber\":0},", id % 20
                printf "\"hitCount\":%d,\"children\":[", hits[id]
                for (child = 4 * id - 2; child <= 4 * id + 1 && child <= nodes; child++)
                    printf "%s%d", (child > 4 * id - 2 ? "," : ""), child
                printf "]}"
            }
            printf "],\"startTime\":0,\"endTime\":%.0f,\"samples\":[", total
            srand(1)
            for (i = 0; i < samples; i++) printf (i ? ",%d" : "%d"), draw(i)
            printf "],\"timeDeltas\":["
            for (i = 0; i < samples; i++) printf (i ? ",%d" : "%d"), delta(i)
            print "]}"
            for (name in self) printf "{\"f%d\":%.0f}\n", name, self[name] >"self"
        }'
}

profile >large.cpuprofile
size=$(size_of large.cpuprofile)
[ -n "${SAMPLES-}" ] || [ "$size" -gt 600000000 ] || fail "the profile has only $size bytes"
# shellcheck disable=SC2002
cat large.cpuprofile | must env time -o cost -f '%M %e' tbtool downsample --for devtools - -o thin.cpuprofile
read -r kibibytes seconds <cost
echo "$size bytes became $(size_of thin.cpuprofile) in $seconds s, with $((kibibytes / 1024)) MiB"

exits 0 env time -f 'DevTools took %e s and %M KiB' node "$SOURCE_DIR/tests/viewers/devtools.mjs" thin.cpuprofile
cat err
jq --slurpfile self self '($self | add) as $true | ($true | add) as $total | del(.self) + {$total,
    error: ([.self | to_entries[] | (.value - $true[.key]) / $total | fabs] | max)}' out | tee shown
says shown ".length == .total and .hits == $samples and .error < 0.001"
[ "$kibibytes" -lt $((256 * 1024)) ] || fail "tbtool took too much memory"
