/* Turns a chunk's constants into names and stacks. Each is worked out once, and kept in the
 * constant's memo. */
#ifndef FORMATS_JFR_READING_NAMES_H
#define FORMATS_JFR_READING_NAMES_H

#include "formats/jfr/reading/chunk.h"

struct jfr_thread {
    uint32_t tid;
    uint32_t name;
};

struct jfr_names {
    struct catalog *catalog;
    const struct jfr_chunk *chunk;
    tbt_batch *tree;    /* all stacks of the chunk that have been met */
    struct map symbols; /* by name, line and flags */
    ARRAY(struct jfr_thread) threads;
    ARRAY(struct frame) frames;
    struct buffer text;

    /* By number in the tree: that in the batch which is being filled, or 0. */
    ARRAY(uint32_t) batch_nodes;
    ARRAY(uint32_t) batch_frames;
    ARRAY(uint32_t) path;
    bool failed;
};

void jfr_names_release(struct jfr_names *names);
void jfr_names_begin_chunk(struct jfr_names *names);
void jfr_names_begin_batch(struct jfr_names *names);

/* Appends the text that a value's field holds or leads to. False if a constant on the way is
 * missing. */
bool jfr_put_text_in(const struct jfr_chunk *chunk, struct cursor value,
                     const struct jfr_type *type, const char *name, struct buffer *out);

/* Each takes the key of a constant, which may be missing. The first gives the string that names a
 * class or a state, or 0. */
uint32_t jfr_name_of(struct jfr_names *names, const struct jfr_type *type, uint64_t key);
struct jfr_thread jfr_thread_of(struct jfr_names *names, const struct jfr_type *type, uint64_t key);
uint32_t jfr_stack_of(struct jfr_names *names, const struct jfr_type *type, uint64_t key,
                      tbt_batch *batch);

#endif
