#!/bin/sh
# A damaged perf.data gives the samples that are intact, and no others.
. "$SOURCE_DIR/tests/cli/salvaging.sh"
perf=$fixtures/perf
run=$perf/good-callchains.data
total=$(samples_in "$run")

check "verify says how little it can check"
exits 0 tbtool verify "$run"
contains out sound
contains out "no checksums"

check "salvage of a sound file changes no record"
salvages "$run" same.data --strict
contains err "was sound"
equal "$(records_of same.data)" "$(records_of "$run")"

for name in bad-killed bad-killed-compressed; do
    check "$name says why, and is given back"
    cp "$perf/$name.data" perf.data
    finds_damage perf.data '.samples > 2000 and .damage[0].kind == "unfinished"'
    exits 1 tbtool verify perf.data
    contains out killed
    contains out "next: tbtool salvage perf.data"
    exits 0 tbtool salvage -f perf.data
    contains err "next: perf report -i perf.salvaged.data"
    exits 0 tbtool verify perf.salvaged.data
    keeps_at_least "$(samples_in perf.data)" perf.salvaged.data perf.data
    same_files perf.data "$perf/$name.data"
    exits 0 tbtool top --symfs "$perf/symfs" perf.salvaged.data
    contains out divide
done

check "a run that was killed before its first sample says that nothing is left"
head -c "$(number_at "$perf/bad-killed.data" 40 8)" "$perf/bad-killed.data" >short.data
exits 1 tbtool verify short.data
lacks out next:
exits 3 tbtool salvage short.data
contains err "nothing can be recovered"
absent short.salvaged.data short.salvaged.data.part

check "a file that is cut in a record loses only what is gone"
head -c $(($(data_end "$run") - 2001)) "$run" >cut.data
salvages cut.data result.data
says report.json '.damage[-1] | .kind == "truncated" and .estimated'
keeps_at_least $((total - 30)) result.data "$run"

# No sample is shorter than 64 bytes, and the two at the edges may go too.
for injury in zeroed garbled deleted inserted; do
    check "records are found again after 1,001 bytes are $injury"
    $injury "$run" 50003 1001 >hole.data
    finds_damage hole.data 'any(.damage[]; .offset > 49000 and .offset < 51000)'
    salvages hole.data result.data
    keeps_at_least $((total - 18)) result.data "$run"
done

check "the report gives the place, the time and an estimate"
zeroed "$run" 50000 4096 >hole.data
exits 1 tbtool salvage --strict hole.data --report -
says out ".damage[0] | .kind == \"zeroed\" and .length >= 4096 and .length < 4500 and
    .start_ns > 0 and .estimated and .lost_samples > 30 and .lost_samples < 60"
contains err about

check "a long list of places is cut short for people, and whole as JSON"
cp "$run" sieve.data
for hole in $(seq 50); do
    dd if=/dev/zero of=sieve.data bs=200 seek=$((hole * 10)) count=1 conv=notrunc 2>/dev/null
done
finds_damage sieve.data '.damage | length == 50'
exits 1 tbtool verify sieve.data
contains out "and more"

for name in callchains two-events dwarf; do
    check "good-$name without its first 4 KiB takes the events from its end"
    original=$perf/good-$name.data
    zeroed "$original" 0 4096 >headless.data
    salvages headless.data result.data
    keeps_at_least $(($(samples_in "$original") - 75)) result.data "$original"
    equal "$(rows_of result.data | tail -n 1 | cut -d, -f2)" "$(rows_of "$original" | tail -n 1 | cut -d, -f2)"

    check "without both ends, it takes them from --like"
    head -c $(($(data_end "$original") - 100)) headless.data >torso.data
    salvages torso.data result.data --like "$original"
    contains err guess
    keeps_at_least $(($(samples_in "$original") - 80)) result.data "$original"
done

check "without both ends or --like, the layout is inferred and the name called a guess"
zeroed "$run" 0 4096 | head -c 100000 >torso.data
salvages torso.data result.data
contains err guess
keeps_at_least 1000 result.data "$run"

check "a group's first sample after a hole does not get the counts of the lost ones"
zeroed "$perf/good-group.data" 0 8192 >group.data
salvages group.data result.data
equal "$(rows_of result.data | head -n 1 | cut -d, -f6)" 1000000

check "a --like file of another layout is refused"
exits 3 tbtool salvage torso.data --like "$perf/good-two-events.data"
contains err good-two-events.data

check "-z keeps what precedes the hole, and says why not the rest"
zeroed "$perf/good-compressed.data" 8000 200 >hole.data
salvages hole.data result.data
contains err "cannot be trusted"
keeps_at_least 300 result.data "$perf/good-compressed.data"

check "-z without its start gives nothing"
zeroed "$perf/good-compressed.data" 0 4096 >headless.data
exits 3 tbtool salvage headless.data
lacks err "not a profile"

check "text in a pipe's stream costs no sample"
{ cat "$perf/good-pipe.data" && echo '[ perf record: Woken up 1 times to write data ]'; } >stray.data
finds_damage stray.data '.damage[0].kind == "stray"'
salvages stray.data result.data --strict
keeps_at_least "$(samples_in "$perf/good-pipe.data")" result.data "$perf/good-pipe.data"

directory=$perf/good-directory.data
total=$(samples_in "$directory")
copy_directory() {
    rm -rf threads.data
    cp -R "$directory" threads.data
    chmod -R u+w threads.data
}

check "in a directory, each file is salvaged on its own"
copy_directory
zeroed "$directory/data.0" 5000 500 >threads.data/data.0
head -c -101 "$directory/data.1" >threads.data/data.1
finds_damage threads.data '[.damage[].file] == ["threads.data/data.0", "threads.data/data.1"]'
exits 0 tbtool salvage threads.data/
contains err /data.0
keeps_at_least $((total - 12)) threads.salvaged.data "$directory"

check "a missing file of a directory is reported"
copy_directory
rm threads.data/data.0
finds_damage threads.data '.samples > 0 and .damage[0].kind == "missing"'

check "a directory's header alone points to the directory"
exits 0 tbtool verify threads.data/data
contains err directory

check "a directory gives its samples whatever has become of its header"
copy_directory
zeroed "$directory/data" 0 4096 >threads.data/data
salvages threads.data result.data
keeps_at_least "$total" result.data "$directory"
: >threads.data/data
salvages threads.data result.data
keeps_at_least "$total" result.data "$directory"
rm threads.data/data
salvages threads.data result.data --like "$directory"
keeps_at_least "$total" result.data "$directory"

check "a text-mode transfer that cannot be undone is named"
LC_ALL=C tr '\200-\377' '\000-\177' <"$fixtures/perf/good-callchains.data" >seven-bits.data
exits 3 tbtool verify seven-bits.data
contains err "a text-mode transfer has cleared the top bit"
LC_ALL=C tr '\n' '\r' <"$fixtures/perf/good-callchains.data" >returns.data
finds_damage returns.data 'any(.damage[]; .detail | contains("each LF into CR"))'

check "a record that has lost the CR before an LF is told as such"
# In a path, such a pair does no harm until it is changed.
at=$(grep -abo 'libc\.so' "$fixtures/perf/good-callchains.data" | sed 's/:.*//; q')
{
    head -c "$at" "$fixtures/perf/good-callchains.data"
    echo
    bytes_from "$fixtures/perf/good-callchains.data" $((at + 2))
} >feeds.data
finds_damage feeds.data 'any(.damage[]; .detail | contains("turns CR LF into LF"))'
