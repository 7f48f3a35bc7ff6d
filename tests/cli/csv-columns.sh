# The columns that --columns adds to a CSV.
# shellcheck shell=sh source=reshaping.sh
. "$SOURCE_DIR/tests/cli/reshaping.sh"

usual=time_ns,event,pid,tid,cpu,weight,count,ip,module,function,offset,thread,counters
text=$fixtures/text/good-chains.perf.txt

# added COLUMNS ARGUMENT...: only those fields of each row, where the usual ones hold no comma.
added() {
    csv_rows --symfs "$symfs" --columns "$@" | cut -d , -f 14-
}

check "columns come once each, in the order given, and leave the usual ones as they are"
exits 0 tbtool convert "$chains" --to csv -c --columns ' Stack, HOST ,Wall Time,host,'
equal "$(head -n 1 out)" $usual,stack,host,wall_time
cut -d , -f 1-13 out >start
tbtool convert -q "$chains" --to csv -c | same_files - start

check "an unknown column is refused before anything is written"
for command in convert merge salvage 'split --by cpu' 'downsample --factor 2'; do
    # shellcheck disable=SC2086
    exits 2 tbtool $command "$chains" --to csv --columns host,hots -o made
    contains err "no column 'hots'"
    contains err wall_time
    absent made
done

check "every command that writes a CSV adds them"
for command in convert merge salvage 'downsample --factor 2'; do
    # shellcheck disable=SC2086
    tbtool $command -q -f "$text" --columns host -o made.csv
    equal "$(sed 's/.*,//' made.csv | uniq | xargs)" "host example"
done
exits 0 tbtool convert "$text" --columns host -o made.tb
contains err "it needs --to csv"

check "hosts and runs have the weights that top gives them"
sed 's/: example/: other/; s/ 100\./ 200./; s/250000/300000/' "$text" >other.txt
tbtool merge -q "$text" other.txt -o both.tb
for column in host run; do
    csv_rows both.tb --columns $column |
        awk -F , '$2 == "cpu-clock" { sum[$NF] += $6 } END { for (key in sum) print key, sum[key] }' |
        sort >sums
    equal "$(wc -l <sums)" 2
    tbtool top -q --json --by $column --event cpu-clock both.tb |
        jq -r '.rows[] | "\(.name | sub(".*\\("; "") | rtrimstr(")")) \(.self)"' | sort |
        same_files - sums
done

check "stacks are those of the folded format, also where they have to be unwound"
for input in "$chains" "$recordings/good-dwarf.data"; do
    csv_rows "$input" --symfs "$symfs" --columns stack |
        awk -F , '{ sum[$12 ";" $14] += $6 } END { for (key in sum) print key, sum[key] }' | sort >sums
    tbtool convert -q "$input" --symfs "$symfs" --to folded --values weight -c | sort | same_files - sums
done

check "comm is the process's name"
printf '%s\n' 'server 7/7 1.0: 1 cycles: 10 f (/a)' 'worker 7/8 2.0: 1 cycles: 10 f (/a)' >threads.txt
equal "$(csv_rows threads.txt --columns comm | cut -d , -f 12,14 | xargs)" "server,server worker,server"

check "wall_time is UTC in any time zone, and empty without a wall clock"
flight=$fixtures/jfr/good-closed.jfr
first=$(TZ=EST5 csv_rows "$flight" --columns wall_time | sed 's/.*,//' | sort | sed -n 1p)
start=$(tbtool info --json "$flight" | grep -o '"wall_start_ns": *[0-9]*' | sed -n '1s/.*: *//p')
equal "$(date -u -d "$first" +%s%N)" "$start"
exits 0 tbtool convert "$text" --to csv -c --columns wall_time,line
contains err "no wall clock"
contains err "--inline looks them up"
equal "$(sed 1d out | grep -vc ',,$')" 0

check "names stay text"
printf '%s\n' '=a,b;say "c";d\x3be;f\x0ag;h\ 1' >names.folded
equal "$(added stack names.folded)" '"'\''=a,b;say ""c"";d\x3be;f\x0ag;h\"'
sed 's/: example/: @a,"b"/' "$text" >host.txt
equal "$(csv_rows host.txt --columns host | sed "s/.*,,//" | uniq)" '"'\''@a,""b"""'

check "each compressed part has the header, and together they have the rows"
added run,stack "$chains" | sort >whole
for packing in gz:gzip zst:zstd; do
    command -v "${packing#*:}" >/dev/null || continue
    tbtool split -q --duration 100ms --to "csv.${packing%:*}" --symfs "$symfs" --columns run,stack \
        "$chains" -o "$packing"
    set -- "$packing"/*.csv."${packing%:*}"
    [ $# -gt 1 ] || fail "there is only one part"
    for part; do
        "${packing#*:}" -dc "$part" >part.csv
        equal "$(head -n 1 part.csv)" $usual,run,stack
        sed 1d part.csv | cut -d , -f 14-
    done | sort | same_files - whole
done
