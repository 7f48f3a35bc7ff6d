/* The firefox format. */
#include "formats/registry.h"

const tbt_format firefox_format = {.name = "firefox"};
