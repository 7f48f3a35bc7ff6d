/* The abstract reader. A format's reader and a stage both start with this struct. */
#ifndef LIBTRACE_PIPELINE_READER_H
#define LIBTRACE_PIPELINE_READER_H

#include <tbtrace/pipeline.h>

#include "libtrace/model/batch.h"
#include "libtrace/session/session.h"

struct tally;

struct reader_ops {
    size_t size; /* of the whole struct */

    /* Gives the next batch, which may be empty, or leaves NULL at the end. Damage is no failure:
     * add a loss record and read on. After a failure, a batch left in `*batch` is freed. */
    tbt_status (*next)(tbt_reader *reader, tbt_batch **batch);

    /* Optional. Releases what the struct holds, which may still be all zeros. */
    void (*release)(tbt_reader *reader);

    /* Optional, for a reader with an index; both are called before the first `next`, if at all.
     * The first fills a fresh tally if it can. After that, the second allows the reader to skip
     * samples outside the range. */
    tbt_status (*recall_tally)(tbt_reader *reader, struct tally *tally, bool *recalled);
    void (*narrow)(tbt_reader *reader, struct time_range range);

    /* Optional, and called before the first `next`, if at all. Says that the samples will only be
     * counted, or copied to the reader's own format. The reader may then leave all but the
     * innermost frame in the source bytes, where that format's writer finds them. */
    void (*forgo_stacks)(tbt_reader *reader);

    /* Optional. Says that outputs have been given their unit, counts or weights, so that later
     * samples must not change it. It reaches every reader under a stage. */
    void (*fix_unit)(tbt_reader *reader);
};

/* What a stream has been through. A stage adds itself only where its trait is missing. */
enum stream_trait {
    STREAM_BOUND = 1 << 0,   /* stages/bind/bind.h */
    STREAM_UNWOUND = 1 << 1, /* stages/symbols/unwind.h */
    STREAM_NAMED = 1 << 2,   /* stages/symbols/name.h */
    STREAM_ORDERED = 1 << 3, /* stages/order/order.h */
    STREAM_WEIGHED = 1 << 4, /* stages/weigh.h; a single output has seen all when it is finished */
    STREAM_FLAT = 1 << 5,    /* stages/timeline/flatten.h */
    STREAM_NESTED = 1 << 6,  /* stages/timeline/nest.h; it needs STREAM_NAMED */
    /* Either all is from Perfetto, or it is ordered and nested: what that format's writer needs. */
    STREAM_TRACKED = 1 << 7,
};

struct tbt_reader {
    const struct reader_ops *ops;
    tbt_session *session;
    const tbt_format *format;
    const char *name;   /* of the input, for messages */
    tbt_reader *source; /* what a stage reads, and owns */
    unsigned traits;
    bool keeps_rows; /* a stage passes all on, in order, with their times: see model/packet_source.h
                      */
    bool ended;
};

/* A zeroed reader of ops->size bytes, also stored in `*reader`; NULL when out of memory. */
void *reader_new(tbt_session *session, const struct reader_ops *ops, tbt_reader **reader);

/* Likewise a stage that takes over `*reader` as its source, with that one's traits and `traits`. */
void *stage_new(tbt_reader **reader, const struct reader_ops *ops, unsigned traits);

/* An empty batch with these flags. */
TBT_MUST_CHECK tbt_status reader_new_batch(tbt_reader *reader, unsigned flags, tbt_batch **batch);

TBT_MUST_CHECK tbt_status reader_recall_tally(tbt_reader *reader, struct tally *tally,
                                              bool *recalled);
void reader_narrow(tbt_reader *reader, struct time_range range);
void reader_forgo_stacks(tbt_reader *reader);
void reader_fix_unit(tbt_reader *reader);

/* Hands each batch that is left to `consume`, and frees it afterwards. */
TBT_MUST_CHECK tbt_status reader_drain(tbt_reader *reader,
                                       tbt_status (*consume)(void *context, tbt_batch *batch),
                                       void *context);

#endif
