#!/bin/sh
# --inline finds the same, however the debug information is stored.
# shellcheck source=probe.sh
. "$SOURCE_DIR/tests/cli/probe.sh"

expected "" >wanted
for options in -gdwarf-4 -gz=zlib -gz=zlib-gnu -flto "-gdwarf-4 -gsplit-dwarf" -gsplit-dwarf; do
    check "built with $options"
    # shellcheck disable=SC2086
    build_probe gcc -g $options
    calls_in --inline run.txt | same_files - wanted
done

check "a missing .dwo file is named"
rm ./*.dwo
exits 0 tbtool top --inline run.txt
contains err "probe.dwo is missing"

check "without .debug_aranges"
build_probe gcc -g
cp probe whole
objcopy -R .debug_aranges probe
calls_in --inline run.txt | same_files - wanted

check "in a separate, compressed file"
objcopy --only-keep-debug --compress-debug-sections whole probe.debug
strip probe
calls_in --inline run.txt | same_files - wanted
rm probe.debug

check "damaged debug information costs no sample"
for section in info abbrev line rnglists; do
    objcopy --dump-section .debug_$section=content whole unused
    for seed in 1 2 3 4; do
        cp content damaged
        printf '\377\200\377' | dd of=damaged bs=1 conv=notrunc status=none \
            seek=$((seed * seed * 37 % ($(size_of content) - 3)))
        objcopy --update-section .debug_$section=damaged whole probe
        exits 0 tbtool top --inline --json run.txt
        says out '.weight == 7'
    done
done

command -v dwz >/dev/null || skip "dwz is not installed"
for link in common.debug "$PWD/common.debug"; do
    check "with a part that dwz has moved to $link"
    cp whole probe
    cp whole twin
    rm -f common.debug
    dwz -m common.debug -M "$link" probe twin
    calls_in --inline run.txt | same_files - wanted
done

check "that part is found under --symfs, and another file is not taken for it"
mkdir root
cp probe root
mv common.debug root
calls_in --inline --symfs root run.txt | same_files - wanted
cp whole common.debug
exits 0 tbtool top --inline run.txt
contains err "common.debug, which is missing or of another build"
