/* The places that list samples one by one: two sets of tables, and the record files. */
#ifndef FORMATS_VTUNE_DATABASE_HITS_H
#define FORMATS_VTUNE_DATABASE_HITS_H

#include "formats/vtune_database/tables.h"
#include "libtrace/io/directory.h"

/* One sample. Its time, and the weight of a user-mode sample, are in the database's units. */
struct dicer_hit {
    uint64_t time;
    uint64_t weight;
    int64_t thread;
    struct dicer_site site;
};

struct table_walk {
    enum dicer_query query;
    int64_t band; /* the last one that was reached */
    uint64_t rows;
    bool is_started;
    bool is_ended;
    bool has_lost;
};

struct table_walk table_walk_over(const struct dicer_store *store, bool is_user_mode);

/* False at the end. It goes on behind damage, and passes over the readings of counters. */
bool table_walk_next(struct table_walk *walk, struct dicer_tables *tables, struct dicer_hit *hit);

/* Decodes a row of one of the queries for samples. False if its site is lost. */
bool hit_of_row(struct dicer_tables *tables, sqlite3_stmt *row, struct dicer_hit *hit);

struct record_walk {
    const char *directory;
    struct listing listing;
    size_t next_file;
    struct input *input;
    uint64_t stated;    /* how many records there should be; ABSENT if unknown */
    uint64_t accounted; /* those read, and those in losses */
    uint64_t last_time;
    const char *cut_file; /* the last that was shorter than a full one, and its size */
    uint64_t cut_size;
    bool is_ended;
};

/* Finds the record files beside the database, if any. The walk starts zeroed. */
TBT_MUST_CHECK tbt_status record_walk_open(struct record_walk *walk, const struct input *database,
                                           tbt_batch *losses);
void record_walk_release(struct record_walk *walk);

/* False if this step brought no sample. Call it until `is_ended`. */
bool record_walk_step(struct record_walk *walk, struct dicer_tables *tables, tbt_batch *losses,
                      struct dicer_hit *hit);

#endif
