/* Copies samples and records from one batch into another, with all that they refer to. */
#ifndef LIBTRACE_MODEL_COPIER_H
#define LIBTRACE_MODEL_COPIER_H

#include "libtrace/model/batch.h"

/* It remembers what it has copied, so a shared stack is looked up once. Zero it before first use.
 */
struct copier {
    const tbt_batch *from;
    tbt_batch *to;
    ARRAY(uint32_t) nodes;
    ARRAY(uint32_t) frames;
    ARRAY(uint32_t) mappings;
    ARRAY(uint32_t) path;
    uint32_t complete_pid; /* the last process whose every mapping was copied */
};

/* Call it again whenever either batch is replaced or cleared. `to` takes on the
 * BATCH_INHERITED flags of `from`. Failures mark `to`. */
void copier_begin(struct copier *copier, const tbt_batch *from, tbt_batch *to);
void copier_release(struct copier *copier);

/* `sample` is a row of `from`, or a changed copy of one. */
void copier_copy_sample(struct copier *copier, const struct sample *sample);
void copier_copy_record(struct copier *copier, const struct record *record);

/* A place among a batch's samples and records. Zero is the start. */
struct batch_place {
    size_t sample;
    size_t record;
};

static inline bool batch_place_at_end(const tbt_batch *batch, struct batch_place place)
{
    return place.sample == batch->samples.count && place.record == batch->records.count;
}

/* Whether the next item is a record rather than a sample. */
static inline bool batch_place_at_record(const tbt_batch *batch, struct batch_place place)
{
    return place.record < batch->records.count &&
           batch->records.items[place.record].position <= place.sample;
}

static inline struct batch_place batch_place_after(const tbt_batch *batch, struct batch_place place)
{
    if (batch_place_at_record(batch, place))
        place.record++;
    else
        place.sample++;
    return place;
}

/* Copies the item at `place`, and moves past it. */
void copier_copy_next(struct copier *copier, struct batch_place *place);

#endif
