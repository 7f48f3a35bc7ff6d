/* The abstract writer. A format's writer starts with this struct. */
#ifndef LIBTRACE_PIPELINE_WRITER_H
#define LIBTRACE_PIPELINE_WRITER_H

#include <tbtrace/pipeline.h>

#include "libtrace/io/output.h"
#include "libtrace/model/batch.h"

/* A writer appends to output->pending, which is drained and checked after each call. */
struct writer_ops {
    size_t size;                             /* of the whole struct, which starts zeroed */
    tbt_status (*start)(tbt_writer *writer); /* optional */
    tbt_status (*write)(tbt_writer *writer, const tbt_batch *batch);
    tbt_status (*finish)(tbt_writer *writer); /* optional */
    void (*release)(tbt_writer *writer);      /* optional */
};

struct tbt_writer {
    const struct writer_ops *ops;
    tbt_session *session;
    const tbt_format *format;
    struct output *output;
    bool restores_source; /* from now on, it writes its own format's samples back as they were */
    uint64_t samples;     /* given to it so far */
};

/* Takes over `output`, even when it fails. */
tbt_status writer_open_on(const tbt_format *format, struct output *output, tbt_writer **writer);

/* Adds the stages that the format's writer, or the session's options, call for. */
tbt_status writer_prepare(tbt_reader **reader, const tbt_format *format);

/* Fails where damage left no sample, since an output would then only look like a rescue. */
tbt_status writer_require_survivors(const tbt_reader *reader);

#endif
