/* Each chain is a linked list, and so are the places that have become free. */
#include "formats/perfetto/reading/open_spans.h"

enum {
    MOST_OPEN = 1 << 18,
    SLACK = 4096, /* chains that have ended, and are still in the map */
};

void open_spans_release(struct open_spans *spans)
{
    map_release(&spans->innermost);
    ARRAY_RELEASE(&spans->of);
}

void open_spans_begin(struct open_spans *spans, uint64_t chain, struct begun_slice span)
{
    if (!spans->unused && spans->of.count == MOST_OPEN) {
        map_clear(&spans->innermost);
        spans->of.count = 0;
    }
    if (spans->innermost.entries.count > 2 * spans->of.count + SLACK)
        map_compact(&spans->innermost);
    struct map_entry *innermost = map_entry(&spans->innermost, chain, 0);
    if (!innermost || (!spans->unused && !ARRAY_PUSH(&spans->of, (struct begun_slice){0}))) {
        spans->failed = true;
        return;
    }
    uint32_t place = spans->unused ? spans->unused : (uint32_t)spans->of.count;
    spans->unused = spans->of.items[place - 1].outer;
    span.outer = (uint32_t)innermost->value;
    spans->of.items[place - 1] = span;
    innermost->value = place;
}

void open_spans_end(struct open_spans *spans, uint64_t chain, struct begun_slice *span)
{
    struct map_entry *innermost = map_find(&spans->innermost, chain, 0);
    if (!innermost || !innermost->value)
        return;
    uint32_t place = (uint32_t)innermost->value;
    *span = spans->of.items[place - 1];
    innermost->value = span->outer;
    spans->of.items[place - 1].outer = spans->unused;
    spans->unused = place;
}
