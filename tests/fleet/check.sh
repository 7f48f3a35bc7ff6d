#!/bin/sh
# The recipes of doc/many-machines.md must give the totals of `tbtool top`, on a real Slurm, DuckDB
# and Spark. run.sh starts this.
[ $$ -eq 1 ] || {
    echo "$0: this renames the host, so it runs only through make check-fleet" >&2
    exit 2
}
. "$SOURCE_DIR/tests/cli/reshaping.sh"
# shellcheck source=../fleet/slurm.sh
. "$SOURCE_DIR/tests/fleet/slurm.sh"

hostname localhost
ip link set lo up
# Slurm looks up no IPv4 address on a machine whose only one is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

# recipe HEADING: prints the page's first block of commands under that heading.
recipe() {
    # shellcheck disable=SC2016
    output_of awk -v heading="## $1" '$0 == heading { found = 1 }
        found && /^```/ { if (inside) exit; inside = 1; next }
        inside' "$SOURCE_DIR/doc/many-machines.md"
}

run_recipe() {
    recipe "$1" >"$test_home/recipe.sh"
    sh -eu "$test_home/recipe.sh" </dev/null >log 2>&1 || fail "$1: $(tail -n 30 log)"
}

# long_run HOST WEIGHT: 35 minutes of two events, in functions whose names are hard to quote.
long_run() {
    printf '# ========\n# hostname : %s\n# ========\n#\n' "$1"
    printf '%s\n' plain 'pair<a, b>' 'say "so", twice' "ends\\" 'slash\"quote, comma' '"quoted"' \
        'new\x0aline\x0d' '=SUM(A1)' 'größe' 007 |
        awk -v weight="$2" '{ names[NR - 1] = $0 } END {
            for (i = 0; i < 21000; i++)
                printf "server 7/7 [000] %.6f: %.0f %s:\n\t%x %s (/bin/server)\n\t10 main (/bin/server)\n\n",
                    1 + i / 10, weight + i % 97, i % 7 ? "cycles" : "faults", 4096 + i % NR, names[i % NR]
        }'
}

# top_rows INPUT: the host, event, function and weight of each row, with the names as a CSV has them.
top_rows() {
    host=$(tbtool top -q --json --by host "$1" | jq -er '.rows[0].name')
    tbtool info --json "$1" | jq -r '.events[] | select(.weight > 0) | .name' | while read -r event; do
        output_of tbtool top -q --json -n 0 --event "$event" "$1" |
            jq -c --arg host "$host" --arg event "$event" '.rows[] | select(.self > 0) |
                [$host, $event, (.name | if test("\\+0x|^\\[") then null else
                    gsub("\n"; "\\x0a") | gsub("\r"; "\\x0d") | sub("^="; "\u0027=") end), .self]'
    done
}

# as_rows: a result's lines as JSON, taken apart here so that neither engine judges itself.
as_rows() {
    jq -Rc 'select(. != "host,event,function,self") |
        [. + "," | scan("(\"(?:[^\"]|\"\")*\"|[^,]*),")[0] |
            if . == "" or . == "NULL" then null
            elif startswith("\"") then .[1:-1] | gsub("\"\""; "\"") else . end] |
        .[3] |= tonumber' | sort
}

start_slurm
long_run example 1000 >long.txt
for input in "$scratch/long.txt" "$chains"; do
    check "$(sinfo --version) thins the parts of ${input##*/}, and they merge into its totals"
    cd "$(mktemp -d "$scratch/slurm.XXXXXX")"
    cp "$input" perf.data
    run_recipe "Spread one recording over a Slurm cluster"
    equal "$(find . -name 'slurm-*.out' | wc -l)" "$(wc -l <parts.txt)"
    for event in $(totals perf.data | jq -r '.[][0]'); do
        equal "$(tbtool top -q --json --event "$event" whole.tb | jq .weight)" \
            "$(tbtool top -q --json --event "$event" perf.data | jq .weight)"
    done
    [ "$(samples_in whole.tb)" -le $(($(samples_in perf.data) / 5)) ] || fail "too many samples"
    echo "    $(wc -l <parts.txt) tasks: $(totals whole.tb)"
done
stop_slurm

check "each host writes its parts, and one of them with gzip"
cd "$scratch"
for name in north south real; do
    case $name in
    north) long_run north 1000 >perf.data ;;
    south) long_run 'south, "b"' 5000000000 >perf.data ;;
    real) tbtool convert -q -f --symfs "$symfs" "$chains" --to tb -o perf.data ;;
    esac
    hostname $name
    if [ $name = south ]; then
        recipe "Write each machine's samples as CSV" | sed 's/csv.zst/csv.gz/' | sh -eu 2>log
    else
        run_recipe "Write each machine's samples as CSV"
    fi
    top_rows perf.data >>rows
done
hostname localhost
jq -sc 'group_by(.[:3])[] | .[0][:3] + [map(.[3]) | add]' rows | sort >expected
equal "$(find fleet -name '*.csv.zst' | wc -l) $(find fleet -name '*.csv.gz' | wc -l)" "5 4"

check "DuckDB $(duckdb --version) gives the $(wc -l <expected) rows of top"
run_recipe "Query the CSV with DuckDB"
as_rows <by-host.csv | diff expected -

export SPARK_CONF_DIR="$test_home/spark" SPARK_LOCAL_IP=127.0.0.1 LC_ALL=C.UTF-8
mkdir "$SPARK_CONF_DIR"
cat >"$SPARK_CONF_DIR/spark-defaults.conf" <<END
spark.master local[2]
spark.ui.enabled false
spark.driver.host 127.0.0.1
spark.driver.bindAddress 127.0.0.1
spark.local.dir $SPARK_CONF_DIR/local
spark.sql.catalogImplementation in-memory
spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1 -Djava.io.tmpdir=$SPARK_CONF_DIR
END
check "Spark $(python -c 'import importlib.metadata as m; print(m.version("pyspark"))') gives them too"
run_recipe "Query the CSV with Spark"
cat by-host/*.csv | as_rows | diff expected -
