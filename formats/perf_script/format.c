/* The perf-script format. */
#include "formats/registry.h"

const tbt_format perf_script_format = {.name = "perf-script"};
