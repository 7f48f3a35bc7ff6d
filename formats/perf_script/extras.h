/* What `perf script` prints after a sample's frames: source lines, registers, branches,
 * instructions and page sizes. */
#ifndef FORMATS_PERF_SCRIPT_EXTRAS_H
#define FORMATS_PERF_SCRIPT_EXTRAS_H

#include "libtrace/base/bytes.h"

/* The field srcline. The file is empty where perf does not know it. */
struct script_source {
    struct bytes file;
    uint32_t line;
    bool is_inlined;
};

/* A frame or a source line without the fields that follow it on its line. */
struct bytes script_strip_extras(struct bytes text);

/* Whether the line holds only such fields. It then stands for the blank line after a call chain. */
bool script_is_extras(struct bytes text);

/* The field srccode: "|12       return 0;". */
bool script_is_source_code(struct bytes text);

/* "  row.c:3", "  row.c:3 (inlined)" or "  libc.so.6[2724a]". False for any other line. */
bool script_parse_source(struct bytes text, struct script_source *source);

#endif
