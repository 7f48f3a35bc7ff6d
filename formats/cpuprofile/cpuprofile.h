/* What the reader and the writer of V8's .cpuprofile agree on; doc/tb-format.md has the layouts.
 *
 * The document goes through the pipeline as native records, with gaps for its two long lists,
 * whose elements are the rows' source bytes. A last record has a hash of all that. If the writer
 * comes to the same hash, nothing was dropped or changed, and it gives the document back. */
#ifndef FORMATS_CPUPROFILE_CPUPROFILE_H
#define FORMATS_CPUPROFILE_CPUPROFILE_H

#include "libtrace/base/hash.h"
#include "libtrace/pipeline/format.h"

#define CPUPROFILE_FORMAT "cpuprofile"
#define CPUPROFILE_OWN_KEY "tbtool" /* describes a profile that the writer has built anew */
#define PROPERTY_UNFIT_FOR_DEVTOOLS "cpuprofile.unfit_for_devtools"
#define CPUPROFILE_TIME_UNIT "nanoseconds"

enum {
    CPUPROFILE_NS_PER_UNIT = 1000
};

/* The first byte of a native record. */
enum cpuprofile_piece {
    CPUPROFILE_TEXT = 't',      /* some of the document */
    CPUPROFILE_SAMPLES = 's',   /* the place of the rows' ids */
    CPUPROFILE_TIMES = 'd',     /* the place of their deltas or timestamps */
    CPUPROFILE_LAST_TIME = 'l', /* one more of those, which has no sample */
    CPUPROFILE_END = 'e',       /* the hash */
};

/* Rows and pieces are hashed apart, since sorting may move the ones past the others. */
struct cpuprofile_hash {
    uint64_t pieces;
    uint64_t rows;
};

static inline void cpuprofile_hash_row(struct cpuprofile_hash *hash, const tbt_batch *batch,
                                       const struct sample *row)
{
    uint64_t values = hash_pair(hash_pair(row->time, row->weight), row->count);
    hash->rows = hash_bytes(hash_pair(hash->rows, values), batch_bytes(batch, row->source));
}

TBT_MUST_CHECK tbt_status cpuprofile_open(struct input *input, tbt_reader **reader);

extern const struct writer_ops cpuprofile_writer_ops;

#endif
