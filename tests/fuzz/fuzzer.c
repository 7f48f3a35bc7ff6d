/* What libFuzzer calls. $FUZZ_TARGET names the target, and an input's size picks the variant. */
#include <stdio.h>

#include "tests/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = getenv("FUZZ_TARGET");
    const struct target *target = name ? target_named(name) : NULL;
    if (!target) {
        fputs("FUZZ_TARGET must name a target in tests/fuzz/targets.c\n", stderr);
        exit(EXIT_FAILURE);
    }
    target_run(target, bytes_of(data, size), (unsigned)(size % target->variants));
    return 0;
}
