/* What libFuzzer calls. $FUZZ_TARGET names the target, and an input's size picks the variant. */
#include "tests/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = getenv("FUZZ_TARGET");
    const struct target *target = name ? target_named(name) : NULL;
    target_require(target, NULL, "FUZZ_TARGET names a target");
    target_run(target, bytes_of(data, size), (unsigned)(size % target->variants));
    return 0;
}
