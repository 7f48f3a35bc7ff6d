#!/bin/sh
# Random injuries to files of every readable format, through verify and salvage.
# $INJURIES says how many, and $INJURE may list further files and result directories.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

export LC_ALL=C
seed=${TEST_SEED:-1}
echo "TEST_SEED=$seed"

group=$fixtures/perf/good-group.data
tbtool convert -q --no-symbols "$group" -o group.tb
tbtool convert -q "$fixtures/pprof/good-cpu.pprof" -o cpu.pb.gz
gzip -n <"$group" >group.data.gz
# shellcheck disable=SC2086
printf '%s\n' group.tb cpu.pb.gz group.data.gz "$fixtures"/perf/good-* "$fixtures"/legacy/good-* \
    "$fixtures"/legacy/good-result/*.amplxe "$fixtures"/legacy/good-result/config/*.cfg \
    "$fixtures"/pprof/good-* "$fixtures"/text/good-* "$fixtures"/trace/good-* \
    "$fixtures"/v8/good-* "$fixtures"/speedscope/good-* "$fixtures"/jfr/good-* \
    "$fixtures"/perfetto/good-* "$fixtures"/firefox/good-* ${INJURE-} >originals

# draw KEY BOUND...: a number below each bound, always the same for one key.
draw() {
    awk -v seed="$seed" 'BEGIN {
        srand(seed * 1000003 + ARGV[1])
        for (i = 2; i < ARGC; i++)
            printf "%d ", rand() * ARGV[i]
        print ""
    }' "$@"
}

# random_bytes KEY LENGTH
random_bytes() {
    awk 'BEGIN { srand(ARGV[1]); for (i = 0; i < ARGV[2] + 0; i++) printf "%c", rand() * 256 }' "$@"
}

# injured KEY FILE: a third of the injuries are near the start, where the headers are.
injured() {
    read -r kind zone offset scale length <<END
$(draw "$1" 6 3 "$(size_of "$2")" 4 4096)
END
    [ "$zone" -ne 0 ] || offset=$((offset % 512))
    length=$((1 + (length >> (4 * scale))))
    echo "$2: injury $kind of $length bytes at $offset" >last-injury
    head -c "$offset" "$2"
    case $kind in
    0) return ;;
    1) random_bytes "$1" $length ;;
    2) head -c $length /dev/zero ;;
    3) ;;
    4) random_bytes "$1" $length && length=0 ;;
    5) tail -c +$((offset + 1)) "$2" | head -c $length && length=0 ;;
    esac
    tail -c +$((offset + length + 1)) "$2"
}

# survives 'CODE...' ARGUMENT...
survives() {
    allowed=$1
    shift
    code=0
    timeout 120 tbtool "$@" >out 2>err || code=$?
    echo "$1 $code" >>codes
    [ -s out ] || [ -s err ] || fail "injury $number, $(cat last-injury): 'tbtool $*' said nothing"
    case " $allowed " in
    *" $code "*) ;;
    *) fail "injury $number, $(cat last-injury): 'tbtool $*' exited with $code: $(cat out err)" ;;
    esac
}

check "no injury makes verify or salvage crash, hang or blame the system; what is salvaged is sound"
count=$(wc -l <originals)
for number in $(seq "${INJURIES:-100}"); do
    original=$(sed -n "$((number % count + 1))p" originals)
    rm -rf case
    mkdir case
    cp -R "$original" case
    chmod -R u+w case
    find case -type f -size +0 ! -name 'LICENSE*' ! -name '*.tsv' | sort >files
    victim=$(sed -n "$(($(draw $((2 * number)) "$(wc -l <files)") + 1))p" files)
    injured $((2 * number + 1)) "$victim" >new
    mv new "$victim"

    survives '0 1 3' verify "case/${original##*/}"
    survives '0 3' salvage "case/${original##*/}" -o case/salvaged
    # Text that is cut at the end of a line before its first sample is sound, and gives an empty file.
    [ "$code" -ne 0 ] || grep -q ' 0 samples, 0 bytes' err ||
        timeout 120 tbtool verify case/salvaged >out 2>&1 ||
        fail "injury $number, $(cat last-injury): what was salvaged is not sound: $(cat out)"
done
sort codes | uniq -c
contains codes "verify 1"
contains codes "salvage 0"
