#!/bin/sh
# A ring under a real perf, killed again and again; and a look at the end of 1,000 parts.
. "$SOURCE_DIR/tests/cli/common.sh"
needs_recording
kills=${KILLS:-20}
keep=$((160 * 1024)) # about three parts

# busy SECONDS: the command that perf records. It works for a few percent of the time.
cat >busy <<'END'
end=$(($(date +%s) + $1))
while [ "$(date +%s)" -lt $end ]; do sleep 0.05; done
END

ring_size() {
    find ring -name 'part-*.tb*' ! -name part-0000002.tb -printf '%s\n' 2>/dev/null |
        awk '{ sum += $1 } END { print sum + 0 }'
}

largest_of() {
    sort -n "$1" | tail -n 1
}

check "$kills kills"
mkdir ring
echo mine | tee ring/notes.txt >ring/part-0000002.tb
for round in $(seq "$kills"); do
    # A new pipe, since the last recorder may still be writing to the old one.
    rm -f stream
    mkfifo stream
    perf record -q -N -e cpu-clock -F 999 -g --no-buffering -o - sh busy 6 >stream 2>/dev/null &
    recorder=$!
    tbtool split --to tb --duration 2s --append --keep ${keep}B -o ring <stream 2>>log &
    tool=$!
    # The kills fall on all phases of a part.
    for _ in $(seq $((22 + round % 10 * 2))); do
        sleep 0.1
        ring_size >>sizes
    done
    exits 0 tbtool top --last 1s ring
    killed=$(date +%s%N)
    kill -KILL $tool
    wait $tool || true
    kill $recorder 2>/dev/null || true
    find ring -name '*.tb' -printf '%s\n' >>part-sizes
    tbtool convert -q --salvage ring --last 1s -f -o end.tb 2>/dev/null
    tbtool info --json end.tb |
        jq "($killed - .wall_start_ns - .duration_ns) / 1e6 | floor" >>losses
done
tbtool split -q "$fixtures/perf/good-pipe.data" --to tb --duration 1h --append -o ring 2>>log
exits 0 tbtool verify ring
equal "$(cat ring/notes.txt ring/part-0000002.tb | uniq)" mine
echo "at most $(largest_of sizes) bytes, for --keep $keep and parts of up to $(largest_of part-sizes)"
echo "at most $(largest_of losses) ms lost; $(grep -c salvaged log) drafts salvaged"
absent ring/part-0000001.tb
[ "$(largest_of sizes)" -le $((keep + $(largest_of part-sizes))) ] || fail "the ring grew too large"
[ "$(largest_of losses)" -le 2000 ] || fail "a kill lost more than two seconds"

check "the last minute of 1,000 parts"
seq 0 9999 | awk '{ printf "app 1 %d.000000: 1 cycles:\n\t1 f%d (app)\n\n", $1 + 1, $1 % 7 }' >long.txt
tbtool split -q long.txt --to tb --duration 10s -o many
equal "$(find many -name 'part-*' | wc -l)" 1000
strace -f -o calls -e trace=open,openat tbtool top --json --last 1m many >from-parts
opened=$(grep -o 'part-[0-9]*' calls | sort -u | wc -l)
echo "top --last 1m opened $opened of 1000 parts"
equal "$(jq -c .rows from-parts)" "$(tbtool top --json --last 1m long.txt | jq -c .rows)"
[ "$opened" -lt 20 ] || fail "too many parts were read"
