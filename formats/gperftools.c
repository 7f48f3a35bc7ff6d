/* The gperftools format. */
#include "formats/registry.h"

const tbt_format gperftools_format = {.name = "gperftools"};
