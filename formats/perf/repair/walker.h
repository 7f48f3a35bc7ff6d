/* Walks the records of a data section, and finds them again after damage. */
#ifndef FORMATS_PERF_REPAIR_WALKER_H
#define FORMATS_PERF_REPAIR_WALKER_H

#include "formats/perf/structure/record.h"
#include "libtrace/io/input.h"

enum walk {
    WALK_RECORD,
    WALK_HOLE,
    WALK_STALL,
    WALK_END,
    WALK_NEXT_RECORDING, /* another file's magic stands here */
};

struct hole {
    uint64_t offset;
    uint64_t length;
    enum loss_kind kind; /* corrupt, zeroed, stray or truncated */
    struct bytes cut;    /* the beginning of a truncated record */
    bool lacks_returns;  /* it is a record in which CR LF seems to have become LF */
};

/* Set the first four fields, and zero the rest. */
struct walker {
    struct input *input;
    const struct perf_layout *layout;
    uint64_t end; /* ABSENT: that of the input */
    bool is_lost; /* the input is not known to stand at a record */
    bool stalled;
    uint64_t offset;        /* of the record just given */
    struct bytes following; /* what has been read beyond it */
};

/* What it gives lasts until the next call. */
enum walk walker_next(struct walker *walker, struct perf_record *record, struct hole *hole);

/* Whether the bytes start with a perf.data's magic, and in which order. */
bool starts_with_magic(struct bytes bytes, enum byte_order *order);

/* What comes before the header of a further recording, or all the bytes. */
struct bytes before_next_recording(struct bytes bytes);

#endif
