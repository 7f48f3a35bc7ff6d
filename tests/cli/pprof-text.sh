#!/bin/sh
# The text forms of pprof keep their labels and sample types in the binary form.
. "$SOURCE_DIR/tests/cli/common.sh"

check "labels select, also after a conversion"
cp "$fixtures/pprof/good-goroutine.txt" goroutines
exits 0 tbtool convert -q goroutines -o goroutines.pb.gz
for file in goroutines goroutines.pb.gz; do
    equal "$(tbtool convert -q --label 'job=a "b" é' $file --to folded -c)" "main.main;main.wait 5"
done

check "the sample types are pprof's own, without a further count"
exits 0 tbtool convert -q --no-symbols "$fixtures/pprof/good-heap.txt" -o heap.pb.gz
equal "$(gzip -dc heap.pb.gz | LC_ALL=C tr -c 'a-z_' '\n' | grep _ | xargs)" \
    "alloc_objects alloc_space inuse_objects inuse_space"
