/* The processes and threads of one run through time, as its context records tell them.
 * A zeroed table is empty. */
#ifndef LIBTRACE_STAGES_BIND_PROCESS_TABLE_H
#define LIBTRACE_STAGES_BIND_PROCESS_TABLE_H

#include "libtrace/base/map.h"
#include "libtrace/stages/bind/address_space.h"

/* A name that a thread had from some time on. */
struct naming {
    uint64_t since;
    uint32_t name; /* string */
};

/* A process or a thread. A pid or tid that is used again gives a new one. */
struct task {
    struct task *earlier; /* with the same id */
    uint64_t born;
    uint64_t ended; /* ABSENT while it lives */
    uint32_t pid;
    uint16_t life;              /* how many had its id before */
    uint32_t thread_count;      /* of a process: those that have not ended */
    ARRAY(struct naming) names; /* of a thread */
    ARRAY(uint64_t) exec_times; /* of a process */
    struct address_space space; /* of a process */
};

/* All processes, or all threads, found by their id. */
struct task_list {
    struct map numbers; /* from an id to an index plus 1 */
    ARRAY(struct task *) newest;
    /* For each id whose tasks were pruned, the `life` that its next task will get. */
    ARRAY(uint16_t) next_lives;
};

struct process_table {
    struct address_space kernel;
    struct task_list processes;
    struct task_list threads;
    uint64_t epochs;
    size_t changes; /* since it was last pruned */
};

/* What a sample's thread looked like at its time. */
struct task_view {
    const struct address_space *space; /* NULL if the process is unknown */
    uint64_t exec_time;                /* mappings older than this are the previous program's */
    uint64_t epoch;                    /* equal for views in which every address means the same */
    uint32_t thread_name;
    uint32_t process_name;
    uint16_t process_life;
    uint16_t thread_life;
    /* The times for which this view is the same. */
    struct time_range valid;
};

void process_table_release(struct process_table *table);

/* Records come in time order. False when out of memory. */
bool process_table_apply(struct process_table *table, const struct record *record);

/* The view lasts until the table is changed. */
struct task_view process_table_view(const struct process_table *table, uint32_t pid, uint32_t tid,
                                    uint64_t time);

/* Forgets what only samples before `horizon` would need. It does so only after enough changes, so
 * it is cheap to call often. False when out of memory. */
bool process_table_prune(struct process_table *table, uint64_t horizon);

#endif
