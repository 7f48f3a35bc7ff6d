/* The svg format. */
#include "formats/registry.h"

const tbt_format svg_format = {.name = "svg"};
