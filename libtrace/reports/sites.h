/* A site is what a frame is counted under: a function, a module or an address, say. Equal frames
 * of different batches, processes and runs meet in one site.
 *
 * Sites and mappings are numbered from 1, and entry 0 is zeroed. */
#ifndef LIBTRACE_REPORTS_SITES_H
#define LIBTRACE_REPORTS_SITES_H

#include "libtrace/base/map.h"
#include "libtrace/model/batch.h"

/* What tells two sites apart. */
enum site_detail {
    /* For writers. In the first two, an inlined call has a site of its own. */
    CALL_LABEL,
    CALL_FUNCTION, /* also the module, source file and mode; a module's unnamed code is one */
    CALL_ADDRESS,  /* everything but the process */

    /* For the rows of a report, which also differ in their event and their module's path. In the
     * first and the last, an inlined call has a site of its own. */
    ROW_FUNCTION, /* the name and start, or without a name the offset */
    ROW_MODULE,
    ROW_ADDRESS,
    ROW_LINE, /* the file as `label` and the line as `task`; without those, as ROW_FUNCTION */
};

static inline bool site_detail_is_for_rows(enum site_detail detail)
{
    return detail == ROW_FUNCTION || detail == ROW_MODULE || detail == ROW_ADDRESS ||
           detail == ROW_LINE;
}

/* What the detail leaves out is 0. In each union, the first is a writer's and the second a row's.
 */
struct call_site {
    union {
        uint64_t address;
        uint64_t
            place; /* an offset or address, which may be ABSENT; or a run's id plus a task's life */
    };
    union {
        uint32_t mapping; /* among those of the sites */
        uint32_t task;    /* a pid, tid or CPU */
    };
    union {
        uint32_t symbol;
        uint32_t event; /* string */
    };
    union {
        uint32_t file; /* string: the source file */
        uint32_t path; /* string: the module's */
    };
    uint32_t label; /* string */
    uint32_t module;
    uint16_t is_kernel;
    uint16_t is_thread;
};

struct site_request {
    struct call_site site;
    uint32_t hash; /* private */
    uint32_t id;   /* the answer */
};

struct sites {
    struct catalog *catalog;
    enum site_detail detail;
    ARRAY(struct call_site) of;
    /* One for each stretch of a module, wherever it first lay. That of frames which are offsets
     * starts at 0 and has the length ABSENT. */
    ARRAY(struct mapping) mappings;
    ARRAY(struct site_request) requests; /* the caller empties it */
    bool failed;                         /* out of memory; ids may then be 0 */
    /* Set it to tell frames that have a style apart by that, their symbol and their offset, which
     * may be ABSENT. Each style then has a mapping: see model/firefox_source.h. Frames with
     * lines from DWARF then differ by their symbol too. */
    bool keeps_styles;
    /* Set it to give those a symbol that has only the line where their function starts. */
    bool keeps_start_lines;

    /* The rest is private. */
    struct table table;
    ARRAY(uint32_t) by_label;     /* by string; CALL_LABEL uses this instead of the table */
    ARRAY(uint32_t) module_paths; /* strings, by module; 0 until needed */
    struct map mapping_numbers;
    struct map made_labels; /* of frames without a name, by module and offset */
    struct buffer label;
};

/* False when out of memory. */
bool sites_init(struct sites *sites, struct catalog *catalog, enum site_detail detail);
void sites_release(struct sites *sites);

/* The id of the site, which is added if it is new. */
uint32_t sites_find(struct sites *sites, const struct call_site *site);

/* Appends a request for the frame's site, then one for each function that it is inlined in, from
 * the inside out. `event` is a string, and matters only to rows. */
struct span sites_request(struct sites *sites, const tbt_batch *batch, const struct frame *frame,
                          uint32_t event);

/* Answers all requests at once, so that their cache misses overlap. */
void sites_answer(struct sites *sites);

#endif
