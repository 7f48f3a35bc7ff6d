/* The opreport format. */
#include "formats/registry.h"

const tbt_format opreport_format = {.name = "opreport"};
