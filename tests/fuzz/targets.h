/* The fuzz targets. Each works in the current directory, and aborts where a promise is broken. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "libtrace/pipeline/reader.h"

/* The file that holds the input while a target runs. */
#define FUZZ_INPUT "input"

struct target {
    const char *name; /* for a format's reader, that of the format */
    void (*run)(const struct target *target, unsigned variant);
    unsigned variants; /* how many things it can do with one input */
};

/* NULL if there is none. */
const struct target *target_named(const char *name);
void target_run(const struct target *target, struct bytes input, unsigned variant);

/* A session on one thread that reads past damage, and opens no binary. */
tbt_session *target_new_session(void);
void target_require(bool condition, const tbt_session *session, const char *promise);

/* From symbol_targets.c. */
void target_elf(const struct target *target, unsigned variant);
void target_kallsyms(const struct target *target, unsigned variant);
void target_jit_map(const struct target *target, unsigned variant);

#endif
