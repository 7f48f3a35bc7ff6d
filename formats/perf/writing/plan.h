/* Decides the events of a perf.data that is to be written, and how each sample gets there.
 *
 * One perf recording, or its parts, is written as it was. Anything else is combined: events of one
 * name become one, with the fields that all of them have, and no record of the sources is kept. */
#ifndef FORMATS_PERF_WRITING_PLAN_H
#define FORMATS_PERF_WRITING_PLAN_H

#include "formats/perf/structure/features.h"
#include "formats/perf/writing/sample_encode.h"

struct plan {
    tbt_session *session;
    const char *name; /* of the output */
    ARRAY(uint32_t) runs;
    struct perf_layout layout;
    struct feature_set features;
    ARRAY(struct sample_route) routes; /* by the catalog's event; `to` is NULL if there is none */
    struct buffer untold_ids;          /* late ones (simpleperf.h) that the output's header lacks */
    bool is_combined;
    bool is_rebuilt; /* the recording had lost features */
    bool has_new_attrs;
    bool is_too_new; /* for perf 6.1 */
};

void plan_release(struct plan *plan);

/* Plans for the runs listed so far. `first` shows which columns other formats' samples have, and
 * may be NULL. */
TBT_MUST_CHECK tbt_status plan_make(struct plan *plan, const tbt_batch *first);

bool plan_has_run(const struct plan *plan, uint32_t run);

/* Takes in a run that is announced later, if it is a part of the planned one. */
TBT_MUST_CHECK tbt_status plan_admit(struct plan *plan, uint32_t run);

TBT_MUST_CHECK tbt_status plan_refuse(const struct plan *plan, const char *reason,
                                      const char *way_out);

/* Combined, in combine.c. */
TBT_MUST_CHECK tbt_status plan_combine(struct plan *plan, const tbt_batch *first);

/* The attr of a catalog's event, or a zeroed one if it is not from perf. */
struct perf_event plan_source_of(const struct catalog *catalog, uint32_t event);

/* How the samples of a catalog's event get to `to`, with their ids and call chains made anew. */
struct sample_route plan_route_to(const struct plan *plan, uint32_t event,
                                  const struct perf_event *to);

/* Applies to an attr what the stages have done to its event. */
void plan_follow_stages(struct perf_attr *attr, const struct event *event);

#endif
