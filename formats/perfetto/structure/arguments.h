/* The debug annotations of a track event, as the `args` of JSON. */
#ifndef FORMATS_PERFETTO_STRUCTURE_ARGUMENTS_H
#define FORMATS_PERFETTO_STRUCTURE_ARGUMENTS_H

#include "libtrace/model/batch.h"

/* Appends each of the row's as a member, after a comma. Gives whether the event has anything else
 * that JSON does not get: flows, or arguments in messages of their own. */
bool perfetto_put_arguments(const tbt_batch *batch, const struct sample *row, struct buffer *out);

#endif
