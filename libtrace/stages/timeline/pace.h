/* Chooses the event whose samples are drawn as spans, and how long each unit of its weight lasts.
 *
 * Weights that are times keep their length. Others, such as cycles, all get one pace, so that their
 * shares stay: the usual time between two samples of a thread, for the weight of the second. Where
 * that is unknown, the average sample lasts a millisecond. */
#ifndef LIBTRACE_STAGES_TIMELINE_PACE_H
#define LIBTRACE_STAGES_TIMELINE_PACE_H

#include "libtrace/model/batch.h"

/* A zeroed one has seen nothing. */
struct pace_finder {
    ARRAY(struct paced_event) events;
    struct map numbers;    /* by name, from 1 */
    struct map last_times; /* by thread and event's name, plus 1 */
    bool has_further_values;
};

struct event_pace {
    uint32_t event_name;     /* string */
    long double nanoseconds; /* for each unit of weight */
};

void pace_finder_release(struct pace_finder *finder);

/* Takes batches in time order. False when out of memory. */
bool pace_finder_add(struct pace_finder *finder, const tbt_batch *batch);

/* That of the event with the most samples. It says what is left out, and what lengths mean. */
struct event_pace pace_finder_choose(struct pace_finder *finder, tbt_session *session);

#endif
