# The recipes of doc/many-machines.md, with GNU parallel's local login.
# shellcheck shell=sh source=reshaping.sh
. "$SOURCE_DIR/tests/cli/reshaping.sh"
parallel --version 2>/dev/null | grep -q "GNU parallel" || skip "GNU parallel is not installed"
export PARALLEL_HOME="$scratch/.parallel"

# recipe HEADING: runs the page's first block of commands under that heading.
recipe() {
    awk -v heading="## $1" '$0 == heading { found = 1 }
        found && /^```/ { if (inside) exit; inside = 1; next }
        inside' "$SOURCE_DIR/doc/many-machines.md" | sed 's/--size 1G/--size 40K/' >recipe.sh
    contains recipe.sh parallel
    sh -eu recipe.sh
}

echo : >hosts

check "parts that were thinned apart merge into the run's totals"
cp "$chains" perf.data
recipe "Spread one recording over several machines"
equal "$(totals whole.tb)" "$(totals perf.data)"
[ "$(samples_in whole.tb)" -le $(($(samples_in perf.data) / 10 + 3)) ] || fail "too many samples"

check "each host's recording arrives with its total"
recipe "Collect a recording from each machine"
equal "$(totals fleet.tb)" "$(totals perf.data)"
