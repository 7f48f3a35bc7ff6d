/* Finds the intact chunks of an input, wherever they stand. */
#ifndef FORMATS_TB_CONTAINER_SCANNER_H
#define FORMATS_TB_CONTAINER_SCANNER_H

#include "formats/tb/container/chunk.h"
#include "libtrace/io/input.h"

/* Bytes of the input that are no chunk. */
struct debris {
    uint64_t length;
    uint64_t longest_zeros;
    uint64_t zeros;     /* at its end */
    uint64_t zeros_end; /* of the longest, counted from its start */
    uint64_t stump; /* the length of a last chunk whose header is good, and whose end is missing */
    bool has_marker;
};

struct chunk {
    struct chunk_header header;
    struct buffer bytes;       /* with the header */
    const struct input *input; /* NULL if parity gave it */
    uint64_t input_offset;
    struct debris before;
};

/* Set `input` and `end`, and zero the rest. */
struct scanner {
    struct input *input;
    uint64_t end;         /* no chunk that starts here or later is read */
    struct debris debris; /* since the last chunk */
    uint64_t progress;    /* where the last chunk belongs in its file */
    bool is_wary;         /* a payload has failed its checksum */
    bool has_ended;
};

enum scan {
    SCAN_CHUNK,
    SCAN_STALL,
    SCAN_END, /* also after a failure of the session */
};

/* The caller releases the chunk's bytes. */
enum scan scanner_next(struct scanner *scanner, struct chunk *chunk);

#endif
