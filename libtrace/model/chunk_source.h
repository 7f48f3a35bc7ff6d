/* The source bytes of a Java flight recording, as far as stages need them.
 *
 * An event means nothing without the metadata and constants of its chunk: the chunk's *basis*. That
 * goes ahead of the events, in pieces, as native records without a time. Every event, be it a row
 * or a native record, names its basis. So events can be dropped, sorted and mixed at will, and
 * whoever divides a stream has only to repeat the bases that each part names. */
#ifndef LIBTRACE_MODEL_CHUNK_SOURCE_H
#define LIBTRACE_MODEL_CHUNK_SOURCE_H

#include "libtrace/model/batch.h"

#define JFR_FORMAT "jfr"

/* A .tb stores these values. */
enum chunk_item {
    CHUNK_ITEM_NONE = 0,
    CHUNK_ITEM_EVENT = 1,
    CHUNK_ITEM_REWEIGHED = 2, /* a sample whose weight is not the one in its own fields */
    CHUNK_ITEM_PIECE = 3,
};

struct chunk_source {
    enum chunk_item item;
    uint64_t basis; /* its id */
    struct bytes content;

    /* Only a piece has the rest. */
    uint64_t number;
    uint64_t pieces;
    struct time_range time; /* of the chunk's events */
};

struct span chunk_source_add(tbt_batch *batch, const struct chunk_source *source);

/* The item is CHUNK_ITEM_NONE for what is of another format. */
struct chunk_source chunk_source_of_row(const tbt_batch *batch, const struct sample *row);
struct chunk_source chunk_source_of_record(const tbt_batch *batch, const struct record *record);

bool catalog_has_chunks(const struct catalog *catalog);

#endif
