/* Each piece waits in a batch of its own. */
#include "libtrace/io/basis_store.h"

enum {
    SPOOL_BUDGET = 16 * MIB
};

void basis_store_init(struct basis_store *store, tbt_session *session)
{
    *store = (struct basis_store){0};
    spool_init(&store->spool, session, SPOOL_BUDGET);
}

void basis_store_release(struct basis_store *store)
{
    spool_release(&store->spool);
    map_release(&store->places);
}

tbt_status basis_store_put(struct basis_store *store, const tbt_batch *batch,
                           const struct record *record)
{
    struct chunk_source piece = chunk_source_of_record(batch, record);
    if (map_get(&store->places, piece.basis, piece.number))
        return TBT_OK;
    tbt_batch *alone = tbt_batch_new(store->spool.session);
    if (!alone)
        return session_out_of_memory(store->spool.session);
    batch_add_record(alone, *record, batch_bytes(batch, record->source));
    alone->failed |=
        !map_set(&store->places, piece.basis, piece.number, store->spool.entries.count + 1);
    return spool_put(&store->spool, alone);
}

tbt_status basis_store_copy(struct basis_store *store, uint64_t id, uint64_t number,
                            tbt_batch **piece)
{
    *piece = NULL;
    uint64_t place = map_get(&store->places, id, number);
    return place ? spool_copy(&store->spool, (size_t)place - 1, piece) : TBT_OK;
}

tbt_status basis_store_join(struct basis_store *store, uint64_t id, struct buffer *out)
{
    out->length = 0;
    for (uint64_t number = 0, pieces = 1; number < pieces; number++) {
        tbt_batch *batch;
        TRY(basis_store_copy(store, id, number, &batch));
        if (!batch) {
            out->length = 0;
            break;
        }
        struct chunk_source piece = chunk_source_of_record(batch, &batch->records.items[0]);
        pieces = piece.pieces;
        buffer_put(out, piece.content);
        tbt_batch_free(batch);
    }
    return out->failed ? session_out_of_memory(store->spool.session) : TBT_OK;
}
