/* Source bytes that are JSON mostly repeat, but for numbers that count up. Those compress far
 * better apart: as differences, in a list for each key. */
#ifndef FORMATS_TB_CONTENT_SOURCE_NUMBERS_H
#define FORMATS_TB_CONTENT_SOURCE_NUMBERS_H

#include "libtrace/base/buffer.h"

/* Moves the numbers out of `text`, in place. It leaves both as they are where that cannot be
 * undone. Lack of memory marks `numbers`. */
void source_numbers_extract(struct buffer *text, struct buffer *numbers);

/* Appends the original text. False if the two do not fit together, or it would exceed `limit`. */
bool source_numbers_restore(struct bytes text, struct bytes numbers, size_t limit,
                            struct buffer *out);

#endif
