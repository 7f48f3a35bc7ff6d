/* What tbtool remembers in a perf.data about what is missing or in doubt, in features that perf
 * ignores. doc/salvage.md gives their layout.
 *
 * perf refuses unknown features in a pipe. There, ours travel in TYPE_EVENT_TYPE records, which
 * every release of perf passes over. */
#ifndef FORMATS_PERF_STRUCTURE_NOTES_H
#define FORMATS_PERF_STRUCTURE_NOTES_H

#include "formats/perf/structure/abi.h"
#include "libtrace/model/loss_notes.h"

static inline bool feature_is_ours(uint64_t feature)
{
    return feature >= FEATURE_TBTOOL && feature <= FEATURE_TBTOOL_RECORDED_BY;
}

/* Appends the record for one of our features; nothing if it is too large for one. */
void note_record_put(struct buffer *out, unsigned feature, struct bytes content);

/* False unless the body of a TYPE_EVENT_TYPE record holds one of our features. */
bool note_record_take(struct cursor body, unsigned *feature, struct bytes *content);

/* A seam stands where a file's time begins again, because a recording was given twice in a row,
 * or because another format has its samples so. What follows it is neither a repeat by accident nor
 * out of order. */
void seam_put(struct buffer *out);
bool is_seam(uint32_t type, struct bytes body);

#endif
