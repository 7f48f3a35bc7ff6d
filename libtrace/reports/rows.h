/* The rows of `top`: what each stands for, and what has been counted in it. */
#ifndef LIBTRACE_REPORTS_ROWS_H
#define LIBTRACE_REPORTS_ROWS_H

#include <tbtrace/pipeline.h>

#include "libtrace/model/batch.h"

/* Fields that a grouping does not use are 0. */
struct row_key {
    uint64_t
        place; /* an offset or address, which may be ABSENT; or a run's id plus a task's life */
    uint32_t event; /* string */
    uint32_t path;  /* string: the module's */
    uint32_t name;  /* string: the function's */
    uint32_t id;    /* a pid, tid or CPU */
};

struct row {
    struct row_key key;
    uint64_t samples;
    uint64_t self;
    uint64_t total;
    /* For frames: how far the walk of the stacks has been counted in `total`.
     * For tasks: the time of the sample that gave `label`. */
    uint64_t mark;
    uint32_t label;  /* string: a task's name, or the function around an address */
    uint32_t detail; /* a thread's pid, or an address's distance from that function's start */
};

/* A zeroed set is empty. */
struct rows {
    ARRAY(struct row) of;
    struct table table;
};

/* One of many rows that are looked up together. */
struct row_request {
    struct row_key key;
    uint32_t label; /* with `detail`, replaces the row's unless it is 0 */
    uint32_t detail;
    uint32_t hash;  /* private */
    uint32_t index; /* of the row: the answer */
};

void rows_release(struct rows *rows);

/* The row, made if there is none, until the next is made; NULL when out of memory. */
struct row *rows_get(struct rows *rows, const struct row_key *key);

/* The same for many, whose cache misses then overlap. False when out of memory. */
bool rows_get_all(struct rows *rows, struct row_request *requests, size_t count);

/* Lists the event's heaviest rows, or with a `limit` of 0 all of them, and gives how many it has.
 * No row can be looked up afterwards. */
size_t rows_report(struct rows *rows, struct catalog *catalog, tbt_grouping grouping,
                   uint32_t event, size_t limit, tbt_report *list);

#endif
