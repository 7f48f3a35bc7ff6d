/* The index at a .tb's end: where each segment is, and the totals of the whole. */
#ifndef FORMATS_TB_CONTAINER_INDEX_H
#define FORMATS_TB_CONTAINER_INDEX_H

#include "formats/tb/container/chunk.h"
#include "formats/tb/content/dictionary.h"
#include "libtrace/model/tally.h"

struct segment_entry {
    uint64_t offset;
    uint64_t sequence; /* of its first chunk */
    /* How many samples come before the segment. */
    uint64_t ordinal;
    struct time_range time;
};

struct segment_list {
    ARRAY(struct segment_entry) of;
};

/* Zero it, and call tally_init. */
struct index_builder {
    struct tally tally;
    struct tally before; /* the events and losses of the segments that are listed already */
    struct buffer segments;
};

void index_builder_release(struct index_builder *builder);

/* Adds a segment to the index. Its totals are what `tally` has gained since the previous call. */
void index_add_segment(struct index_builder *builder, struct dictionary *dictionary,
                       struct time_range time);
void index_encode(struct index_builder *builder, struct dictionary *dictionary,
                  const struct segment_list *places, struct columns *columns);

/* Fills a fresh tally and an empty list. False if the columns are malformed. */
bool index_decode(const struct columns *columns, struct dictionary *dictionary, struct tally *tally,
                  struct segment_list *segments);

#endif
