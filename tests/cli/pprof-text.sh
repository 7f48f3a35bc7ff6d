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

check "a heap profile whose samples fall short of its header may be cut"
printf '%s\n' 'heap profile: 3: 30 [9: 90] @ heap/2' '1: 10 [4: 40] @ 0x1001' '2: 20 [5: 50] @ 0x2001' >short.txt
exits 0 tbtool verify short.txt
is_empty err
head -n 2 short.txt >shorter.txt
exits 0 tbtool verify shorter.txt
contains err "its header counts 9, but its samples only 4"
