#!/bin/sh
# Other people's perf.data files: their samples are counted right, survive .tb, and open in perf.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
needs_corpus

tab=$(printf '\t')
tail -n +2 "$corpus/perf/EXPECTED.tsv" >expected
[ -s expected ] || fail "the corpus lists no file"

while IFS=$tab read -r name samples lines traits; do
    check "$name"
    file=$corpus/perf/$name
    case $traits in
    *non-record-bytes*)
        exits 1 tbtool convert -f "$file" -o run.tb
        set -- --salvage
        ;;
    *) set -- ;;
    esac
    exits 0 tbtool convert -f "$@" --no-symbols "$file" -o run.tb
    equal "$(samples_in run.tb)" "$samples"
    exits 0 tbtool convert -f run.tb -o back.data

    # A pipe's header records and compressed records change their form, so there the way through
    # .tb is held against the direct one.
    case $traits in
    pipe* | *COMPRESSED*)
        exits 0 tbtool convert -f "$@" "$file" -o direct.data
        file=direct.data
        ;;
    esac
    data_section "$file" >wanted
    data_section back.data | same_files wanted -

    perf --version >/dev/null 2>&1 || continue
    exits 0 tbtool convert -f --compat run.tb -o compatible.data
    exits 0 perf script -i compatible.data -G -F tid </dev/null
    # What perf decodes from a hardware trace depends on how it was built.
    case $traits in
    *AUXTRACE*) ;;
    *) equal "$(wc -l <out)" "$([ "$lines" = - ] && echo "$samples" || echo "$lines")" ;;
    esac
done <expected
