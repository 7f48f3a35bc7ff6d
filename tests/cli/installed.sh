# What make install leaves: a tool that works away from the tree, and a library to build against.
# shellcheck shell=sh disable=SC2086,SC2154
. "$SOURCE_DIR/tests/cli/common.sh"

root=$scratch/root
unset MAKEFLAGS LD_LIBRARY_PATH
exits 0 $MAKE -C "$BUILD_DIR" install DESTDIR="$root"

# Only a library that lies beside the program is found before it is in its final place.
if [ "$prefix" = /usr ] || [ "$libdir" != "${bindir%/*}/lib" ]; then
    export LD_LIBRARY_PATH="$root$libdir"
fi
PATH=$root$bindir:$PATH

exits 0 tbtool --version
contains out tbtool

check "the installed tool uses the installed library, without ldconfig"
ldd "$root$bindir/tbtool" | grep libtbtrace >libraries
contains libraries "=> $root/"

check "it rescues and thins a recording"
cp "$fixtures/perf/bad-killed.data" perf.data
exits 1 tbtool verify perf.data
exits 0 tbtool salvage perf.data -o run.tb --symfs "$fixtures/perf/symfs"
equal "$(samples_in run.tb)" 2740
exits 0 tbtool downsample --factor 10 run.tb
equal "$(samples_in run.downsampled.tb)" 274
equal "$(must tbtool top --json run.downsampled.tb | jq -r '.rows[0].name')" divide

check "the manual pages and the completion are installed"
for file in "$mandir/man1/tbtool.1" "$mandir/man3/libtbtrace.3" "$bashcompletiondir/tbtool"; do
    [ -s "$root$file" ] || fail "$file is missing"
done

export PKG_CONFIG_LIBDIR="$root$pkgconfigdir" PKG_CONFIG_SYSROOT_DIR="$root" PKG_CONFIG_PATH=
export PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1
compiling="$(pkg-config --cflags tbtrace) -Wall -Wextra -Wconversion -pedantic -Werror"
linking="$(pkg-config --libs tbtrace) -Wl,-rpath,$root$libdir $INSTRUMENT_FLAGS"

check "pkg-config and the tool agree on the version"
equal "tbtool $(pkg-config --modversion tbtrace)" "$(must tbtool --version)"

check "each header compiles alone as C99, and tbtrace.h includes them all"
for header in "$SOURCE_DIR"/libtrace/include/tbtrace/*.h; do
    line="#include <tbtrace/${header##*/}>"
    echo "$line" | $CC -std=c99 $compiling -fsyntax-only -x c -
    [ "${header##*/}" = tbtrace.h ] || contains "$root$includedir/tbtrace/tbtrace.h" "$line"
done

check "the exports are the headers' functions, and the version script's names"
echo '#include <tbtrace/tbtrace.h>' | $CC $compiling -E -P -x c - | grep -v '^typedef' |
    grep -o 'tbt_[a-z0-9_]*(' | tr -d '(' | sort >declared
contains declared tbt_session_new
nm -D --defined-only "$root$libdir/libtbtrace.so.0" | awk '$2 != "A" { print $3 }' |
    sed 's/@.*//' | sort >exported
sed -n 's/^ *\(tbt_.*\);$/\1/p' "$SOURCE_DIR/libtrace/tbtrace.map" | sort >listed
diff declared exported
diff declared listed

check "a dropped status draws a warning only under TBT_CHECK_STATUS"
printf '%s\n' '#include <tbtrace/tbtrace.h>' \
    'void drop(tbt_reader **reader) { tbt_reader_resolve(reader); }' >drop.c
exits 0 $CC -std=c99 $compiling -c drop.c
exits 1 $CC -std=c99 $compiling -DTBT_CHECK_STATUS -c drop.c
contains err unused-result

check "one example writes a run"
for example in write-run write-spans read-damaged; do
    $CC -std=c99 $compiling "$SOURCE_DIR/doc/examples/$example.c" $linking -o $example
done
exits 0 ./write-run own.tb
tbtool convert -q own.tb -o own.folded
equal "$(xargs <own.folded)" "server;main;parse 250 server;main;render 750"

check "one writes spans, which top sums, windows and parts clip, and merge makes whole"
self_times() {
    tbtool top --json "$@" | jq -c '[.rows[] | [.name, .self / 1e6, .total / 1e6]] | sort'
}
exits 0 ./write-spans spans.tb
equal "$(self_times spans.tb)" '[["handle",20,90],["parse",20,20],["query",50,50],["serve",10,100]]'
equal "$(self_times spans.tb --start 4ms --end 15ms)" \
    '[["handle",2,10],["parse",2,2],["query",6,6],["serve",1,11]]'
tbtool split -q --duration 25ms spans.tb -o quarters
equal "$(self_times quarters/part-0000002.tb)" \
    '[["handle",5,22],["parse",4,4],["query",13,13],["serve",3,25]]'
tbtool merge -q quarters/* -o whole.tb
equal "$(tbtool convert -q whole.tb --to csv -c | sort)" "$(tbtool convert -q spans.tb --to csv -c | sort)"

check "the last reads what is left of it"
head -c $(($(size_of own.tb) / 2)) own.tb >cut.tb
left=$(samples_in cut.tb)
[ "$left" -gt 0 ] || fail "no sample was flushed"
exits 0 ./read-damaged cut.tb
equal "$(grep -cE '^cpu-clock 1000000 < (parse|render) < main$' out)" "$left"
contains out "damage at byte"

if command -v "${CXX:=c++}" >/dev/null; then
    check "a C++ program links to every function"
    {
        echo '#include <tbtrace/tbtrace.h>'
        sed 's/.*/decltype(&) *use_& = &;/' declared
        echo 'int main() { return use_tbt_version() == nullptr; }'
    } >program.cc
    $CXX -std=c++11 $compiling program.cc $linking -o program
    exits 0 ./program
else
    echo "not checked: the headers as C++, since $CXX is missing"
fi

check "make uninstall leaves no file"
exits 0 $MAKE -C "$BUILD_DIR" uninstall DESTDIR="$root"
prints_nothing find "$root" ! -type d
