/* The tb format. */
#include "formats/registry.h"

const tbt_format tb_format = {.name = "tb"};
