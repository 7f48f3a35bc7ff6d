/* Recognises a perf.data that was handled as text, as by FTP, Git or a terminal. */
#ifndef FORMATS_PERF_REPAIR_TRANSFER_H
#define FORMATS_PERF_REPAIR_TRANSFER_H

#include "libtrace/io/input.h"

/* Whether the bytes are the start of a perf.data that was turned into UTF-16. */
bool is_widened_recording(struct bytes head);

/* Looks at an input from which nothing has been taken. If it was changed in a way that can be
 * undone, `*restored` is a new input to read in its place, and otherwise NULL. A change that has
 * altered all values is a failure. */
TBT_MUST_CHECK tbt_status transfer_undo(struct input *input, struct input **restored,
                                        tbt_batch *losses);

#endif
