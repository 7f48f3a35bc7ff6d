/* The amplxe format. */
#include "formats/registry.h"

const tbt_format amplxe_format = {.name = "amplxe"};
