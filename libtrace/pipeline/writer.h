/* The abstract writer. A format's writer starts with this struct. */
#ifndef LIBTRACE_PIPELINE_WRITER_H
#define LIBTRACE_PIPELINE_WRITER_H

#include <tbtrace/pipeline.h>

#include "libtrace/io/output.h"
#include "libtrace/model/batch.h"
#include "libtrace/model/extent.h"

/* A writer appends to output->pending, which is drained and checked after each call. It
 * fails and warns in its own session, which may be a scope of the one that made the batch. */
struct writer_ops {
    size_t size;                             /* of the whole struct, which starts zeroed */
    tbt_status (*start)(tbt_writer *writer); /* optional */
    tbt_status (*write)(tbt_writer *writer, const tbt_batch *batch);
    tbt_status (*finish)(tbt_writer *writer); /* optional */
    void (*release)(tbt_writer *writer);      /* optional */

    /* Optional. Whether it writes its own format's samples back from their source bytes, without
     * looking at their stacks; see forgo_stacks in pipeline/reader.h. */
    bool (*restores_source)(const struct settings *settings);
};

struct tbt_writer {
    const struct writer_ops *ops;
    tbt_session *session;
    const tbt_format *format;
    tbt_status (*admit)(const tbt_format *format, const tbt_batch *batch); /* before each write */
    struct output *output;
    uint64_t samples;      /* given to it so far */
    struct extent *extent; /* where set, their times are added to it */
};

#endif
