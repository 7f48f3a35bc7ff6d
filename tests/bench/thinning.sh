#!/bin/sh
# usage: thinning.sh TBTOOL PROCESSOR TRACE...
# Asks Perfetto's trace processor how much self time is under a wrong name after thinning, and how
# much would be after dropping the shortest spans. `PROCESSOR FILE SQL` must print the query's rows,
# in any layout.
set -eu

if [ $# -lt 3 ] || [ -z "$2" ]; then
    echo "usage: make trace-accuracy PROCESSOR=COMMAND TRACES='a.json ...'" >&2
    exit 2
fi
tbtool=$1
processor=$2
shift 2
factors=${FACTORS:-10 20 100}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each span on a thread, with its place by length, and the name of its parent. A parent has an
# earlier place than its children.
spans="with span as materialized (
    select s.ts, s.dur, coalesce(s.name, '') as name, coalesce(p.name, '') as parent,
        s.parent_id is not null as has_parent, p.dur >= 0 and s.ts + s.dur > p.ts + p.dur as juts,
        row_number() over (order by s.dur desc, s.depth) as place
    from slice s join thread_track t on s.track_id = t.id left join slice p on s.parent_id = p.id
    where s.dur > 0)"

# self_time TAG [SPANS]: a query for the self time by name, if only the longest spans were there.
self_time() {
    among=${2:+and place <= $2}
    echo "select '@$1 x' || hex(name) || ' ' || sum(time) || '@' from (
        select name, dur as time from span where true $among
        union all select parent, -dur from span where has_parent $among) group by name"
}

# ask FILE SQL: the processor may fail for what the producer got wrong, so only its rows count.
ask() {
    "$processor" "$1" "$spans $2" | grep -o '@[a-z0-9.]* x[0-9A-F]* -\{0,1\}[0-9]*@' | tr -d @ | grep .
}

echo "| trace | factor | events | exact from | tbtool says | Perfetto sees | shortest dropped | ratio | not nested |"
echo "|---|---|---|---|---|---|---|---|---|"
for trace; do
    query=$(self_time whole)
    : >"$work/rows"
    for factor in $factors; do
        "$tbtool" downsample -q -f --factor "$factor" --to trace-json "$trace" \
            -o "$work/thin.json" --report "$work/$factor.json"
        # The other method may spend every event on spans, however many are flows or instants here.
        room=$(jq '[.traceEvents[] | select(.ph != "M" and .ph != "E")] | length' "$work/thin.json")
        query="$query union all $(self_time "longest$factor" "$room")"
        ask "$work/thin.json" "$(self_time "thinned$factor")
            union all select '@jutting$factor x ' || count(*) || '@' from span where juts" >>"$work/rows"
    done
    # Perfetto gives a span that another outlasts a negative self time, so the whole is made to nest.
    "$tbtool" downsample -q -f --for perfetto --to trace-json --max-size 1000G "$trace" \
        -o "$work/whole.json"
    ask "$work/whole.json" "$query" >>"$work/rows"
    for factor in $factors; do
        said=$(jq -r '.thinned | "\(.kept) \(.exact_from_ns) \(.misplaced_share)"' "$work/$factor.json")
        awk -v trace="${trace##*/}" -v factor="$factor" -v said="$said" '
            # What one name lacks, another has too much, and so may the time outside all spans.
            function wrong(tag,    name, change, sum, idle) {
                for (name in names) {
                    change = self[tag, name] - self["whole", name]
                    sum += change < 0 ? -change : change
                    idle += change
                }
                return 100 * (sum + (idle < 0 ? -idle : idle)) / 2 / total
            }
            { self[$1, $2] = $3; names[$2] }
            $1 == "whole" { total += $3 }
            END {
                split(said, summary, " ")
                ours = wrong("thinned" factor)
                theirs = wrong("longest" factor)
                printf "| %s | %s | %d | %.1f us | %.2f%% | %.2f%% | %.2f%% | %.3f | %d |\n", trace,
                    factor, summary[1], summary[2] / 1000, 100 * summary[3], ours, theirs,
                    theirs ? ours / theirs : 0, self["jutting" factor, "x"]
            }' "$work/rows"
    done
done
