/* What `timeline` keeps of a stream: a few bytes for each sample and loss, in a spool. The run's
 * start, its length and its busiest event are known only at the end, and the steps depend on all
 * three. */
#ifndef LIBTRACE_REPORTS_MOMENTS_H
#define LIBTRACE_REPORTS_MOMENTS_H

#include "libtrace/io/value_spool.h"
#include "libtrace/pipeline/reader.h"
#include "libtrace/reports/rows.h"

struct timed_weight {
    uint64_t time;
    uint64_t samples;
    uint64_t weight;
    uint32_t site;
    bool lasts; /* as long as it weighs */
};

/* All the events of one name. */
struct moment_event {
    uint32_t name; /* string */
    uint32_t event;
    bool is_of_spans;
    uint64_t led; /* samples that it triggered, rather than was read along with */
    uint64_t samples;
    uint64_t untimed_samples;
    uint64_t untimed_weight;
    struct time_range time;
};

struct moment_loss {
    struct time_range time; /* both ABSENT if it has no place */
    uint64_t samples;       /* 0 if they were not counted */
    bool is_at_end;
};

struct moments {
    tbt_session *session;
    tbt_grouping grouping;
    ARRAY(struct moment_event) events;

    /* The rest is private. */
    struct aggregator stacks;
    struct map event_numbers;    /* by name, from 1 */
    ARRAY(uint32_t) frame_sites; /* by frame of the current batch; 0 until needed */
    ARRAY(uint32_t) run_sites;   /* by run; empty unless it goes by host or run */
    ARRAY(uint32_t) names;       /* strings, by site; 0 until needed */
    struct value_spool spool;
    struct value_spool losses;
    uint64_t time; /* of the moment that was put or taken last */
    uint64_t left; /* moments or losses to be taken */
};

/* Set the first two fields and zero the rest. This drains the reader. */
TBT_MUST_CHECK tbt_status moments_gather(struct moments *moments, tbt_reader **reader);
void moments_release(struct moments *moments);

/* The event that `top` would show; NULL if there are no samples. */
const struct moment_event *moments_choose(const struct moments *moments);

/* Goes through the moments of one event that have a time, as often as needed. */
void moments_rewind(struct moments *moments);
bool moments_next(struct moments *moments, const struct moment_event *event,
                  struct timed_weight *moment);

void moments_rewind_losses(struct moments *moments);
bool moments_next_loss(struct moments *moments, struct moment_loss *loss);

/* The string that `top` calls the site by. Running out of memory marks the catalog. */
uint32_t moments_name(struct moments *moments, uint32_t site);

#endif
