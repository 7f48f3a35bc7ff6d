#!/bin/sh
# A path in an input is only ever read, and only if it is a plain file. Outputs keep inputs' secrets.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

umask 022
run=$fixtures/perf/good-dwarf.data

modes_of() {
    must stat -c %a "$@" | sort -u | tr '\n' ' '
}

check "a FIFO or a device in the place of a binary, a debug file or a JIT map is passed over"
mkdir -p root/opt/demo root/tmp root/usr/lib/debug/opt/demo
mkfifo root/opt/demo/workload root/usr/lib/debug/opt/demo/workload.debug root/tmp/perf-7.map pipe
ln -s /dev/zero root/workload
exits 0 timeout 60 tbtool top "$run" --symfs root
contains err "found no symbols for"
printf '#!/bin/sh\ntouch "%s/ran"\n' "$PWD" >script
chmod +x script
for module in "$PWD/pipe" /dev/zero /tmp/perf-7.map "$PWD/script" "$PWD/absent" '/;touch ran'; do
    printf 'demo 7/7 [000] 1.000000: 1 cpu-clock:\n\t1000 [unknown] (%s)\n\n' "$module"
done >paths.perf.txt
tbtool convert -q --no-symbols paths.perf.txt -o paths.data
for input in paths.perf.txt paths.data; do
    exits 0 timeout 60 tbtool top $input --by module
    contains out script
    exits 0 timeout 60 tbtool top $input --symfs root
    contains out script
done
[ ! -e ran ] || fail "a path from an input was run"
[ ! -e absent ] || fail "a path from an input was written"

check "a FIFO inside a result directory does not block"
for result in perf/good-directory.data legacy/good-result legacy/good-oprofile; do
    (cd "$fixtures/$result" && output_of find . -type f) | while read -r file; do
        rm -rf result
        cp -R "$fixtures/$result" result
        chmod -R u+w result
        rm "result/$file"
        mkfifo "result/$file"
        code=0
        timeout 60 tbtool verify result >out 2>err || code=$?
        [ $code -le 4 ] || fail "with a FIFO for $result/$file, verify exited with $code"
        [ -s out ] || [ -s err ] || fail "with a FIFO for $result/$file, verify gave no answer"
    done
done

check "a name from an input does not steer a part out of its directory"
printf '%s 7/7 [000] 1.000000: 1 %s:\n\t1000 main (/a)\n\n' ../../thread ../../event >names.perf.txt
mkdir -p a/b
for grouping in event process thread; do
    tbtool split -q names.perf.txt --by $grouping -o a/b/$grouping
done
equal "$(find a -type f | grep -c '^a/b/[a-z]*/part-[^/]*$')" 3
equal "$(find a -type f | wc -l)" 3

check "outputs, parts and reports are as readable as the input, and no more"
for modes in 600:700 640:750 644:755; do
    mode=${modes%:*}
    install -m "$mode" "$run" "$mode.data"
    touch "old-$mode.json"
    tbtool salvage -q "$mode.data" --report "$mode.json"
    tbtool convert -q "$mode.data" -o "$mode.svg" --report "old-$mode.json"
    tbtool split -q "$mode.data" --duration 10ms -o "parts-$mode"
    equal "$(modes_of "$mode".* "old-$mode.json" "parts-$mode"/*)" "$mode "
    equal "$(modes_of "parts-$mode")" "${modes#*:} "
done

check "the most private of several inputs decides"
tbtool merge -q 644.data 600.data -o merged.tb
equal "$(modes_of merged.tb)" "600 "

check "a pipe and a private directory give private outputs"
gzip <644.data | tbtool convert -q -o piped.tb --report piped.json
cp -R "$fixtures/legacy/good-result" private
chmod -R u+w,a+r private
chmod 700 private
tbtool convert -q private -o private.tb
tbtool merge -q 644.data private -o both.tb
equal "$(modes_of piped.tb piped.json private.tb both.tb)" "600 "
