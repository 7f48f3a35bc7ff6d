/* An output that appears under its name only once it is whole. */
#ifndef LIBTRACE_IO_OUTPUT_H
#define LIBTRACE_IO_OUTPUT_H

#include "libtrace/io/compressor.h"
#include "libtrace/io/write_behind.h"
#include "libtrace/session/session.h"

struct output {
    tbt_session *session;
    const char *name;      /* for messages; lives as long as the session */
    struct buffer pending; /* append here */
    bool is_stream;        /* standard output, a pipe or a device: it cannot be patched */
    struct stat file;      /* which file it is */
    bool keeps_mark;       /* past the commit, since the caller gives it another; see mark.h */

    /* The rest is private. */
    const char *part_name; /* NULL for a stream, and after the commit */
    int descriptor;        /* -1: bytes are only counted */
    bool is_disowned;
    bool is_complete;
    uint64_t taken;                /* from `pending` */
    uint64_t written;              /* to the file */
    struct compressor *compressor; /* NULL if the bytes are written as they are */
    struct buffer compressed;      /* not yet written */
    struct write_behind behind;
};

/* "-" is standard output. */
TBT_MUST_CHECK tbt_status output_open(tbt_session *session, const char *path, bool is_binary,
                                      struct output **output);

/* Writes through PATH.1.part, and leaves PATH.part, which holds the same data, to the caller. */
TBT_MUST_CHECK tbt_status output_open_beside_draft(tbt_session *session, const char *path,
                                                   struct output **output);

/* An output that keeps nothing, to learn what size a file or stream would have. */
TBT_MUST_CHECK tbt_status output_open_counting(tbt_session *session, bool is_stream,
                                               struct output **output);

/* Compresses all that is written; call it first. With `is_patched`, output_patch can still reach a
 * header at the start of the file. */
TBT_MUST_CHECK tbt_status output_compress(struct output *output, enum compression compression,
                                          bool is_patched);

/* Without a commit, this removes the .part, unless its data cannot be had again. */
void output_free(struct output *output);

/* Has output_free remove the .part in any case, since its data is kept elsewhere. */
static inline void output_disown(struct output *output)
{
    output->is_disowned = true;
}

/* Write what is pending: the first only if it is much, and perhaps in the background. */
TBT_MUST_CHECK tbt_status output_drain(struct output *output);
TBT_MUST_CHECK tbt_status output_flush(struct output *output);

/* Overwrites earlier bytes of a file. */
TBT_MUST_CHECK tbt_status output_patch(struct output *output, uint64_t offset, struct bytes bytes);

/* Flushes, syncs and renames. */
TBT_MUST_CHECK tbt_status output_commit(struct output *output);

/* The bytes that the file takes so far, without what has yet to be compressed. */
static inline uint64_t output_stored_size(const struct output *output)
{
    return output->written + (output->compressor ? 0 : output->pending.length);
}

/* While it is written, the offset of the next byte before any compression. After the commit, the
 * size of the file. */
static inline uint64_t output_size(const struct output *output)
{
    return output->is_complete ? output->written : output->taken + output->pending.length;
}

#endif
