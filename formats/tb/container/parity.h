/* A segment's parity: the XOR of its data chunks' bytes, folded at some width. */
#ifndef FORMATS_TB_CONTAINER_PARITY_H
#define FORMATS_TB_CONTAINER_PARITY_H

#include "formats/tb/container/chunk.h"

/* Appends the payload of the parity chunk for `covered`, whose largest chunk has this size. */
void parity_encode(struct bytes covered, size_t largest_chunk, struct buffer *payload);

/* What is left of a segment's parity once the chunks that survive have been taken out of it. */
struct parity {
    size_t covered;
    struct buffer residue;
};

/* False if the payload is malformed. Release the residue either way. */
bool parity_decode(struct bytes payload, struct parity *parity);
void parity_take_out(struct parity *parity, size_t offset, struct bytes chunk);

/* Fills `chunk` with the one that starts at this place in the residue, if it is intact. */
bool parity_rebuild(const struct parity *parity, size_t place, struct chunk_header *header,
                    struct buffer *chunk);

#endif
