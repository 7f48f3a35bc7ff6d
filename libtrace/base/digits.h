/* Numbers in text, read in the same way in every locale. */
#ifndef LIBTRACE_BASE_DIGITS_H
#define LIBTRACE_BASE_DIGITS_H

#include "libtrace/base/bytes.h"

/* Without the white space around it. */
struct bytes digits_trim(struct bytes text);

/* Whether the text, white space aside, is one number that fits. Base 16 may start with 0x.
 * Otherwise `value` is left alone. */
bool digits_read(struct bytes text, unsigned base, uint64_t *value);

#endif
