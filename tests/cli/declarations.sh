#!/bin/sh
# No status can be dropped without a warning, and a type's name means one thing in the whole product.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

# statements FILE: its code without comments and directives, with a line for each piece that ends in
# a semicolon or a brace.
statements() {
    awk '{ is_directive = goes_on || /^ *#/; goes_on = is_directive && /\\$/ }
        !is_directive { code = code " " $0 }
        END {
            gsub(/\/\*([^*]|\*+[^*\/])*\*+\//, " ", code)
            gsub(/ +/, " ", code)
            gsub(/[;{}]/, "&\n", code)
            print code
        }' "$1"
}

# unmarked ROOT: the functions of its headers that return a status without TBT_MUST_CHECK.
# Exempt are those that only hand a status back: complain gives its argument, and the others give the
# failure that sticks to the session, where the next check finds it.
unmarked() (
    cd "$1"
    output_of find libtrace formats tools -name '*.h' | while read -r file; do
        statements "$file" | awk -v file="$file" '
            /^ *typedef / || /TBT_MUST_CHECK/ || /tbt_status complain\(/ { next }
            /inline tbt_status session_(failure|fail_errno|out_of_memory)\(/ { next }
            /inline tbt_status file_fail_if_exhausted\(/ { next }
            /^[A-Za-z_ ]* tbt_status [a-z0-9_]+\(/ { print file ":" $0 }'
    done
)

# shared_names ROOT: the tags of structs, unions and enums that are defined more than once.
shared_names() (
    cd "$1"
    output_of find libtrace formats tools -name '*.[ch]' | while read -r file; do
        statements "$file"
    done | output_of grep -Eow '(struct|union|enum) [a-z0-9_]+ [{]' | cut -d ' ' -f 2 | sort | uniq -d
)

check "planted faults are found"
mkdir -p planted/libtrace planted/formats planted/tools
cat >planted/libtrace/one.h <<'END'
/* tbt_status remarked(void); struct single { */
TBT_MUST_CHECK tbt_status
marked(void);
tbt_status bare(int one,
                int other);
static inline tbt_status
inlined(void)
{
}
typedef tbt_status callback(void);
struct single {
    tbt_status (*member)(void);
};
struct twin {
};
END
echo 'typedef enum twin { ONE } other;' >planted/tools/other.c
equal "$(unmarked planted | sed 's/(.*//; s/.* //' | xargs)" "bare inlined"
equal "$(shared_names planted)" twin

check "each function of a header that returns a status is marked TBT_MUST_CHECK"
prints_nothing unmarked "$SOURCE_DIR"

check "no two structs or enums share a name"
prints_nothing shared_names "$SOURCE_DIR"
