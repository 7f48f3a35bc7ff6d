/* Reads the header of a sound perf.data, or rebuilds that of a damaged one. */
#ifndef FORMATS_PERF_REPAIR_HEADER_READER_H
#define FORMATS_PERF_REPAIR_HEADER_READER_H

#include "formats/perf/structure/header.h"

/* Reads the recording that starts at the input's offset, and leaves the input at its records.
 * `witness` is a file of bare records to judge the attrs by, or NULL. What is wrong with the header
 * is added to `losses`. Release the layout afterwards. */
TBT_MUST_CHECK tbt_status header_read(struct input *input, struct input *witness,
                                      struct perf_header *header, tbt_batch *losses);

/* Peeks at up to `most` bytes. From a pipe it takes no more than a few samples need, and does not
 * wait long for those. */
struct bytes header_look_ahead(struct input *input, enum byte_order order, size_t most);

#endif
