/* A segment's parity, from which a lost chunk can be rebuilt. The bytes of its data chunks are cut
 * into rows of one width, and the rows are XORed together. */
#ifndef FORMATS_TB_CONTAINER_PARITY_H
#define FORMATS_TB_CONTAINER_PARITY_H

#include "formats/tb/container/chunk.h"

/* Appends the payload of the parity chunk for `covered`, whose largest chunk has this size. */
void parity_encode(struct bytes covered, size_t largest_chunk, struct buffer *payload);

/* XORing the surviving chunks into the parity again cancels them. What is left, the residue, is the
 * bytes of the missing chunks. */
struct parity {
    /* How many bytes, from the segment's start, the parity was made of. */
    size_t covered;
    struct buffer residue;
};

/* False if the payload is malformed. Release the residue either way. */
bool parity_decode(struct bytes payload, struct parity *parity);
/* Cancels a surviving chunk, which starts at `offset` in its segment. */
void parity_take_out(struct parity *parity, size_t offset, struct bytes chunk);

/* Fills `chunk` with the one that starts at this place in the residue, if it is intact. */
bool parity_rebuild(const struct parity *parity, size_t place, struct chunk_header *header,
                    struct buffer *chunk);

#endif
