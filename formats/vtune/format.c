/* The tb6 format. */
#include "formats/registry.h"

const tbt_format tb6_format = {.name = "tb6"};
