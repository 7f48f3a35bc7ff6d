/* The DWARF expressions that call frame information is made of. */
#ifndef LIBTRACE_STAGES_SYMBOLS_EXPRESSION_H
#define LIBTRACE_STAGES_SYMBOLS_EXPRESSION_H

#include <elfutils/libdw.h>

#include "libtrace/stages/symbols/machine.h"

/* Gives what is left on top of the stack. `frame_base` is the canonical frame address.
 * False where an operation is unknown, or needs what the snapshot does not hold. */
bool expression_evaluate(const Dwarf_Op *operations, size_t count, struct machine *machine,
                         uint64_t frame_base, uint64_t *result);

#endif
