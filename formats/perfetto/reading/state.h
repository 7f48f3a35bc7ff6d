/* The reader's state, which its parts share. */
#ifndef FORMATS_PERFETTO_READING_STATE_H
#define FORMATS_PERFETTO_READING_STATE_H

#include "formats/perfetto/reading/open_spans.h"
#include "formats/perfetto/reading/sequence.h"
#include "formats/perfetto/reading/tracks.h"
#include "formats/perfetto/structure/packet.h"
#include "libtrace/io/input.h"
#include "libtrace/model/timeline_names.h"
#include "libtrace/pipeline/reader.h"

struct perfetto_reader {
    tbt_reader base;
    struct input *input;
    tbt_batch *batch;
    struct timeline_names names;
    bool only_counts; /* so the rows need no names, labels or source bytes */
    bool keeps_originals;
    bool has_ended;

    /* The content of the compressed packet that is being read. */
    struct buffer inner;
    size_t inner_taken;
    uint64_t inner_offset; /* of that packet */
    bool inner_is_cut;

    /* The packet that is being read. */
    struct packet packet;
    struct sequence *sequence;
    struct buffer held; /* a copy of it, once the input has read on */
    bool packet_is_row; /* a row has all of it */

    struct map sequence_numbers; /* by machine and id: the index in `sequences`, plus 1 */
    ARRAY(struct sequence *) sequences;
    struct clocks clocks;
    struct tracks tracks;
    struct open_spans open_spans;
    struct map threads; /* by machine and tid: the index in `kernel_threads`, plus 1 */
    ARRAY(struct kernel_thread) kernel_threads;
    struct map stated;        /* by what a state is of: a hash of what was said of it last */
    struct map sample_events; /* by name */
    uint32_t category_key;    /* string */
    uint64_t latest;          /* time so far; 0 if there has been none */

    bool has_damage;
    uint64_t unplaced; /* packets whose time was lost with the damage */
    uint64_t dropped;  /* packets that lean on what the recorder lost */
    uint64_t scoutings;
    uint64_t scouted_bytes;

    /* Scratch space for one row. */
    struct gathered gathered;
    struct buffer lineage;
    struct buffer absolutes;
    struct buffer scratch;
    struct buffer text;
};

/* What ftrace events, which have only a tid, need to know of their thread. */
struct kernel_thread {
    uint32_t pid;
    uint32_t name; /* string */
    uint32_t open; /* about how many spans */
};

static inline struct catalog *catalog_of(const struct perfetto_reader *reader)
{
    return reader->base.session->catalog;
}

#endif
