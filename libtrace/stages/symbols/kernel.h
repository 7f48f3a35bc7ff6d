/* The names in the kernel, its modules and its generated code. */
#ifndef LIBTRACE_STAGES_SYMBOLS_KERNEL_H
#define LIBTRACE_STAGES_SYMBOLS_KERNEL_H

#include "libtrace/stages/symbols/locate.h"
#include "libtrace/stages/symbols/origin.h"

struct kernel_list;

/* Zero it before kernels_init. */
struct kernels {
    struct locator *locator;
    struct symbol_table *given;          /* from the session's kallsyms file, if it has one */
    ARRAY(struct kernel_list *) lists;   /* each file is read once */
    ARRAY(struct mapping) main_mappings; /* one for each run id */
    struct buffer notes;                 /* of the running kernel */
};

TBT_MUST_CHECK tbt_status kernels_init(struct kernels *kernels, struct locator *locator);
void kernels_release(struct kernels *kernels);

/* Show it each kernel mapping before it is asked for any: a module's names depend on its kernel. */
void kernels_notice(struct kernels *kernels, const struct mapping *mapping);

/* Fills a zeroed origin, which may borrow from `kernels`. */
void kernels_find_origin(struct kernels *kernels, const struct mapping *mapping,
                         struct origin *origin);

#endif
