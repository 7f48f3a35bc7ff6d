/* A batch is what moves through the pipeline: a stretch of samples, the records among them, and the
 * stacks, frames and mappings that the samples use.
 *
 * Nodes, frames, mappings and details are numbered from 1 within the batch, and entry 0 is a zeroed
 * "none". Some may be unused. Running out of memory gives 0 and sets `failed`, which the pipeline
 * checks whenever a batch changes hands. */
#ifndef LIBTRACE_MODEL_BATCH_H
#define LIBTRACE_MODEL_BATCH_H

#include <tbtrace/batch.h>

#include "libtrace/base/limits.h"
#include "libtrace/model/catalog.h"
#include "libtrace/model/items.h"
#include "libtrace/session/session.h"

enum {
    BATCH_SAMPLES = 8192,
    BATCH_RECORDS = 8192,
    BATCH_NODES = 256 * KIB,
    BATCH_BYTES = MIB,
};

enum batch_flag {
    /* Frames and thread names do not yet reflect the context records: see stages/bind/bind.h. */
    BATCH_UNBOUND = 1 << 0,
    /* Context records that the samples depend on may be missing from the stream. A writer that
     * needs such records makes them from the batch's mappings and thread names. */
    BATCH_DETACHED = 1 << 1,
    /* The input has stalled: pass on and write out all that is held. */
    BATCH_FLUSH = 1 << 2,
    /* Nobody has yet looked for the names of its addresses: see stages/symbols/name.h. */
    BATCH_UNNAMED = 1 << 3,
    /* Its rows may have other shapes than that of a sample. */
    BATCH_TIMELINE = 1 << 4,

    /* What goes along when samples are copied to another batch. */
    BATCH_INHERITED = BATCH_UNBOUND | BATCH_DETACHED | BATCH_UNNAMED | BATCH_TIMELINE,
};

/* One frame of the stack that batch_add_stack saw last. */
struct recent_frame {
    struct frame frame;
    uint64_t path; /* a hash of this frame and all its callers */
    uint32_t node;
};

/* What finds a batch's equal entries. An entry that was changed in place is merely not found again.
 * A zeroed index is empty, and suits any batch. */
struct batch_index {
    struct table nodes; /* these three catch up with entries that were pushed directly */
    struct table frames;
    struct table mappings;
    struct table paths;
    ARRAY(struct recent_frame) recent;
};

/* A batch's arrays: the type of an entry, the name, and how many blank entries it starts with. All
 * that treats a batch as a whole, such as clearing or spooling it, goes by this list. Rows refer to
 * the other arrays by number, so sorting or dropping rows touches none of those. */
#define BATCH_ARRAYS(EACH)                                     \
    EACH(struct sample, samples, 0)                            \
    EACH(struct record, records, 0) /* in order of position */ \
    EACH(struct stack_node, nodes, 1)                          \
    EACH(struct frame, frames, 1)                              \
    EACH(struct mapping, mappings, 1)                          \
    EACH(struct counter, counters, 0)                          \
    EACH(struct row_detail, details, 1)                        \
    EACH(struct label, labels, 0)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define BATCH_MEMBER(type, name, blanks) ARRAY(type) name;
#define BATCH_NUMBER(type, name, blanks) BATCH_ARRAY_##name,

enum {
    BATCH_ARRAYS(BATCH_NUMBER) BATCH_ARRAY_COUNT
};

struct tbt_batch {
    tbt_session *session;
    BATCH_ARRAYS(BATCH_MEMBER)
    struct buffer bytes;
    unsigned flags;
    bool failed;
    struct batch_index index;
};

/* The earliest and latest of some times; both ABSENT while there is none. */
struct time_range {
    uint64_t first;
    uint64_t last;
};

#define NO_TIME_RANGE ((struct time_range){ABSENT, ABSENT})

static inline void time_range_include(struct time_range *range, uint64_t time)
{
    if (time == ABSENT)
        return;
    range->last = range->last == ABSENT ? time : MAX(range->last, time);
    range->first = MIN(range->first, time);
}

/* Empties the batch and keeps its memory. */
void batch_clear(tbt_batch *batch);

/* A reader that fills batch after batch can lend each its own index, which then need not grow anew
 * nor travel with the batch. The second call takes it back. */
void batch_borrow_index(tbt_batch *batch, struct batch_index *index);
void batch_return_index(tbt_batch *batch, struct batch_index *index);
void batch_index_release(struct batch_index *index);

bool batch_failed(const tbt_batch *batch);
bool batch_is_empty(const tbt_batch *batch);

/* Roughly how much memory the content takes. */
size_t batch_size(const tbt_batch *batch);

/* The sum of the rows' counts. */
uint64_t batch_sample_count(const tbt_batch *batch);

/* From the earliest row to the latest, or to the latest end of a span. */
struct time_range batch_time_range(const tbt_batch *batch);

/* Equal values get equal numbers. */
uint32_t batch_add_mapping(tbt_batch *batch, const struct mapping *mapping);
uint32_t batch_add_frame(tbt_batch *batch, const struct frame *frame);
uint32_t batch_add_node(tbt_batch *batch, uint32_t caller, uint32_t frame);

/* `frames` has the innermost first. */
uint32_t batch_add_stack(tbt_batch *batch, const struct frame *frames, size_t depth);

struct span batch_add_bytes(tbt_batch *batch, struct bytes bytes);

/* Gives back the memory of the bytes that no item has any longer. */
void batch_trim_bytes(tbt_batch *batch);

/* Puts the record after the samples so far, with a copy of its source bytes. */
void batch_add_record(tbt_batch *batch, struct record record, struct bytes source);
void batch_announce_run(tbt_batch *batch, uint32_t run);

/* Drops the rows whose count has been set to 0, and keeps the records in their places. */
void batch_remove_uncounted(tbt_batch *batch);

static inline bool batch_is_full(const tbt_batch *batch)
{
    return batch->samples.count >= BATCH_SAMPLES || batch->records.count >= BATCH_RECORDS ||
           batch->nodes.count >= BATCH_NODES || batch->bytes.length >= BATCH_BYTES ||
           batch->counters.count + batch->labels.count >= BATCH_NODES || batch->failed;
}

/* Adds a node without looking for an equal one. */
static inline uint32_t batch_push_node(tbt_batch *batch, uint32_t caller, uint32_t frame)
{
    if (ARRAY_PUSH(&batch->nodes, (struct stack_node){caller, frame}))
        return (uint32_t)batch->nodes.count - 1;
    batch->failed = true;
    return 0;
}

static inline void batch_add_sample(tbt_batch *batch, const struct sample *sample)
{
    batch->failed |= !ARRAY_PUSH(&batch->samples, *sample);
}

/* Appends a counter to those of a sample that is about to be added. */
static inline void batch_add_counter(tbt_batch *batch, struct sample *sample,
                                     struct counter counter)
{
    if (sample->counters.length == 0)
        sample->counters.offset = (uint32_t)batch->counters.count;
    if (ARRAY_PUSH(&batch->counters, counter))
        sample->counters.length++;
    else
        batch->failed = true;
}

/* The row's own weight for the index 0, and its counters from 1. */
static inline struct counter row_value(const tbt_batch *batch, const struct sample *row,
                                       uint32_t index)
{
    return index ? batch->counters.items[row->counters.offset + index - 1]
                 : (struct counter){row->weight, row->event};
}

static inline struct bytes batch_bytes(const tbt_batch *batch, struct span span)
{
    return bytes_of(span.length ? batch->bytes.data + span.offset : NULL, span.length);
}

/* A zeroed one if the row has none. */
static inline const struct row_detail *row_detail(const tbt_batch *batch, const struct sample *row)
{
    return &batch->details.items[row->detail];
}

/* The row's detail, made if it has none, to be changed before the next is made. */
struct row_detail *batch_own_detail(tbt_batch *batch, struct sample *row);

/* Appends a label to those of the batch's newest row. */
void batch_add_label(tbt_batch *batch, struct sample *row, struct label label);

/* For an index below the length of the detail's labels. */
static inline const struct label *row_label(const tbt_batch *batch, const struct sample *row,
                                            size_t index)
{
    return &batch->labels.items[row_detail(batch, row)->labels.offset + index];
}

static inline struct bytes row_snapshot(const tbt_batch *batch, const struct sample *row)
{
    return batch_bytes(batch, row_detail(batch, row)->snapshot);
}

void batch_set_snapshot(tbt_batch *batch, struct sample *row, struct bytes snapshot);

/* The time, but for a span. */
static inline uint64_t row_end(const struct sample *row)
{
    bool lasts = row->shape == SHAPE_SPAN && row->time != ABSENT;
    return lasts ? row->time + MIN(row->weight, ABSENT - 1 - row->time) : row->time;
}

/* A node's frame; a zeroed one for node 0. */
static inline const struct frame *batch_frame_of(const tbt_batch *batch, uint32_t node)
{
    return &batch->frames.items[batch->nodes.items[node].frame];
}

static inline uint32_t batch_caller_of(const tbt_batch *batch, uint32_t node)
{
    return batch->nodes.items[node].caller;
}

static inline uint32_t frame_module(const tbt_batch *batch, const struct frame *frame)
{
    return batch->mappings.items[frame->mapping].module;
}

/* The frame's offset in its module, or ABSENT. */
static inline uint64_t frame_offset(const tbt_batch *batch, const struct frame *frame)
{
    const struct mapping *mapping = &batch->mappings.items[frame->mapping];
    if (frame->form == FRAME_OFFSET)
        return frame->address;
    if (frame->form == FRAME_NAME || mapping->length == 0)
        return ABSENT;
    return frame->address - mapping->start + mapping->offset;
}

/* Whether a bound batch holds every mapping of the sample's process, used by a frame or not. At an
 * address, the one with the latest `since` that is not after the sample's time applies. */
static inline bool row_needs_all_mappings(const tbt_batch *batch, const struct sample *sample,
                                          unsigned event_flags)
{
    return (sample->detail && row_detail(batch, sample)->snapshot.length) ||
           (sample->source.length && event_flags & EVENT_OTHER_ADDRESSES);
}

static inline bool sample_needs_all_mappings(const tbt_batch *batch, const struct sample *sample)
{
    return row_needs_all_mappings(batch, sample,
                                  catalog_event(batch->session->catalog, sample->event)->flags);
}

#endif
