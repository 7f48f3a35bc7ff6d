/* The folded format. */
#include "formats/registry.h"

const tbt_format folded_format = {.name = "folded"};
