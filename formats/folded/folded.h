/* Folded stacks: a line for each stack, with its frames from the outermost on, joined by
 * semicolons, and then a count. */
#ifndef FORMATS_FOLDED_FOLDED_H
#define FORMATS_FOLDED_FOLDED_H

#include "formats/registry.h"

enum bid folded_bid(struct bytes head, const char *name);
TBT_MUST_CHECK tbt_status folded_open(struct input *input, tbt_reader **reader);
extern const struct writer_ops folded_writer_ops;

#endif
