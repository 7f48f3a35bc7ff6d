#!/bin/sh
# Go's own tools must see no difference between a profile and tbtool's copy of it. The profiles are
# those of workload.go, and any that $PROFILES names.
. "$SOURCE_DIR/tests/cli/common.sh"

PATH=$BUILD_DIR/viewers/conda/bin:$PATH
export GOCACHE="${GOCACHE:-$BUILD_DIR/viewers/go-cache}" GOTOOLCHAIN=local
command -v go >/dev/null || fail "this needs Go: install it, or run .ci/viewers"

pprof() {
    go tool pprof -symbolize=none "$@"
}

# view PROFILE...: all that pprof shows, with each location spelt out in place of its number.
view() {
    pprof -raw "$@" >raw
    awk 'FNR == 1 { part = "" }
        /^(Samples:|Locations|Mappings)$/ { part = $1; next }
        NR == FNR && part == "Locations" {
            if ($1 ~ /^[0-9]+:$/) { id = $1 + 0; $1 = "" }
            location[id] = location[id] $0
        }
        NR == FNR || part == "Locations" { next }
        part == "Samples:" && /^[- 0-9]+:[ 0-9]*$/ {
            split($0, halves, ":")
            print halves[1]
            count = split(halves[2], ids, " ")
            for (i = 1; i <= count; i++) print location[ids[i]]
            next
        }
        { print }' raw raw
    pprof -tags "$@"
}

# same_view COPY ORIGINAL...
same_view() {
    view "$1" >copy.view
    shift
    view "$@" >original.view
    grep -q ' 0x' original.view || fail "pprof shows no location of $1"
    diff original.view copy.view >differences || fail "$1 has changed: $(head differences)"
}

# inlined PROFILE: what the compiler inlines because of the profile.
inlined() {
    go tool compile -p main -importcfg imports -pgoprofile "$1" -m -o workload.o workload.go |
        grep 'inlining call'
}

cp "$SOURCE_DIR/tests/pprof/workload.go" .
go build -pgo=off -o workload workload.go
./workload
pprof -proto -diff_base cpu.pb.gz cpu-later.pb.gz >difference.pb.gz

for profile in ./*.pb.gz ${PROFILES-}; do
    check "$profile is the same after a conversion, also through .tb"
    tbtool convert -q -f --no-symbols "$profile" -o direct.pprof
    tbtool convert -q -f --no-symbols "$profile" -o between.tb
    tbtool convert -q -f --no-symbols between.tb -o copy.pprof
    cmp direct.pprof copy.pprof
    same_view copy.pprof "$profile"
done

check "a merged profile is what pprof makes of the two"
tbtool merge -q cpu.pb.gz cpu-later.pb.gz -o merged.pprof
# pprof's merge drops unused mappings, so both sides go through it, with one more profile.
pprof -proto merged.pprof cpu.pb.gz >ours.pprof
pprof -proto cpu.pb.gz cpu-later.pb.gz cpu.pb.gz >expected.pprof
same_view ours.pprof expected.pprof

check "the compiler inlines the same calls with a converted and a merged profile"
go list -export -deps -f '{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}' \
    workload.go >imports
tbtool convert -q cpu.pb.gz -o cpu.tb
tbtool convert -q cpu.tb -o cpu.pprof
inlined cpu.pb.gz >original.calls
grep -q 'call to scramble' original.calls || fail "the profile makes no difference to the compiler"
for copy in cpu.pprof merged.pprof; do
    inlined $copy | diff original.calls -
done

# our_rows ARGUMENT... and their_rows ARGUMENT...: the name, self and total of each function.
our_rows() {
    tbtool top -q --json -n 0 --no-symbols "$@" | jq -r '.rows[] | "\(.name) \(.self) \(.total)"' | sort
}

their_rows() {
    pprof -top -cum -unit=ns -nodefraction=0 "$@" 2>/dev/null |
        awk '$2 ~ /%$/ && $1 != "flat" { printf "%s %.0f %.0f\n", $6, $1, $4 }' | sort
}

# their_calls SIDE FUNCTION PROFILE: pprof lists callers above the function, and callees below.
their_calls() {
    pprof -peek "^$2\$" -unit=ns -nodefraction=0 -edgefraction=0 "$3" |
        awk -v wanted="$1" 'BEGIN { side = "callers" }
            $7 ~ /^[^|]/ && $6 == "|" { side = "callees" }
            $3 == "|" && side == wanted { printf "%s %.0f\n", $4, $1 }' | sort
}

printf '%s\n' 'main;a;f 1' 'main;b;f;f;f 2' 'main;a;f;g;f;g 4' 'main;b;f;h 8' 'main;c 16' |
    tbtool convert -q -o recursive.pprof
for profile in cpu.pb.gz recursive.pprof; do
    check "totals, callers, callees, focus and ignore of $profile are pprof's"
    event=samples
    [ $profile = recursive.pprof ] || event=cpu
    our_rows $profile --event $event --sort total >ours
    their_rows $profile | same_files - ours
    grep -E '^(main\.[a-zA-Z]*|[a-z]) ' ours | cut -d ' ' -f 1 >functions
    while read -r function; do
        for side in callers callees; do
            our_rows $profile --event $event --$side "$function" | cut -d ' ' -f 1,3 >ours
            their_calls $side "$function" $profile | diff - ours
        done
        for option in focus ignore; do
            our_rows $profile --event $event --$option "^$function\$" >ours
            their_rows "-$option=^$function\$" $profile | diff - ours
        done
    done <functions
    [ -s functions ] || fail "no function was compared"
done
