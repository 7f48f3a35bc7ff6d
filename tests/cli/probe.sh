# For the tests of --inline: a program that prints its own samples, and what they must resolve to.
# shellcheck shell=sh
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

if ! grep -q 'define HAVE_LIBDW' "$BUILD_DIR/config.h"; then
    check "a build without libdw says so"
    exits 2 tbtool top --inline "$fixtures/perf/good-callchains.data"
    contains err "configure it with libdw"
    exit 0
fi
for compiler in gcc g++; do
    command -v $compiler >/dev/null || skip "$compiler is not installed"
done
mkdir source
cp "$SOURCE_DIR/tests/lines/probe.c" source

# build_probe COMPILER OPTION...: makes the program probe, and its samples in run.txt.
build_probe() {
    rm -f probe probe.debug ./*.dwo
    "$@" -O2 -fPIE -pie source/probe.c -o probe
    ./probe "$PWD/probe" >run.txt
}

# line_of COMMENT
line_of() {
    grep -n "/\* $1 \*/" source/probe.c | cut -d: -f1
}

# at FUNCTION COMMENT
at() {
    echo "$1 $PWD/source/probe.c:$(line_of "$2")"
}

# expected NAMESPACE: one address is sampled in all three samples, and returned to in the second.
# The third returns to the byte after main.
expected() {
    for sample in 1 2 3; do
        at "${1}inner" "inner goes on"
        at "${1}middle" "middle calls"
        at "${1}outer" "outer calls"
        case $sample in
        1) at main "main calls" ;;
        2) at "${1}inner" "inner calls" && at "${1}middle" "middle calls" &&
            at "${1}outer" "outer calls" ;;
        3) at main "main ends" ;;
        esac
    done
}

# calls_in ARGUMENT...: each function with its place, as convert gives them.
calls_in() {
    output_of tbtool convert -q --to perf-script -c "$@" |
        awk '/^\t/ { name = $2; sub(/\+0x.*/, "", name) } /^  [^ ]/ { print name, $1 }'
}
