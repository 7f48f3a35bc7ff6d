/* The text by which Android's programs write spans and counters into ftrace, such as B|812|draw. */
#ifndef FORMATS_PERFETTO_STRUCTURE_ATRACE_H
#define FORMATS_PERFETTO_STRUCTURE_ATRACE_H

#include "libtrace/base/buffer.h"
#include "libtrace/model/items.h"

struct atrace_mark {
    enum row_shape shape;
    uint32_t pid; /* ABSENT_ID for a bare E */
    uint64_t id;  /* of a counter or an async span */
    double value;
    struct bytes name;
};

/* False for any other text. */
bool atrace_parse(struct bytes text, struct atrace_mark *mark);

/* Appends the text that ends what this one begins; or the same text, if it is an end. */
void atrace_put_end(struct bytes begin, struct buffer *out);

#endif
