/* The oprofile format. */
#include "formats/registry.h"

const tbt_format oprofile_format = {.name = "oprofile"};
