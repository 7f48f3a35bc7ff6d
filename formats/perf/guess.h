/* Works out a layout from the records themselves, for a file that has lost its attrs.
 * `evidence` is a stretch of the data, which may start and end anywhere and be damaged. */
#ifndef FORMATS_PERF_GUESS_H
#define FORMATS_PERF_GUESS_H

#include "formats/perf/layout.h"

/* Whether it holds a row of perf records. */
bool holds_records(struct bytes evidence);

enum byte_order guess_order(struct bytes evidence);

/* Whether most of the samples, if there are any, can be read with the layout. */
bool layout_fits(const struct perf_layout *layout, struct bytes evidence);

/* Each of these fills an empty layout, and is false if it cannot. */
bool guess_from_attr_records(struct perf_layout *layout, tbt_session *session,
                             struct bytes evidence);
bool guess_like(struct perf_layout *layout, tbt_session *session, const struct perf_layout *model,
                struct bytes evidence);
bool guess_layout(struct perf_layout *layout, tbt_session *session, struct bytes evidence);

#endif
