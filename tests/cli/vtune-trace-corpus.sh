#!/bin/sh
# Real results of VTune's user-mode sampling: their totals, whole, reshaped and damaged.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"
needs_corpus
export LC_ALL=C

# by_module ARGUMENT...: the event, module, samples and weight.
by_module() {
    csv_rows --no-symbols "$@" 2>/dev/null | awk -F, '
        { sub(/.*[\/\\]/, "", $9); count[$2 " " $9] += $7; sum[$2 " " $9] += $6 }
        END { for (key in sum) printf "%s %d %.0f\n", key, count[key], sum[key] }' | sort
}

total() {
    awk '{ sum += $NF } END { printf "%.0f\n", sum }' "$@"
}

for result in "$corpus"/vtune-trace/*; do
    name=vtune-trace/${result##*/}
    check "$name agrees with its table"
    awk -F '\t' -v name="$name" '$1 == name { print $2, $3, $4, $5 }' "$corpus/EXPECTED-vtune.tsv" |
        sort >expected
    by_module --from vtune-trace "$result" | same_files - expected

    check "$name keeps its totals through salvage, split, merge, downsample and a flame graph"
    rm -rf parts
    exits 0 tbtool salvage -f "$result/data.0" -o salvaged.tb
    by_module salvaged.tb | same_files - expected
    exits 0 tbtool split --duration 500ms "$result/data.0" -o parts
    exits 0 tbtool merge -f parts/*.tb -o merged.tb
    by_module merged.tb | same_files - expected
    exits 0 tbtool downsample -f --factor 5 "$result/data.0" -o thin.tb
    equal "$(by_module thin.tb | total)" "$(total expected)"
    exits 0 tbtool convert -f --values weight "$result/data.0" -o stacks.folded
    equal "$(total stacks.folded)" "$(total expected)"
    exits 0 tbtool convert -f "$result/data.0" -o flames.svg
    contains flames.svg "$(sort -k4,4n expected | tail -n 1 | cut -d ' ' -f 2)"

    csv_rows --no-symbols "$result/data.0" 2>/dev/null | cut -d, -f 1,3,4,8,9 | sort >all
    rm -rf r
    cp -R "$result" r
    chmod -R u+w r
    for ending in trace th th.aux; do
        file=$(find r/data.0 -name "*.$ending" -printf '%s %p\n' | sort -n | sed -n '$s/.* //p')
        tid=${file##*-}
        size=$(size_of "$file")
        for harm in cut hole deletion; do
            check "$name, $harm of $file: it is named, and no other file's samples are lost"
            case $harm in
            cut) truncate -s $((size * 6 / 10)) "$file" ;;
            hole) dd if=/dev/zero of="$file" bs=$((size / 5)) seek=2 count=1 conv=notrunc 2>err ;;
            deletion) rm "$file" ;;
            esac
            exits 1 tbtool verify --json r/data.0
            says out "[.damage[].file] | unique == [\"$file\"]"
            if [ $ending = trace ]; then
                says out ".samples == $(wc -l <all)"
                # Only this one's modules come before the cut.
                [ "$harm $name" != "cut vtune-trace/path_2015" ] ||
                    by_module --salvage r/data.0 | same_files - expected
            elif [ "$(jq .samples out)" -gt 0 ] || [ $ending = th ]; then
                csv_rows --salvage --no-symbols r/data.0 2>/dev/null | cut -d, -f 1,3,4,8,9 | sort >got
                prints_nothing comm -13 all got
                comm -23 all got >lost
                [ $ending = th.aux ] || is_empty lost
                prints_nothing sed "/^[0-9]*,[0-9]*,${tid%%.*},/d" lost
            else
                equal "$(cut -d, -f 3 all | sort -u)" "${tid%%.*}"
            fi
            cp "$result/${file#r/}" "$file"
        done
    done
done
