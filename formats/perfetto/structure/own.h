/* What tbtool adds to a trace, all in the field PACKET_OWN. */
#ifndef FORMATS_PERFETTO_STRUCTURE_OWN_H
#define FORMATS_PERFETTO_STRUCTURE_OWN_H

#include "formats/perfetto/structure/fields.h"
#include "libtrace/base/wire.h"
#include "libtrace/model/batch.h"

#define PROPERTY_COMPRESSED "perfetto.compressed" /* the file had compressed packets */
/* PROPERTY_WALL_OFFSET as it was read. A merge changes that one by as much as it moves the rows. */
#define PROPERTY_READ_OFFSET "perfetto.wall_offset_ns"

/* Of a thread's further tracks for the spans that overlap others without nesting. */
#define SPILL_TRACK_NAME "overlapping"

enum own_field {
    /* Of the packet's rows. The times are zigzag differences from the row's, and from the start. */
    OWN_MARKS = 1,
    OWN_TRUE_START = 2,
    OWN_TRUE_END = 3,
    OWN_WEIGHT = 4,
    OWN_COUNT = 5,

    /* In packets of their own. */
    OWN_RUN = 6, /* in a part: the run's id */
    OWN_BIAS = 7,
    OWN_LOSSES = 8, /* model/loss_notes.h */
    OWN_PIECE = 9,  /* the source bytes of a piece: see model/trace_source.h */
};

/* A row's changes, as a packet notes them. */
struct row_changes {
    unsigned marks; /* those that cutting and thinning give */
    struct time_range truth;
    uint64_t weight; /* of a sample that stands for others; else 0 */
    uint64_t count;
};

struct row_changes changes_of_row(const tbt_batch *batch, const struct sample *row);

/* What holds for the SHAPE_BEGIN or the SHAPE_END that a span is written as. */
struct row_changes changes_of_half(struct row_changes changes, enum row_shape half);

/* Appends the field to a packet whose row is written at `time`, unless nothing has changed. */
void changes_put(const struct row_changes *changes, uint64_t time, struct buffer *packet);

/* Gives the row what the content of such a field says. */
void changes_restore(struct bytes own, tbt_batch *batch, struct sample *row);

#endif
