# What the tests of flight recordings share. fixtures/jfr/make_recording.c says what the fixtures hold.
# shellcheck shell=sh disable=SC2034,SC2154
export LC_ALL=C
flushed=$fixtures/jfr/good-flushed.jfr
closed=$fixtures/jfr/good-closed.jfr
killed=$fixtures/jfr/bad-killed.jfr

for name in flushed closed; do
    gzip -dc "$fixtures/jfr/$name.txt.gz" >$name.records
    grep ' ' $name.records | sort >$name.rows
done

# jfr_rows INPUT...: the samples, sorted, as the recipe lists them.
jfr_rows() {
    for input; do output_of tbtool convert -q --to perf-script --values weight -c "$input"; done | awk '
        function finish() { if (head) print head, stack; head = stack = "" }
        /^#/ { next }
        /^\t/ { sub(/\+0x.*/, "", $2); stack = $2 (stack == "" ? "" : ";" stack); next }
        NF {
            finish()
            for (i = 1; $i !~ /^[0-9]+\.[0-9]+:$/; i++) if (i > NF) exit 1
            split($i, time, /[.:]/)
            sub(/.*\//, "", $(i - 1))
            sub(/:$/, "", $(i + 2))
            head = (time[1] % 1000 * 1000000 + substr(time[2], 1, 6)) " " $(i + 2) " " $(i - 1) " " $(i + 1)
        }
        END { finish() }' | sort
}

# weights INPUT: EVENT:WEIGHT for each event that has samples.
weights() {
    output_of tbtool info --json "$1" | jq -r '.events[] | select(.samples > 0) | "\(.name):\(.weight)"' | sort
}

# weights_in ROWS...: the same from the recipe.
weights_in() {
    awk '{ sum[$2] += $4 } END { for (event in sum) print event ":" sum[event] }' "$@" | sort
}

# invented ORIGINAL SALVAGED: the rows that are no sample of the original, or name a thread or frame
# that it does not have in that place.
invented() {
    awk 'NR == FNR { thread[$1, $2, $4] = $3; stack[$1, $2, $4] = $5; next }
        !(($1, $2, $4) in stack) || seen[$1, $2]++ || $3 > 0 && $3 != thread[$1, $2, $4] { print; next }
        {
            split(stack[$1, $2, $4], was, ";")
            for (i = split($5, is, ";"); i > 0; i--)
                if (is[i] != was[i] && is[i] !~ /unknown/) { print; next }
        }' "$1" "$2"
}

# offset_of FILE TEXT N: where the text stands for the Nth time.
offset_of() {
    output_of grep -abo -- "$2" "$1" | output_of sed -n "$3s/:.*//p"
}

# with_zeros FILE OFFSET LENGTH
with_zeros() {
    head -c "$2" "$1" && head -c "$3" /dev/zero && tail -c +$(($2 + $3 + 1)) "$1"
}

# chunk_end FILE OFFSET: of the chunk that starts there.
chunk_end() {
    od -An -tu1 -j $(($2 + 13)) -N 3 "$1" | awk -v start="$2" '{ print start + ($1 * 256 + $2) * 256 + $3 }'
}
