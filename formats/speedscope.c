/* The speedscope format. */
#include "formats/registry.h"

const tbt_format speedscope_format = {.name = "speedscope"};
