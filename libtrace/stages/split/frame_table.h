/* A trace's `stackFrames`, from which a part takes the frames that it uses. */
#ifndef LIBTRACE_STAGES_SPLIT_FRAME_TABLE_H
#define LIBTRACE_STAGES_SPLIT_FRAME_TABLE_H

#include "libtrace/model/trace_source.h"
#include "libtrace/stages/split/members.h"

/* A zeroed table is empty. */
struct frame_table {
    struct buffer text; /* the members of `stackFrames` */
    ARRAY(struct listed_frame) frames;
    struct map numbers; /* from 1, by recording and frame_id_hash */
};

void frame_table_release(struct frame_table *table);

/* Takes in the record, if it is a piece of `stackFrames`. Fails when memory or the table is full.
 */
TBT_MUST_CHECK tbt_status frame_table_add(struct frame_table *table, const tbt_batch *batch,
                                          const struct record *record);

/* Adds the members' frames and their ancestors to `out`, and the ancestors to the members. */
void frame_table_restate(const struct frame_table *table, struct members *members, tbt_batch *out);

#endif
