/* The pprof format. */
#include "formats/registry.h"

const tbt_format pprof_format = {.name = "pprof"};
