#!/bin/sh
# Every writing command, with each of its inputs as the target of -o, of --report and of a default
# name, by its own name and through links, with and without -f. No input changes.
# shellcheck source=common.sh
. "$SOURCE_DIR/tests/cli/common.sh"

mkdir in
cp "$fixtures/perf/good-fixed-period.data" in/first.data
tbtool convert -q --no-symbols "$fixtures/perf/good-two-events.data" -o in/second.tb
cp "$fixtures/perf/good-callchains.data" in/like.data
cp "$fixtures/legacy/good-result/r000.amplxe" in/metadata.amplxe
cp -R "$fixtures/legacy/good-result" in/result
# Nothing but their being inputs protects these two from --report.
: >in/kallsyms
: >in/result/config/empty
inner=$(find in/result -name '*.tb6' | head -n 1)
find in -type f | sort >inputs

fingerprint() {
    xargs ls -i <inputs
    xargs cksum <inputs
}
fingerprint >before

# refused COMMAND...
refused() {
    exits 2 tbtool "$@"
    contains err "is an input"
}

# unchanged WHAT
unchanged() {
    fingerprint | cmp -s - before || fail "an input changed: $1"
}

# through_each_link FILE NAME COMMAND...: NAME is a symbolic link to FILE, and then a hard one.
through_each_link() {
    linked=$1 link=$2
    shift 2
    for kind in -s -P; do
        ln $kind "$PWD/$linked" "$link"
        refused "$@"
        refused "$@" -f
        cmp -s "$linked" "$link" || fail "'$*' replaced $link"
        rm "$link"
    done
}

# attack FILE DEFAULT_NAME COMMAND...: the command reads FILE, and would write DEFAULT_NAME.
attack() {
    file=$1 default=$2
    shift 2
    for option in -o --report; do
        refused "$@" $option "$file"
        refused "$@" $option "./$file" -f
        through_each_link "$file" link "$@" $option link
    done
    through_each_link "$file" "$default" "$@"
    through_each_link "$file" "$default.part" "$@"
    unchanged "$* on $file"
}

mkdir in/first.parts
while read -r default command; do
    check "$command"
    # shellcheck disable=SC2086
    set -- $command -q --no-symbols --to tb in/first.data
    attack in/first.data "$default" "$@"
    attack in/second.tb "$default" "$@" in/second.tb
    attack "$inner" "$default" "$@" in/result
    attack in/result/config/empty "$default" "$@" in/result
    attack in/metadata.amplxe "$default" "$@" --metadata in/metadata.amplxe
    attack in/kallsyms "$default" "$@" --kallsyms in/kallsyms
    if [ "$1" = salvage ]; then
        attack in/like.data "$default" "$@" --like in/like.data
    fi

    check "$command, with standard input redirected from the target"
    for option in -o --report; do
        # shellcheck disable=SC2086,SC2094
        refused $command -f $option in/first.data <in/first.data
        # shellcheck disable=SC2086,SC2094
        through_each_link in/first.data link $command $option link <in/first.data
    done
    unchanged "$command on standard input"
done <<END
in/first.tb convert
in/first.salvaged.tb salvage
in/first.downsampled.tb downsample --factor 2
in/first.merged.tb merge
in/first.parts/part-0000001.tb split --size 10M
END

check "a default name that is itself another input, earlier or later"
mkdir own
cd own
while read -r default command; do
    cp ../in/first.data first.data
    mkdir -p first.parts
    cp ../in/second.tb "$default"
    for force in "" -f; do
        # shellcheck disable=SC2086
        refused $command -q --no-symbols --to tb $force first.data "$default"
        # shellcheck disable=SC2086
        [ "$command" = merge ] || refused $command -q --no-symbols --to tb $force "$default" first.data
    done
    same_files ../in/second.tb "$default"
    rm -r ./*
done <<END
first.tb convert
first.salvaged.tb salvage
first.downsampled.tb downsample --factor 2
first.merged.tb merge
first.parts/part-0000001.tb split --size 10M
END
cd ..

check "the commands that only read refuse such a report too"
for command in verify info top; do
    for file in in/first.data in/second.tb in/result/config/empty; do
        refused $command in/first.data in/second.tb in/result --report $file
    done
done

check "standard output that is redirected to an input"
for options in "convert -c" "convert -o never.tb --report -" "verify --report /dev/stdout"; do
    exits 2 sh -c "tbtool $options in/first.data >>in/first.data"
    contains err "is an input"
done
unchanged "through standard output"

check "a new file may be made in an input directory, also by the shell"
exits 0 tbtool convert in/result -o in/result/new.csv --report in/result/new.json
tbtool convert -q in/result --to csv -c >in/result/redirected.csv
same_files in/result/new.csv in/result/redirected.csv
