/* The state of the pprof writer, which its files share.
 *
 * A run that was read from a profile is an original. It is restated as it was, from its properties
 * and rows. For any other run, the writer makes up sample types, mappings and missing names. */
#ifndef FORMATS_PPROF_WRITER_H
#define FORMATS_PPROF_WRITER_H

#include <zlib.h>

#include "formats/pprof/pprof.h"
#include "libtrace/reports/aggregator.h"
#include "libtrace/reports/event_sums.h"

struct written_run {
    uint32_t run;
    struct time_range time;
    struct span mappings; /* among the stated ones */
    bool is_original;
    bool has_rows;
};

/* A mapping as an original states it. */
struct original_mapping {
    uint64_t start;
    uint64_t limit;
    uint64_t offset;
    uint32_t flags;
    uint32_t path;     /* string */
    uint32_t build_id; /* string of text */
    uint32_t id;       /* in the output, where that of an earlier run may stand for it */
};

/* One sample of the output. Its amounts for further events are in the writer's `amounts`. */
struct written_sample {
    uint32_t node;         /* in the tree; 0 if the key has the locations */
    uint32_t thread_name;  /* string */
    uint32_t key;          /* among the writer's `keys`: a blob of locations, and then the labels */
    uint32_t last_event;   /* in the catalog: that of the last row that was added */
    uint32_t first_event;  /* a place in the event sums */
    uint32_t last_further; /* 1 + a place among the writer's `amounts`, or 0 */
    bool has_amount;
    struct amount amount; /* of the first event */
};

struct further_amount {
    struct amount amount;
    uint32_t event;  /* a place in the event sums */
    uint32_t before; /* as `last_further`: the sample's previous one */
};

/* A value of each sample. */
struct written_type {
    uint32_t name;  /* string */
    uint32_t unit;  /* string */
    uint32_t event; /* 1 + a place in the event sums; 0 if no row has a value for it */
    bool counts_samples;
};

/* The location of a frame of the current batch, as one original has it. */
struct located_frame {
    uint32_t run;
    uint32_t site;
};

struct pprof_writer {
    tbt_writer base;
    struct catalog *catalog;
    bool failed; /* out of memory */

    /* What has been seen. The tree's sites are the locations. */
    struct aggregator tree;
    struct event_sums events;
    ARRAY(struct written_run) runs;
    ARRAY(uint32_t) run_places; /* by run: 1 + its place in `runs` */
    ARRAY(struct original_mapping) stated;
    ARRAY(uint32_t) stated_places; /* by mapping of the sites: 1 + its place in `stated`, or 0 */
    struct map shared_mappings;    /* by file and stretch: the id in the output */
    ARRAY(struct located_frame) frames;
    ARRAY(struct written_sample) samples;
    struct map sample_numbers;
    struct strings keys;
    ARRAY(uint32_t) decimals;    /* by place in the event sums, like the next */
    ARRAY(struct amount) spread; /* the amounts of one sample */
    ARRAY(struct further_amount) amounts;
    struct map amount_numbers; /* by sample and event */

    /* What is being written. */
    ARRAY(struct written_type) types;
    struct map listed_types; /* by their event's name, and whether they count samples */
    z_stream deflater;
    struct buffer profile; /* not yet compressed */
    struct buffer message;
    struct buffer part;
    struct buffer text;
    struct map strings;   /* by string in the catalog */
    struct map spellings; /* likewise: the string that an original had for it */
    struct map functions;
};

/* originals.c: the run's entry, until the next is made; NULL when out of memory. */
struct written_run *pprof_meet_run(struct pprof_writer *pprof, uint32_t run);

/* Appends the ids of the locations of an original's stack. */
void pprof_locate_stack(struct pprof_writer *pprof, const tbt_batch *batch,
                        const struct written_run *run, uint32_t node, struct buffer *out);

/* sums.c */
TBT_MUST_CHECK tbt_status pprof_add_batch(tbt_writer *base, const tbt_batch *batch);
/* Fills `spread`; false when out of memory. */
bool pprof_spread_amounts(struct pprof_writer *pprof, const struct written_sample *sample);

/* encoder.c: the profile's number for a string, which is written at its first use. */
uint64_t pprof_number_string(struct pprof_writer *pprof, uint32_t string);
uint64_t pprof_number_bytes(struct pprof_writer *pprof, struct bytes text);
TBT_MUST_CHECK tbt_status pprof_start_encoding(struct pprof_writer *pprof);
TBT_MUST_CHECK tbt_status pprof_compress(struct pprof_writer *pprof, bool is_end);

/* preamble.c: chooses the types, and writes them and all else that describes the whole profile. */
void pprof_put_preamble(struct pprof_writer *pprof);

#endif
