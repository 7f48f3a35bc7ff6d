/* One chunk while it is read. It is held whole, since its constants may come after its events. */
#ifndef FORMATS_JFR_READING_CHUNK_H
#define FORMATS_JFR_READING_CHUNK_H

#include "formats/jfr/structure/header.h"
#include "formats/jfr/structure/pools.h"
#include "libtrace/io/input.h"

enum jfr_header_source {
    JFR_HEADER_OWN,
    JFR_HEADER_COPY,
    JFR_HEADER_LOST,
};

struct jfr_gap {
    size_t offset;
    size_t length;
    enum loss_kind kind;
    bool is_in_table; /* so no sample was there */
    const char *cause;
    struct span unread;                 /* what jfr_rescue_constants could not use */
    const struct jfr_type *broken_pool; /* in which that starts, if it all is in one checkpoint */
};

struct jfr_chunk {
    struct bytes bytes; /* in the input's window */
    struct jfr_header header;
    enum jfr_header_source header_source;
    struct jfr_schema schema;

    /* What a scan finds. */
    struct jfr_pools pools;
    ARRAY(struct span) events; /* stretches of them */
    ARRAY(struct span) tables; /* metadata and checkpoints */
    ARRAY(struct jfr_gap) gaps;
    ARRAY(struct span) firsts; /* by the index of a type: its first event, or nothing */
    uint64_t event_count;
    int64_t first_ticks; /* of the events, like the next */
    int64_t last_ticks;
    size_t last_checkpoint;
    bool has_broken_chain; /* of checkpoints */
    bool failed;           /* for lack of memory */
};

/* Finds the bytes and the header of the chunk that the input is at, without taking them. */
TBT_MUST_CHECK tbt_status jfr_find_chunk(struct jfr_chunk *chunk, struct input *input);

/* The offset of the next header or copy of one, or else the length of the bytes. */
size_t jfr_find_header(struct bytes bytes, size_t from, struct jfr_header *header);

/* Makes `schema` that of the first sound metadata with types from `*offset` on, and sets that to
 * its start. False if there is none. */
bool jfr_find_metadata(struct jfr_schema *schema, struct bytes bytes, size_t *offset);

/* Sorts the chunk's bytes into events, tables and gaps, by its schema. */
void jfr_scan(struct jfr_chunk *chunk);

/* Adds the constants that can be trusted in a gap, which may start or end with part of a
 * checkpoint. `effort` is how many bytes may still be looked at. */
void jfr_rescue_constants(struct jfr_chunk *chunk, struct jfr_gap *gap, int64_t *effort);

/* For a chunk with gaps, once its constants can be found. */
void jfr_drop_garbled_stacks(struct jfr_chunk *chunk);

/* Adds what can be believed of the rest of all gaps, once the other constants can be found. */
void jfr_rescue_strays(struct jfr_chunk *chunk, int64_t *effort);

/* Drops the last constants, as far as they end after this offset. */
void jfr_drop_constants_after(struct jfr_chunk *chunk, size_t offset);

/* Where the first run of zeros starts that is too long for a record, or else the length. */
size_t jfr_find_hole(struct bytes bytes, size_t from);

#endif
