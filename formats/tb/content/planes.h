/* A list of numbers as a column: its width in bytes, the lowest byte of each number, the next byte
 * of each, and so on. A plane's bytes are alike, and no number's place depends on another's size.
 */
#ifndef FORMATS_TB_CONTENT_PLANES_H
#define FORMATS_TB_CONTENT_PLANES_H

#include "formats/tb/content/columns.h"
#include "libtrace/base/array.h"

struct number_list {
    ARRAY(uint64_t) of;
};

/* For a list that has room. */
static inline void number_list_add(struct number_list *list, uint64_t number)
{
    list->of.items[list->of.count++] = number;
}

void planes_put(const struct number_list *list, struct buffer *column);

/* Replaces the list's content, and leaves a 0 behind its last number, which may be read. */
enum decoding planes_take(struct bytes column, size_t most, struct number_list *list);

#endif
