/* What a trace can give up beside its events: arguments, source files, profile data, and kinds of
 * data such as scheduling. */
#ifndef LIBTRACE_STAGES_THINNING_BULK_H
#define LIBTRACE_STAGES_THINNING_BULK_H

#include "libtrace/base/map.h"
#include "libtrace/model/timeline_names.h"
#include "libtrace/stages/thinning/histogram.h"
#include "libtrace/stages/thinning/json_source.h"

enum {
    /* Shorter arguments take less room than the rest of their event, and always stay. */
    BULKY_ARGUMENTS = 64
};

/* What there is. A zeroed one has seen nothing. */
struct bulk {
    uint64_t bytes[CONTENT_COUNT];
    struct map values;               /* the bytes of each value beside the events, by its key */
    struct histogram arguments;      /* the bytes of the bulky ones, by length */
    uint64_t kind_bytes[KIND_COUNT]; /* of the kinds that are not thinned, such as scheduling */
    bool spans_use_frames;
};

/* What is left out. A zeroed one keeps everything. */
struct omissions {
    bool sources;
    bool profile;
    bool strays;
    double arguments_from; /* the length from which on they go; 0 if none does */
    uint64_t values_from;  /* likewise for the values beside the events */
    uint64_t
        kind_before[KIND_COUNT]; /* the number of the row before which they go; ABSENT for all */
};

/* What has been left out. */
struct omitted {
    bool of[CONTENT_COUNT];
    uint64_t arguments; /* of so many events */
    uint64_t kind_rows[KIND_COUNT];
    bool has_kept_some[KIND_COUNT];
};

void bulk_release(struct bulk *bulk);

/* `number` counts the timeline's rows. */
void bulk_note_row(struct bulk *bulk, const tbt_batch *batch, const struct sample *row,
                   uint64_t number);

/* Failures mark the batch. */
void bulk_note_records(struct bulk *bulk, tbt_batch *batch);

/* A row that goes altogether gets the count 0. */
void bulk_omit_from_row(const struct bulk *bulk, const struct omissions *omissions,
                        tbt_batch *batch, struct sample *row, uint64_t number,
                        struct omitted *omitted);

/* Also drops the watermarks, which no longer hold once spans have moved. */
void bulk_omit_records(const struct bulk *bulk, const struct omissions *omissions, tbt_batch *batch,
                       struct omitted *omitted);

/* Tells the user, and the summary's object `report`. */
void bulk_announce(const struct omitted *omitted, tbt_session *session, tbt_report *report);

#endif
