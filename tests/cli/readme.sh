# The README's rescue runs as shown, and prints what is shown. A line "..." stands for the rest.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/cli/common.sh"
export LC_ALL=C.UTF-8

cp "$fixtures/perf/bad-killed.data" perf.data
ln -s "$fixtures/perf/symfs" symfs
awk '/^```/ { inside = $0 == "```console"; next }
    inside && sub(/^\$ /, "") { step = "step" ++count; print >(step ".sh"); printf "" >(step ".shown"); next }
    inside { print >(step ".shown") }' "$SOURCE_DIR/README.md"

step=1
while [ -f step$step.sh ]; do
    check "$(cat step$step.sh)"
    sh step$step.sh >printed 2>&1 || fail "it exited with $?: $(cat printed)"
    cut_at=$(sed -n '/^\.\.\.$/=' step$step.shown)
    sed "${cut_at:+$cut_at,\$c...}" printed | diff step$step.shown -
    step=$((step + 1))
done

[ $step -gt 1 ] || fail "the README shows no command"

check "the picture has the frames of that flame graph"
frames_of() {
    grep -o '<title>[a-z_]* ([^<]*' "$1" | grep -E '>(all|main|serve|render_page|divide|multiply) '
}
frames_of flame.svg >made
frames_of "$SOURCE_DIR/doc/flame.svg" | same_files - made
