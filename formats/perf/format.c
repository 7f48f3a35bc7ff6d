/* The perf format. */
#include "formats/registry.h"

const tbt_format perf_format = {.name = "perf"};
