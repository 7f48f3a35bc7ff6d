/* The xml format. */
#include "formats/registry.h"

const tbt_format xml_format = {.name = "xml"};
