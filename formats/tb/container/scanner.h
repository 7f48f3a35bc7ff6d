/* Finds the intact chunks of an input, wherever they stand. */
#ifndef FORMATS_TB_CONTAINER_SCANNER_H
#define FORMATS_TB_CONTAINER_SCANNER_H

#include "formats/tb/container/chunk.h"
#include "libtrace/io/input.h"

/* Bytes of the input that are no chunk. */
struct debris {
    uint64_t length;
    /* The lengths of the longest run of zero bytes and of the run at the end, and where the longest
     * ends, counted from the start of the debris. */
    uint64_t longest_zeros;
    uint64_t zeros;
    uint64_t zeros_end;
    uint64_t stump; /* the length of a last chunk whose header is good, and whose end is missing */
    bool has_marker;
};

struct chunk {
    struct chunk_header header;
    struct buffer bytes;       /* with the header */
    const struct input *input; /* NULL if parity gave it */
    uint64_t input_offset;
    /* What lay between the previous intact chunk and this one. */
    struct debris before;
};

/* Set `input` and `end`, and zero the rest. */
struct scanner {
    struct input *input;
    uint64_t end;         /* no chunk that starts here or later is read */
    struct debris debris; /* since the last chunk */
    uint64_t progress;    /* where the last chunk belongs in its file */
    /* Set once a payload has failed its checksum. From then on, a payload that holds a marker is
     * rejected without computing its checksum. */
    bool is_wary;
    bool has_ended;
};

enum scan {
    SCAN_CHUNK,
    SCAN_STALL, /* a live input has nothing more for now */
    SCAN_END,   /* also after a failure of the session */
};

/* The caller releases the chunk's bytes. */
enum scan scanner_next(struct scanner *scanner, struct chunk *chunk);

#endif
