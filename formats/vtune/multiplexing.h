/* What the driverless collector's samples weigh. Its events take turns in groups, and map.events
 * says in which: an event that counted in one of seven groups stands for seven times its period. */
#ifndef FORMATS_VTUNE_MULTIPLEXING_H
#define FORMATS_VTUNE_MULTIPLEXING_H

#include "libtrace/model/batch.h"

struct listed_event {
    uint32_t name;
    uint64_t period;
};

/* A zeroed one may be released. */
struct multiplexing {
    tbt_session *session;
    const char *path;  /* of map.events */
    const char *fault; /* why it may lack events; NULL if it is whole */
    bool is_damaged;   /* for certain, whatever events the run has */
    bool is_system_wide;
    uint32_t groups;                   /* 0 if unknown */
    ARRAY(struct listed_event) events; /* in the order of the perf header */
    struct map listed;                 /* by an event's name: in how many groups it is */
    struct map weighed;                /* the same by event, for those that the run has announced */
};

/* Reads the map.events beside a recording, and the number of groups from the result at `root`. */
TBT_MUST_CHECK tbt_status multiplexing_load(struct multiplexing *multiplexing, tbt_session *session,
                                            const char *recording, const char *root);
void multiplexing_release(struct multiplexing *multiplexing);

/* Weighs the batch's samples, and adds a loss where map.events lacks what that needs. */
void multiplexing_apply(struct multiplexing *multiplexing, tbt_batch *batch);

#endif
