/* All that thinning knows of the source bytes of trace-event JSON. For a row or record of another
 * origin, each function finds nothing. */
#ifndef LIBTRACE_STAGES_THINNING_JSON_SOURCE_H
#define LIBTRACE_STAGES_THINNING_JSON_SOURCE_H

#include "libtrace/base/json.h"
#include "libtrace/model/trace_source.h"

/* The top-level key under which a thinned trace has the totals from before, and their first member.
 */
#define TOTALS_KEY "tbtoolTotals"
#define TOTALS_EXACT_FROM "exact_from_ns"

/* What a record holds. */
enum content {
    CONTENT_OTHER,
    CONTENT_STRAY,   /* what stands among the events, and is none */
    CONTENT_SOURCES, /* embedded source files */
    CONTENT_PROFILE, /* samples */
    CONTENT_FRAMES,  /* the stacks of those, and perhaps of spans */
    CONTENT_TOTALS,  /* those of an earlier thinning */
    CONTENT_VALUE,   /* any other value beside the events */
    CONTENT_COUNT,
};

/* `key` is set to a number that the pieces of one value share. */
enum content json_content_of(const tbt_batch *batch, const struct record *record, uint64_t *key);

/* What the totals of an earlier thinning say of its exact spans; 0 for any other record. */
uint64_t json_earlier_exact_from(const tbt_batch *batch, const struct record *record);

/* The row's run if that came from JSON, and else 0. */
uint32_t json_run_of(const tbt_batch *batch, const struct sample *row);

/* Whether the row is profile data, in which each builds on those before. */
bool json_is_profile(const tbt_batch *batch, const struct sample *row);

bool json_uses_frames(const tbt_batch *batch, const struct sample *row);

/* Whether the step of a flow belongs to the next span, not the one around it. */
bool json_binds_to_next(const tbt_batch *batch, const struct sample *row);

/* The length of the row's arguments, if that is at least `least` and viewers can do without them.
 */
size_t json_spare_arguments(const tbt_batch *batch, const struct sample *row, size_t least);
void json_drop_arguments(tbt_batch *batch, struct sample *row);

/* Each numeric argument of a counter is a series. The second function takes the next of them. */
struct json json_series_of(const tbt_batch *batch, const struct sample *row);
bool json_next_series(struct json *series, struct bytes *name, double *value);

#endif
