/* Wraps an output in gzip or zstd.
 *
 * A writer may go back to fill in its header, and compressed bytes cannot be changed. So the first
 * bytes can be kept uncompressed in a member of their own, which has the same size whatever it
 * holds. Both gzip and zstd unpack a series of members as one file. */
#ifndef LIBTRACE_IO_COMPRESSOR_H
#define LIBTRACE_IO_COMPRESSOR_H

#include "libtrace/base/buffer.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
    COMPRESSION_COUNT,
};

enum compressor_step {
    COMPRESSOR_CONTINUE,
    COMPRESSOR_FLUSH, /* all that was put so far can then be unpacked */
    COMPRESSOR_FINISH,
};

struct compressor;

/* ".gz", ".zst", or "" for none. */
const char *compression_ending(enum compression compression);

/* NULL when out of memory. */
struct compressor *compressor_new(enum compression compression, bool keeps_head);
void compressor_free(struct compressor *compressor);

/* Appends to `out`, which is marked as failed when memory runs out. */
void compressor_put(struct compressor *compressor, struct bytes bytes, enum compressor_step step,
                    struct buffer *out);

/* Changes bytes of the head, and appends to `out` what the file must now start with. False if they
 * lie outside the head. */
bool compressor_patch(struct compressor *compressor, uint64_t offset, struct bytes bytes,
                      struct buffer *out);

#endif
