/* Turns C++ and Rust symbols back into names. */
#ifndef LIBTRACE_STAGES_SYMBOLS_DEMANGLE_H
#define LIBTRACE_STAGES_SYMBOLS_DEMANGLE_H

#include "libtrace/model/catalog.h"

/* The name without its parameters, as a string of the catalog. A suffix such as @plt stays, and so
 * does a symbol that is not mangled. */
uint32_t demangle_and_intern(struct catalog *catalog, const char *symbol);

#endif
