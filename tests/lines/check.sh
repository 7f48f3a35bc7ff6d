#!/bin/sh
# Compares --inline with llvm-symbolizer, sample by sample, on recordings of optimised programs.
# It needs perf, llvm-symbolizer, g++, clang++, rustc and go; $BUILDS chooses among the builds.
# shellcheck source=../cli/common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

needs_recording
here=$SOURCE_DIR/tests/lines
cxx="-O2 -g -fno-omit-frame-pointer $here/workload.cpp -o program"
rust="-O -g -Cforce-frame-pointers=yes $here/workload.rs -o program"

# shellcheck disable=SC2086
build() {
    case $1 in
    gcc) g++ $cxx ;;
    gcc-lto) g++ -flto -gz -gdwarf-4 -ffunction-sections -Wl,--gc-sections $cxx ;;
    gcc-split) g++ -gsplit-dwarf $cxx ;;
    clang) clang++ $cxx ;;
    clang-split) clang++ -gsplit-dwarf $cxx ;;
    rust) rustc $rust ;;
    rust-split) rustc -Csplit-debuginfo=unpacked $rust ;;
    go) go build -o program "$here/workload.go" ;;
    *) fail "there is no build $1" ;;
    esac
}

# Of each of the program's frames in a perf-script text: the sample's number, the offset to look up,
# and what compare.awk calls the frame.
frames_of() {
    tbtool convert -q --to perf-script -c "$@" | awk -v program="($PWD/program)" '
        function finish() {
            if (module == program)
                print sample "\t" offset "\t" (callee ~ /^(|\(\[kernel.*)$/ ? 0 : 1) "\t" calls
            if (module != "(inlined)") {
                callee = module
                calls = ""
            }
            module = ""
        }
        /^\t/ {
            finish()
            offset = $1
            module = $NF
            sub(/^\t *[0-9a-f]+ /, "")
            sub(/(\+0x[0-9a-f]+)? \([^(]*\)$/, "")
            calls = calls "|" $0
            next
        }
        /^  [^ ]/ { calls = calls "@" substr($0, 3); next }
        { finish(); callee = ""; sample += /^$/ }'
}

for name in ${BUILDS:-gcc gcc-lto gcc-split clang clang-split rust rust-split go}; do
    check "$name"
    mkdir "$scratch/$name"
    cd "$scratch/$name"
    build "$name"
    perf record -q -N -e cpu-clock -F 10000 -g -o run.data ./program "${ROUNDS:-60}" >/dev/null
    tbtool convert -q --inline run.data -o run.tb
    frames_of --inline run.data >ours

    # From offsets in the file to addresses, a caller's one byte back.
    shift_by=$(($(readelf -lW program | awk '$1 == "LOAD" && / E / { print $3 " - " $2 }')))
    cut -f2,3 ours | sort -u >places
    while read -r offset back; do
        printf '0x%x\n' $((0x$offset + shift_by - back))
    done <places | llvm-symbolizer --inlines --no-demangle -e program | c++filt -p -i >theirs
    awk -F '\t' -v name="$name" -f "$here/compare.awk" places theirs ours ||
        fail "fewer than 99.9% of the samples agree"

    find . ! -name run.tb ! -name ours -type f -exec rm {} +
    frames_of run.tb | same_files - ours
done
