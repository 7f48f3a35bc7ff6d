/* What the parts of the reader of flight recordings share. */
#ifndef FORMATS_JFR_READING_STATE_H
#define FORMATS_JFR_READING_STATE_H

#include "formats/jfr/reading/rows.h"
#include "libtrace/io/directory.h"
#include "libtrace/pipeline/reader.h"

struct jfr_reader {
    tbt_reader base;
    struct input *input;    /* NULL between the files of a repository */
    struct listing listing; /* of a repository */
    size_t next_file;
    bool owns_input;

    struct jfr_chunk chunk;
    struct jfr_rows rows;
    size_t metadata_offset; /* in the chunk; 0 if its metadata is borrowed */
    struct jfr_header last_header;
    struct buffer last_metadata;
    bool has_clock; /* `last_header` has a real one */
    bool has_read_chunk;
    bool had_events;      /* the last chunk did, and was a whole one of the JVM's */
    uint64_t searched_to; /* in the input: there is no metadata to borrow before this */
    size_t files_searched;

    /* What has yet to be given of the chunk. */
    struct buffer basis;
    size_t next_piece;
    size_t next_stretch;
    size_t stretch_taken;
};

/* Finds the next chunk, mends what can be mended, scans it, and adds its losses to the batch. A
 * chunk that cannot be read is left with no schema. */
TBT_MUST_CHECK tbt_status jfr_load_chunk(struct jfr_reader *reader, tbt_batch *batch);

#endif
