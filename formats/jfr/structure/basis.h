/* What a chunk's basis (model/chunk_source.h) holds: these facts, and then its *tables*, the
 * metadata and checkpoint records, each after a varint of its offset in the chunk. */
#ifndef FORMATS_JFR_STRUCTURE_BASIS_H
#define FORMATS_JFR_STRUCTURE_BASIS_H

#include "formats/jfr/structure/header.h"

/* A .tb stores these values. */
enum jfr_basis_flag {
    /* The tables and all events make up the chunk, and the id is the hash of its bytes. */
    JFR_BASIS_EXACT = 1 << 0,
    JFR_BASIS_DAMAGED = 1 << 1, /* so constants may be missing */
};

struct jfr_basis {
    struct jfr_header header; /* its `metadata` is the offset of one of the tables */
    uint64_t flags;
    uint64_t previous; /* the id of the chunk before it in its input; 0 if there is none */
    uint64_t events;
    struct bytes tables;
};

/* The tables are to be appended afterwards. */
void jfr_basis_put(struct buffer *out, const struct jfr_basis *basis);
bool jfr_basis_parse(struct bytes bytes, struct jfr_basis *basis);

/* False at the end of the tables. */
bool jfr_basis_next_table(struct cursor *tables, uint64_t *offset, struct bytes *record);

#endif
