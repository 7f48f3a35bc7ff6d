#!/bin/sh
# What tbtool writes from flight recordings, as `jfr print` reads it. $JDKS lists the homes of JDKs 17
# or later: each records Workload.java, and each reads every result. Recordings are kept in $RECORDINGS
# if that is set, and those that are already there are used: jdk17.jfr, chunks17.jfr, killed17/.
# shellcheck source=../cli/common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

export LC_ALL=C
here=$SOURCE_DIR/tests/jfr
recordings=${RECORDINGS:-$scratch}
: "${JDKS:?name the homes of some JDKs}"

version_of() {
    sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release"
}

# record HOME OUTPUT CHUNKS
record() {
    [ -e "$2" ] || must "$1/bin/java" "$here/Workload.java" "$2" 9 "$3" "$here/Workload.java"
}

# record_killed HOME REPOSITORY
record_killed() {
    [ ! -e "$2" ] || return 0
    "$1/bin/java" "-XX:FlightRecorderOptions=repository=$2" "$here/Workload.java" never.jfr 60 1 \
        "$here/Workload.java" &
    sleep 9
    kill -9 $!
    wait $! || true
}

# header_field FILE OFFSET
header_field() {
    od -An -td8 --endian=big -j "$2" -N 8 "$1"
}

# align_clocks FILE COPY: chunks disagree about the time by up to a microsecond, and which one a JDK
# believes depends on their metadata. A sample could then be printed in another millisecond.
align_clocks() {
    cp "$1" "$2"
    equal $(($(header_field "$1" 56))) 1000000000
    origin=$(($(header_field "$1" 32) - $(header_field "$1" 48)))
    # This finds each header, and each copy of one.
    grep -obaP 'FLR(?=\x00\x00\x02)' "$1" | while IFS=: read -r header _; do
        start=$((origin + $(header_field "$1" $((header + 48)))))
        for bits in 56 48 40 32 24 16 8 0; do
            printf '%b' "\\0$(printf %o $((start >> bits & 255)))"
        done | dd of="$2" bs=1 seek=$((header + 32)) conv=notrunc status=none
    done
}

# printed HOME FILE: a line for each event, with all its fields and frames between tabs.
printed() {
    must "$1/bin/jfr" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC print --stack-depth 4096 "$2" >text
    awk '{ sub(/^ +/, "") } $0 != "" { printf "%s%s", $0, $0 == "}" ? "\n" : "\t" }' text
}

# read_as NAME FILE...: leaves the sorted events in NAME.VERSION, for each JDK.
read_as() {
    read_name=$1
    shift
    for reader in $JDKS; do
        for file; do printed "$reader" "$file"; done | sort >"$read_name.$(version_of "$reader")"
    done
}

samples_of() {
    grep '^jdk.ExecutionSample ' "$1" || true
}

# same_events WHAT ONE OTHER: apart from settings and tbtool's own events, which each part restates.
same_events() {
    for reader in $versions; do
        grep -v '^jdk.ActiveSetting \|^tbtool\.' "$2.$reader" >one
        grep -v '^jdk.ActiveSetting \|^tbtool\.' "$3.$reader" >other
        same_files one other
    done
    echo "| $1 | $(wc -l <one) events, the same in every field and frame |"
}

# Of the samples in the file got: how many have a frame that the original of that time does not have.
misnamed() {
    awk -F '\t' 'NR == FNR { for (i = 3; i <= NF; i++) had[$2, $i]; next }
        { for (i = 3; i <= NF; i++) if ($i ~ /\)( +line:|$)/ && $i !~ /unknown|=/ && !(($2, $i) in had)) { n++; next } }
        END { print n + 0 }' "$1" got
}

# salvaged WHAT ORIGINAL SAMPLES WHOLE ARGUMENT...: salvage gives at least so many execution samples, and
# so many of them unchanged.
salvaged() {
    what=$1 original=$2 least=$3 least_whole=$4
    shift 4
    exits 0 tbtool salvage -f "$@" -o salvaged.jfr
    exits 0 tbtool verify salvaged.jfr
    read_as salvaged salvaged.jfr
    for reader in $versions; do
        samples_of "salvaged.$reader" >got
        found=$(wc -l <got)
        whole=$(comm -12 got "$original.$reader" | wc -l)
        [ "$found" -ge "$least" ] || fail "$what: JDK $reader reads $found samples, not $least"
        [ "$whole" -ge "$least_whole" ] || fail "$what: JDK $reader reads $whole whole, not $least_whole"
        [ "$original" = flushed ] || equal "$(misnamed "$original.$reader")" 0
    done
    echo "| $what | $found samples of $least on disk; $whole whole |"
}

# survey FILE NAME: lists the records, and learns the id of execution samples from their count and size.
survey() {
    od -An -v -tu1 "$1" | must awk -f "$here/records.awk" >records
    sample_id=$(must "$jdk/bin/jfr" summary "$1" | awk '
        NR == FNR { count[$3]++; size[$3] += $2; next }
        $1 == "jdk.ExecutionSample" { for (id in count) if (count[id] == $2 && size[id] == $3) print id }' records -)
    all=$(awk -v id="$sample_id" '$3 == id' records | wc -l)
    [ "$all" -ge 100 ] || fail "$1 has only $all samples"
}

# spared FROM TO: the samples outside those bytes, and those of them before an earlier flush or chunk.
spared() {
    awk -v id="$sample_id" -v from="$1" -v to="$2" '
        $3 == id && ($1 + $2 <= from || $1 >= to) { count++ }
        $3 ~ /flush|chunk/ && $1 + $2 <= from { named = count }
        END { print count + 0, named + 0 }' records
}

# zeroed FILE OFFSET LENGTH: into case.jfr.
zeroed() {
    { head -c "$2" "$1" && head -c "$3" /dev/zero && tail -c +$(($2 + $3 + 1)) "$1"; } >case.jfr
}

# shellcheck disable=SC2046
cut_short() {
    kept=$(($(size_of "$2") * 6 / 10))
    head -c $kept "$2" >case.jfr
    salvaged "$version, $1, cut at 60%" "$3" $(spared $kept $((2 * kept))) case.jfr
}

# shellcheck disable=SC2046
damage_one_chunk() {
    survey "$single"
    cut_short "one chunk" "$single" "whole$version"
    middle=$(($(size_of "$single") >> 13 << 12))
    zeroed "$single" $middle 4096
    salvaged "$version, 4 KiB zeroed midway" "whole$version" $(spared $middle $((middle + 4096))) case.jfr
    zeroed "$single" 0 68
    salvaged "$version, header zeroed" "whole$version" "$all" "$all" case.jfr
    zeroed "$single" "$(awk '$3 == "0" { at = $1 } END { print at + 20000 }' records)" 4096
    salvaged "$version, metadata zeroed, --like" "whole$version" "$all" "$all" case.jfr --like "$several"
}

damage_several_chunks() {
    read_as several "$several"
    survey "$several"
    cut_short "several chunks" "$several" several
    zeroed "$several" "$(awk '$3 == "chunk" { n++ } n == 2 && $3 == "0" { at = $1 } END { print at + 20000 }' records)" 4096
    salvaged "$version, second chunk's metadata zeroed" several "$all" "$all" case.jfr
}

# The JDKs read what a killed JVM has flushed, once its header says that the chunk is finished.
killed() {
    zeroed "$(find "$recordings/killed$version" -name '*.jfr')" 64 1
    read_as flushed case.jfr
    flushed=$(samples_of "flushed.$version" | wc -l)
    salvaged "$version, killed, the repository" flushed "$flushed" "$flushed" "$recordings/killed$version"
    must "$jdk/bin/jfr" assemble "$recordings/killed$version"/* "assembled$version.jfr" >/dev/null
    salvaged "$version, killed, assembled" flushed "$flushed" "$flushed" "assembled$version.jfr"
}

total_of() {
    must tbtool top --json --event jdk.ExecutionSample "$1" | jq .weight
}

reshape() {
    rm -rf parts
    exits 0 tbtool split --duration 4s "$single" -o parts
    set -- parts/*.jfr
    [ $# -ge 2 ] || fail "there is only one part"
    read_as parts "$@"
    same_events "$version, split into $#" parts "whole$version"

    exits 0 tbtool convert -f "$single" -o trip.tb
    exits 0 tbtool convert -f trip.tb -o trip.jfr
    read_as trip trip.jfr
    for reader in $versions; do same_files "trip.$reader" "whole$version.$reader"; done
    same_events "$version, through .tb" trip "whole$version"

    exits 0 tbtool downsample -f --factor 10 "$single" -o thin.jfr
    read_as thin thin.jfr
    for reader in $versions; do
        output_of samples_of "thin.$reader" >got
        prints_nothing comm -23 got "whole$version.$reader"
    done
    equal "$(total_of thin.jfr)" "$(samples_of "whole$version.$version" | wc -l)"
    percent=$((($(size_of thin.jfr) * 100 - 1) / $(size_of "$single") + 1))
    echo "| $version, factor 10 | $percent% of the size; $(wc -l <got) samples stand for $(total_of thin.jfr) |"
    [ $percent -le 40 ] || fail "factor 10 leaves $percent% of the size"
}

# columns HOME FILE: each sample's type, weight, thread and frames, as `jfr print` shows them.
columns() {
    printed "$1" "$2" | awk -F '\t' '$1 ~ /^jdk.(ExecutionSample|NativeMethodSample|ObjectAllocationSample|JavaMonitorEnter|ThreadPark) / {
        line = $1
        for (i = 2; i <= NF; i++)
            if ($i ~ /^(weight|duration|sampledThread|eventThread) = / || $i !~ / = / && $i ~ /\(/) {
                sub(/ *\(.*\) */, " ", $i)
                line = line "\t" $i
            }
        print line
    }' | sort
}

redacted() {
    mkdir -p planted-path
    cp "$here/Workload.java" planted-path
    must env PLANTED=planted-variable "$jdk/bin/java" -Dplanted=planted-property \
        -XX:StartFlightRecording:settings=profile,filename=secret.jfr "$here/Workload.java" \
        unused.jfr 2 1 planted-path/Workload.java planted-argument >/dev/null
    for secret in path variable property argument; do contains secret.jfr planted-$secret; done
    exits 0 tbtool redact -f secret.jfr -o redacted.jfr
    exits 0 tbtool redact -f secret.jfr -o redacted.tb
    exits 0 tbtool convert -f redacted.tb -o trip.jfr
    exits 0 tbtool redact -f --names secret.jfr -o names.jfr
    # A .tb is compressed, so its text is also looked for in trip.jfr and in what info says.
    exits 0 tbtool info --json redacted.tb
    equal "$(cat out redacted.tb redacted.jfr trip.jfr names.jfr | grep -aci planted)" 0
    for reader in $JDKS; do
        columns "$reader" secret.jfr >one
        for file in redacted.jfr trip.jfr; do
            must "$reader/bin/jfr" summary $file >/dev/null
            columns "$reader" $file >other
            same_files one other
        done
        columns "$reader" names.jfr >other
        equal "$(cut -f 1 other)" "$(cut -f 1 one)"
        equal "$(grep -c 'java\.\|javac' other)" 0
    done
    echo "| $version, redacted | $(wc -l <one) samples with the same weights, threads and functions; none of 4 secrets |"
}

# merged WHAT ONE OTHER
merged() {
    exits 0 tbtool merge -f "$2" "$3" -o merged.jfr
    read_as merged merged.jfr
    read_as both "$2" "$3"
    same_events "merge of $1" merged both
}

versions=$(for jdk in $JDKS; do version_of "$jdk"; done)
previous=
for jdk in $JDKS; do
    version=$(version_of "$jdk")
    single=$recordings/jdk$version.jfr several=aligned$version.jfr
    record "$jdk" "$single" 1
    record "$jdk" "$recordings/chunks$version.jfr" 3
    align_clocks "$recordings/chunks$version.jfr" "$several"
    record_killed "$jdk" "$recordings/killed$version"
    read_as "whole$version" "$single"
    # In a shell of its own, a part that fails lets the others run.
    for part in ${PARTS:-killed damage_one_chunk damage_several_chunks reshape redacted}; do
        ($part) &
        wait $! || echo "$part failed for JDK $version" >>"$test_home/failures"
    done
    merged "two JVMs of $version" "$single" "$several"
    [ -z "$previous" ] || merged "JVMs of two versions" "$previous" "$single"
    previous=$single
done

closed=$fixtures/jfr/good-closed.jfr
merged "the fixtures" "$fixtures/jfr/good-flushed.jfr" "$closed"
read_as closed "$closed"
survey "$closed"
head -c 3000 "$closed" >case.jfr
# shellcheck disable=SC2046
salvaged "laid out as by 11, cut, --like" closed $(spared 3000 "$(size_of "$closed")") case.jfr --like "$closed"
