/* Makes events and their basis from the columns of samples that have no source bytes. */
#ifndef FORMATS_JFR_WRITING_COMPOSER_H
#define FORMATS_JFR_WRITING_COMPOSER_H

#include "formats/jfr/structure/header.h"
#include "formats/jfr/writing/fresh_types.h"
#include "libtrace/base/map.h"
#include "libtrace/model/batch.h"

/* The constants of one type. Keys count from 1. */
struct jfr_fresh_pool {
    struct map keys; /* by what the constant was made of */
    struct buffer entries;
};

/* Holds the constants of one chunk. A zeroed one is empty. */
struct jfr_composer {
    struct jfr_fresh_pool pools[JFR_FRESH_SAMPLE];
    struct strings texts;
    struct map calls;            /* by caller and symbol; an entry's place, from 1, is its number */
    ARRAY(uint32_t) batch_calls; /* by node of the batch; 0 until it is known */
    ARRAY(uint32_t) path;
    struct buffer body;
    struct buffer frames;
    struct buffer name;
    uint64_t count;  /* of events */
    uint64_t origin; /* the first one's time */
    struct time_range time;
    bool failed;
};

/* Also makes it empty. */
void jfr_composer_release(struct jfr_composer *composer);

void jfr_composer_begin_batch(struct jfr_composer *composer);

/* NULL if flight recordings have no samples of this name. */
const struct jfr_sample_kind *jfr_kind_named(const char *name);

/* Appends the row as an event. The kind's field for a weight, if there is one, gets the row's. */
void jfr_compose_event(struct jfr_composer *composer, const tbt_batch *batch,
                       const struct sample *row, const struct jfr_sample_kind *kind,
                       struct buffer *out);

/* Roughly how many bytes the constants take. */
size_t jfr_composer_size(const struct jfr_composer *composer);

/* Appends the basis of the events so far. */
void jfr_compose_basis(struct jfr_composer *composer, struct buffer *out);

#endif
