# Who may include whom: tools see the public headers, formats see libtrace, libtrace sees itself.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/common.sh"

# breaches TREE: the includes in it that the layering forbids.
breaches() (
    cd "$1"
    find formats libtrace tools -name '*.[ch]' -exec awk '
        function starts(text, start) { return index(text, start) == 1 }
        function folder(path) { sub(/[^\/]*$/, "", path); return path }
        function allowed(file, header, is_quoted) {
            if (header ~ /\.\.|\.c$/)
                return 0
            if (!is_quoted)
                return header !~ /^(formats|libtrace|tests|tools)\//
            if (starts(file, "tools/"))
                return header !~ /\//
            if (starts(file, "libtrace/include/"))
                return 0
            if (starts(file, "libtrace/base/"))
                return starts(header, "libtrace/base/")
            if (starts(header, "libtrace/"))
                return 1
            if (starts(file, "libtrace/"))
                return 0
            if (header == "formats/registry.h")
                return 1
            return folder(file) != "formats/" && folder(header) == folder(file)
        }
        /^[ \t]*#[ \t]*include/ {
            split($0, pieces, /["<>]/)
            if (!allowed(FILENAME, pieces[2], $0 ~ /include[ \t]*"/))
                print FILENAME, pieces[2]
        }' {} +
)

check "the source keeps to its layers"
breaches "$SOURCE_DIR" >found
equal "$(cat found)" ""

check "each kind of breach would be found"
while read -r file header; do
    rm -rf tree
    mkdir -p tree/formats tree/libtrace tree/tools "tree/${file%/*}"
    echo "#include $header" >"tree/$file"
    equal "$(breaches tree)" "$file $(echo "$header" | tr -d '"<>')"
done <<END
tools/top.c "libtrace/model/batch.h"
tools/top.c <formats/registry.h>
libtrace/stages/order/order.c "formats/registry.h"
libtrace/base/map.c "libtrace/model/batch.h"
libtrace/include/tbtrace/batch.h "libtrace/base/bytes.h"
formats/tb/reader.c "formats/perf/abi.h"
formats/tb/reader.c "../perf/abi.h"
formats/csv.c "formats/tb/chunk.h"
formats/csv.c "tools/print.h"
END
