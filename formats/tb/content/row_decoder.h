/* Decodes a data chunk's samples and stacks as far as that needs no catalog, so that any thread can
 * do it. data_decode completes them. Until then, a sample's event is the number of its task, a
 * frame's symbol is the segment's number, and its address counts from the start of its mapping. */
#ifndef FORMATS_TB_CONTENT_ROW_DECODER_H
#define FORMATS_TB_CONTENT_ROW_DECODER_H

#include "formats/tb/content/data.h"

/* Scratch space. Zero it before first use. */
struct row_decoder {
    ARRAY(struct task_history) tasks;
    ARRAY(uint64_t) last_addresses; /* by the chunk's mapping */
    struct number_list lists[PLANAR_COLUMNS];
    struct number_list steps; /* from 1 */
};

void row_decoder_release(struct row_decoder *decoder);

/* Appends to a batch that has no samples or stacks yet. False if the columns are malformed. */
bool row_decoder_decode(struct row_decoder *decoder, const struct columns *columns,
                        tbt_batch *batch);

#endif
