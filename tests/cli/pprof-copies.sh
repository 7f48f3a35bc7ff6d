#!/bin/sh
# A pprof profile keeps every field, directly and through .tb. The profiles here are in the order
# that tbtool writes, so a copy must have the very same bytes.
. "$SOURCE_DIR/tests/cli/common.sh"

# These print a field of a protocol buffer, as an octal escape for each byte.
varint() {
    rest=$1
    while [ "$rest" -lt 0 ] || [ "$rest" -gt 127 ]; do
        printf '\\0%03o' $((rest & 127 | 128))
        rest=$((rest >> 7 & (1 << 57) - 1))
    done
    printf '\\0%03o' "$rest"
}

# numbers FIELD=VALUE...
numbers() {
    for pair; do
        varint $((${pair%=*} << 3))
        varint $((${pair#*=}))
    done
}

# nested FIELD ESCAPES
nested() {
    varint $(($1 << 3 | 2))
    varint $((${#2} / 5))
    printf %s "$2"
}

packed() {
    field=$1
    shift
    nested "$field" "$(for value; do varint "$value"; done)"
}

texts() {
    for text; do
        nested 6 "$(printf %b "$text" | od -An -v -to1 | tr -d '\n' | sed 's/ /\\0/g')"
    done
}

# profile TIME DURATION TIMES: its values are multiplied by TIMES.
profile() {
    texts '' samples count
    nested 1 "$(numbers 1=1 2=2)"
    texts space bytes
    nested 1 "$(numbers 1=3 2=4)"
    texts unused
    nested 1 "$(numbers 1=5 2=2)"
    texts objects
    nested 1 "$(numbers 1=6 2=2)"
    texts heap
    nested 11 "$(numbers 1=7 2=4)"
    numbers 12=512 14=3 "9=$1" "10=$2"
    texts 'two\nlines'
    packed 13 8 8
    texts drop
    numbers 7=9
    texts keep
    numbers 8=10
    texts help.html
    numbers 15=11
    texts /no/main not-hex
    nested 3 "$(numbers 1=1 2=0x1000 3=0x2000 5=12 6=13 8=1 10=1)"
    texts /no/library
    nested 3 "$(numbers 1=2 2=0x3000 3=0x4000 4=0x100 5=14 7=1 9=1)"
    texts 'inner\0377' _Z5inner a.c
    nested 5 "$(numbers 1=1 2=15 3=16 4=17 5=30)"
    texts _Z5outer
    nested 5 "$(numbers 1=2 3=18 4=17 5=10)"
    lines=$(nested 4 "$(numbers 1=1 2=31 3=7)")$(nested 4 "$(numbers 1=2 2=12)")
    nested 4 "$(numbers 1=1 2=2 3=0x3010)$lines$(numbers 5=1)"
    nested 4 "$(numbers 1=2 3=0x9000)"
    texts tenant north size
    labels=$(nested 3 "$(numbers 1=19 2=20)")$(nested 3 "$(numbers 1=21 3=-64 4=4)")
    nested 2 "$(packed 1 1 2)$(packed 2 $((3 * $3)) $((96 * $3)) 0 $((2 * $3)))$labels"
    nested 2 "$(packed 1 1 2)$(packed 2 $((-2 * $3)) $((-8 * $3)) 0 0)"
    nested 2 "$(packed 1 2)$(packed 2 0 0 0 0)"
    nested 2 "$(packed 1)$(packed 2 "$3" "$3" 0 "$3")"
}

printf %b "$(profile 5000 100 1)" >one.pprof
printf %b "$(profile 4000 30 2)" >other.pprof
printf %b "$(profile 4000 130 3)" >both.pprof

check "a copy has every field of the original"
tbtool convert -q one.pprof -o direct.pb.gz
gzip -dc direct.pb.gz | cmp - one.pprof

check "so has one that went through .tb"
tbtool convert -q one.pprof -o one.tb
tbtool convert -q one.tb -o copy.pb.gz
gzip -dc copy.pb.gz | cmp - one.pprof

check "merging adds values and durations, and takes the earlier start"
tbtool merge -q one.pprof other.pprof -o merged.pb.gz
gzip -dc merged.pb.gz | cmp - both.pprof

check "fractions and signs come back from a profile's whole numbers"
printf 'main;less -0.25\nmain;more 1.5\n' >fractions.folded
tbtool convert -q fractions.folded -o fractions.pb.gz
tbtool convert -q fractions.pb.gz -o again.folded
tbtool convert -q fractions.folded -o expected.folded
grep -q 'less -0.25' again.folded
cmp again.folded expected.folded
