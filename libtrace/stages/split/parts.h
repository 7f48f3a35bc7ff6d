/* Turns backlogs into parts, none of them larger than a limit. */
#ifndef LIBTRACE_STAGES_SPLIT_PARTS_H
#define LIBTRACE_STAGES_SPLIT_PARTS_H

#include "libtrace/stages/split/backlog.h"
#include "libtrace/stages/split/part_directory.h"

/* The parts of one group, one after the other. */
struct series {
    struct backlog backlog;
    uint32_t label;    /* string */
    uint64_t measured; /* items that are known to leave room in a part */
    uint64_t full_at;  /* how many items are thought to fill one; 0 if that is unknown */
};

struct parts {
    tbt_session *session;
    tbt_session *trials; /* the scope in which parts are measured */
    tbt_session *drafts; /* the scope of drafts, which can be completed after the job has failed */
    const tbt_format *format;
    uint64_t limit; /* 0: none */
    struct part_directory directory;
    uint64_t usual_items; /* of a full part */
    uint64_t samples;
    uint64_t size;
    uint64_t largest_size;

    /* While a pipe stalls, the start of the next part stands in its .part file as a draft. */
    tbt_writer *draft;
    uint64_t drafted;
};

/* Keeps the draft, and removes what would otherwise be left of a failure. */
void parts_release(struct parts *parts);

/* Write the parts that are full. The second, for a stalled input, looks more closely. */
TBT_MUST_CHECK tbt_status parts_write_full(struct parts *parts, struct series *series);
TBT_MUST_CHECK tbt_status parts_catch_up(struct parts *parts, struct series *series);

TBT_MUST_CHECK tbt_status parts_write_all(struct parts *parts, struct series *series);

/* Brings the draft up to date. The next part must then be of this series. */
TBT_MUST_CHECK tbt_status parts_draft(struct parts *parts, struct series *series);

/* Leaves the series in a .part file after a failure, as far as that can still be done. */
void parts_rescue(struct parts *parts, struct series *series);

/* Gives the parts their names, and adds them to the summary. */
TBT_MUST_CHECK tbt_status parts_publish(struct parts *parts);

#endif
