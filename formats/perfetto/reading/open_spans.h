/* The async spans that have begun, by chain. An end in Perfetto says nothing of its own, so it gets
 * its name and its process from here. */
#ifndef FORMATS_PERFETTO_READING_OPEN_SPANS_H
#define FORMATS_PERFETTO_READING_OPEN_SPANS_H

#include "libtrace/base/map.h"

struct begun_slice {
    uint32_t name;     /* string */
    uint32_t category; /* string */
    uint32_t pid;
    uint32_t outer; /* private */
};

/* A zeroed one has none. Where a program never ends its spans, all are forgotten now and then. */
struct open_spans {
    struct map innermost; /* the index in `of`, plus 1, like the next */
    uint32_t unused;
    ARRAY(struct begun_slice) of;
    bool failed;
};

void open_spans_release(struct open_spans *spans);
void open_spans_begin(struct open_spans *spans, uint64_t chain, struct begun_slice span);

/* Leaves `*span` alone if none is open. */
void open_spans_end(struct open_spans *spans, uint64_t chain, struct begun_slice *span);

#endif
