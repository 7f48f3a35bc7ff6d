/* The state of the pprof reader, which its files share. */
#ifndef FORMATS_PPROF_READER_H
#define FORMATS_PPROF_READER_H

#include "formats/pprof/pprof.h"

/* An event, and where a sample's values hold it. */
struct pprof_column {
    uint32_t event;
    size_t weight;
    size_t count;         /* SIZE_MAX if no value counts its samples */
    uint64_t sample_time; /* else the weight of each sample, if the period tells it */
};

struct pprof_location {
    struct frame frame;
    struct mapping mapping;
    bool is_decoded;
};

struct pprof_reader {
    tbt_reader base;
    struct pprof_index index;
    struct cursor cursor;
    uint32_t run;
    ARRAY(struct pprof_column) columns; /* in the order of the types */
    size_t default_column;
    ARRAY(struct pprof_location) locations; /* by place among the index's entries */
    ARRAY(uint32_t) strings;                /* in the catalog, by the profile's number */
    ARRAY(uint64_t) location_ids;           /* of one sample */
    ARRAY(uint64_t) values;
    ARRAY(struct bytes) labels;
    ARRAY(struct frame) frames;
    ARRAY(struct bytes) lines; /* of one location */
    struct buffer scratch;
    uint64_t total;
    bool lacks_names; /* something refers to what is not there */
    bool is_cut;
    bool is_done;
    bool failed; /* out of memory */
};

/* The catalog's string for one of the profile's; 0 for one that is lost. */
uint32_t pprof_string(struct pprof_reader *pprof, uint64_t number);

/* The frame of a location, with its mapping in the batch. */
struct frame pprof_frame(struct pprof_reader *pprof, tbt_batch *batch, uint64_t id);

/* Adds the run, and its events as columns. */
void pprof_describe_run(struct pprof_reader *pprof);

/* Gives the run the properties that let the writer restate the profile. It needs the columns. */
void pprof_keep_header(struct pprof_reader *pprof);

#endif
