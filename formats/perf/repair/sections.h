/* Finds the feature sections at a file's end, also where damage has moved or orphaned them. */
#ifndef FORMATS_PERF_REPAIR_SECTIONS_H
#define FORMATS_PERF_REPAIR_SECTIONS_H

#include "formats/perf/structure/header.h"

struct section {
    uint64_t offset;
    uint64_t size;
};

struct file_header {
    bool is_valid;
    uint64_t attr_stride;
    struct section attrs;
    struct section data;
    struct section event_types;
    uint64_t feature_bits[FEATURE_COUNT / 64];
};

/* The section's offset counts from `base`, modulo 2^64. False if it is not wholly in the file. */
bool section_read(struct input *input, uint64_t base, struct section section,
                  struct bytes *content);

/* Fills the header's features and the ends of its data and of the whole. */
void sections_read(struct input *input, const struct file_header *file, struct perf_header *header,
                   tbt_batch *losses);

/* Looks for FEATURE_EVENTS by its content alone. */
void sections_search_events(struct input *input, struct perf_header *header);

#endif
