# Who may include whom. Each floor includes only those below it, the formats meet only through the
# registry, the tool sees only the public headers, and nothing includes itself in a circle.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/common.sh"

floors="base session model io pipeline stages jobs reports"

# includes TREE: a line for each include: the file, the header, and 1 if that is in quotes.
includes() (
    cd "$1"
    find formats libtrace tools -name '*.[ch]' -exec awk '/^[ \t]*#[ \t]*include/ {
        split($0, pieces, /["<>]/)
        print FILENAME, pieces[2], $0 ~ /include[ \t]*"/
    }' {} +
)

# breaches TREE: the includes that the floors forbid.
breaches() {
    includes "$1" | awk -v floors="$floors" '
        BEGIN { for (i = split(floors, names); i > 0; i--) height[names[i]] = i }
        function allowed(file, header, is_quoted,    from, to) {
            if (header ~ /\.\.|\.c$/)
                return 0
            if (!is_quoted)
                return header !~ /^(formats|libtrace|tests|tools)\//
            split(file, from, "/")
            split(header, to, "/")
            if (from[1] == "tools" || to[1] == "tools")
                return from[1] == to[1]
            if (to[1] == "libtrace")
                return to[2] in height && (from[1] == "formats" ||
                    (from[2] in height && height[to[2]] <= height[from[2]]))
            return from[1] == "formats" && to[1] == "formats" &&
                (header == "formats/registry.h" || from[2] == to[2])
        }
        !allowed($1, $2, $3) { print $1, $2 }'
}

# circles TREE files|folders: those that take part in a circle. A source and its header are one.
circles() {
    includes "$1" | awk -v ending="$([ "$2" = files ] && echo '[.][ch]$' || echo '/[^/]*$')" '
        $3 && $1 !~ /^tools/ {
            sub(ending, "", $1)
            sub(ending, "", $2)
            if ($1 != $2)
                edges[$1, $2]
        }
        END {
            do {
                split("", uses)
                split("", is_used)
                for (edge in edges) {
                    split(edge, ends, SUBSEP)
                    uses[ends[1]]
                    is_used[ends[2]]
                }
                has_shrunk = 0
                for (edge in edges) {
                    split(edge, ends, SUBSEP)
                    if (!(ends[1] in is_used && ends[2] in uses)) {
                        delete edges[edge]
                        has_shrunk = 1
                    }
                }
            } while (has_shrunk)
            for (name in uses)
                print name
        }' | sort | xargs
}

# plant FILE HEADER: adds an include to the tree for trials.
plant() {
    mkdir -p tree/formats tree/libtrace tree/tools "tree/${1%/*}"
    echo "#include $2" >>"tree/$1"
}

check "the source keeps to its floors, and has no circle"
includes "$SOURCE_DIR" >all
contains all "libtrace/model/batch.c libtrace/model/batch.h 1"
breaches "$SOURCE_DIR" >found
circles "$SOURCE_DIR" files >>found
circles "$SOURCE_DIR" folders >>found
! grep . found || fail "those break the order"

check "each kind of breach would be found"
while read -r file header; do
    rm -rf tree
    plant "$file" "$header"
    equal "$(breaches tree)" "$file $(echo "$header" | tr -d '"<>')"
done <<END
tools/commands/top.c "libtrace/model/batch.h"
tools/commands/top.c <formats/registry.h>
libtrace/stages/order/order.c "formats/registry.h"
libtrace/elsewhere/new.c "libtrace/base/bytes.h"
libtrace/include/tbtrace/batch.h "libtrace/base/bytes.h"
formats/tb/reader.c "formats/perf/structure/abi.h"
formats/tb/reader.c "../perf/structure/abi.h"
formats/csv.c "formats/tb/container/chunk.h"
formats/csv.c "tools/printing/print.h"
END
lower=
for floor in $floors; do
    rm -rf tree
    plant "libtrace/${lower:-include}/one.c" "\"libtrace/$floor/other.h\""
    equal "$(breaches tree | wc -l)" 1
    lower=$floor
done

check "so would a circle"
rm -rf tree
plant libtrace/io/one.c '"libtrace/io/two.h"'
plant libtrace/io/two.h '"libtrace/io/three.h"'
plant libtrace/io/three.c '"libtrace/io/one.h"'
plant libtrace/io/four.c '"libtrace/io/one.h"'
plant formats/tb/a/one.c '"formats/tb/b/one.h"'
plant formats/tb/b/two.c '"formats/tb/a/two.h"'
equal "$(circles tree files)" "libtrace/io/one libtrace/io/three libtrace/io/two"
equal "$(circles tree folders)" "formats/tb/a formats/tb/b"
