/* The metadata of a chunk that is made from columns: the types of samples, and those of their
 * constants. The latter have the JDK's fields, in its order. */
#ifndef FORMATS_JFR_WRITING_FRESH_TYPES_H
#define FORMATS_JFR_WRITING_FRESH_TYPES_H

#include "formats/jfr/structure/encoding.h"
#include "formats/jfr/structure/kinds.h"

enum jfr_fresh_id {
    JFR_FRESH_BOOLEAN = JFR_CHECKPOINT + 1,
    JFR_FRESH_INT,
    JFR_FRESH_LONG,
    JFR_FRESH_STRING,
    JFR_FRESH_CONTENT_TYPE,
    JFR_FRESH_TIMESTAMP,
    JFR_FRESH_TIMESPAN,
    JFR_FRESH_DATA_AMOUNT,
    JFR_FRESH_FRAME,
    JFR_FRESH_SYMBOL, /* from here on they have pools */
    JFR_FRESH_LOADER,
    JFR_FRESH_PACKAGE,
    JFR_FRESH_CLASS,
    JFR_FRESH_METHOD,
    JFR_FRESH_FRAME_TYPE,
    JFR_FRESH_STACK,
    JFR_FRESH_THREAD,
    JFR_FRESH_STATE,
    JFR_FRESH_SAMPLE, /* plus the index of its kind */
};

/* The fields of a sample are its time, a duration, its thread, its stack, its state or class, and a
 * weight that is no duration. Only some kinds have the second and the last. */
bool jfr_kind_lasts(const struct jfr_sample_kind *kind);

/* Appends the record. */
void jfr_put_fresh_metadata(struct buffer *out);

#endif
