/* Walks the values of events and constants by their types. Whatever does not fit fails the cursor.
 */
#ifndef FORMATS_JFR_STRUCTURE_VALUES_H
#define FORMATS_JFR_STRUCTURE_VALUES_H

#include "formats/jfr/structure/schema.h"

/* Is told of every key in a value. For a string in the pool of strings, `field` is NULL. */
struct jfr_visitor {
    void (*visit)(void *context, const struct jfr_field *field, uint64_t key);
    void *context;
};

/* Each moves past one value. The visitor may be NULL. */
void jfr_walk_value(struct cursor *cursor, const struct jfr_type *type,
                    const struct jfr_visitor *visitor);
void jfr_walk_field(struct cursor *cursor, const struct jfr_field *field,
                    const struct jfr_visitor *visitor);

/* Moves from the start of a value to its field of this name. NULL if it has none. */
const struct jfr_field *jfr_seek_field(struct cursor *cursor, const struct jfr_type *type,
                                       const char *name);

/* The integer or key in the value's field of this name, or 0. */
uint64_t jfr_number_in(struct cursor value, const struct jfr_type *type, const char *name);

#endif
