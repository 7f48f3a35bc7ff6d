/* Keeps the bases of a flight recording's chunks (model/chunk_source.h) in a spool, by their ids.
 */
#ifndef LIBTRACE_IO_BASIS_STORE_H
#define LIBTRACE_IO_BASIS_STORE_H

#include "libtrace/io/spool.h"
#include "libtrace/model/chunk_source.h"

struct basis_store {
    struct spool spool;
    struct map places; /* by id and number of the piece: 1 + its place in the spool */
};

void basis_store_init(struct basis_store *store, tbt_session *session);
void basis_store_release(struct basis_store *store);

/* The record must be a piece. One that the store has already is ignored. */
TBT_MUST_CHECK tbt_status basis_store_put(struct basis_store *store, const tbt_batch *batch,
                                          const struct record *record);

/* Gives a new batch whose only record is that piece, or NULL if there is none. */
TBT_MUST_CHECK tbt_status basis_store_copy(struct basis_store *store, uint64_t id, uint64_t number,
                                           tbt_batch **piece);

/* Appends the contents of all pieces. Leaves `out` empty if any is missing. */
TBT_MUST_CHECK tbt_status basis_store_join(struct basis_store *store, uint64_t id,
                                           struct buffer *out);

#endif
