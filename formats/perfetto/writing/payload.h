/* The fields of a packet that a row has brought along, as the row needs them now. */
#ifndef FORMATS_PERFETTO_WRITING_PAYLOAD_H
#define FORMATS_PERFETTO_WRITING_PAYLOAD_H

#include "formats/perfetto/structure/own.h"
#include "libtrace/model/packet_source.h"

/* Appends all but the envelope. `shape` is the row's; or for a span that has been changed, first
 * SHAPE_BEGIN and then SHAPE_END, since its own length can only be whole microseconds. */
void payload_put(const struct packet_source *source, const struct sample *row, enum row_shape shape,
                 const struct row_changes *changes, struct buffer *out);

/* Appends the argument in which a widened span shows its true length, if it is one. */
void payload_put_true_length(const struct row_changes *changes, struct buffer *out);

#endif
