/* Passes each batch through the rejoiner to the spool, and from there through the aligner. */
#include "libtrace/stages/order/timeline_merge.h"

#include "libtrace/model/packet_source.h"

enum {
    HOLDING_BUDGET = 16 * MIB
};

void timeline_merge_init(struct timeline_merge *merge, tbt_session *session)
{
    spool_init(&merge->held, session, HOLDING_BUDGET);
    fragment_joiner_init(&merge->fragments, session);
}

void timeline_merge_release(struct timeline_merge *merge)
{
    spool_release(&merge->held);
    rejoiner_release(&merge->rejoiner);
    fragment_joiner_release(&merge->fragments);
    aligner_release(&merge->aligner);
    map_release(&merge->wholes);
}

static tbt_status hold(void *context, tbt_batch *batch)
{
    struct timeline_merge *merge = context;
    if (!batch_is_empty(batch) || batch_failed(batch))
        return spool_put(&merge->held, batch);
    tbt_batch_free(batch);
    return TBT_OK;
}

/* Sorting would put the `{}` that ends JAX's traces first, where viewers refuse it. */
static void drop_empty_objects(tbt_batch *batch)
{
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        struct trace_piece piece = trace_piece_of(batch, record);
        if (piece.kind != PIECE_STRAY || piece.text.length > strlen("{}"))
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
}

/* A run's id is a hash of its file's start, in which traces of like processes may agree. Two that
 * are both whole are not parts of one. */
static void tell_wholes_apart(struct timeline_merge *merge, const tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    merge->has_timeline = true;
    merge->is_of_part |= (batch->flags & BATCH_DETACHED) != 0;
    for (uint32_t run = merge->first_run; run < catalog->runs.count && !merge->is_of_part; run++) {
        uint64_t *id = &catalog_run(catalog, run)->id;
        while (map_find(&merge->wholes, *id, 0))
            *id = hash_pair(*id, merge->first_run);
    }
}

static bool note_wholes(struct timeline_merge *merge, const struct catalog *catalog)
{
    bool has_room = true;
    for (; merge->first_run < catalog->runs.count; merge->first_run++) {
        if (merge->first_run && merge->has_timeline && !merge->is_of_part)
            has_room &= map_set(&merge->wholes, catalog_run(catalog, merge->first_run)->id, 0, 1);
    }
    merge->has_timeline = merge->is_of_part = false;
    return has_room;
}

tbt_status timeline_merge_put(struct timeline_merge *merge, tbt_batch *batch, const char *name)
{
    batch_drop_originals(batch);
    tell_wholes_apart(merge, batch);
    aligner_learn(&merge->aligner, batch, name);
    drop_empty_objects(batch);
    tbt_status status = fragment_joiner_take(&merge->fragments, batch);
    if (status != TBT_OK) {
        tbt_batch_free(batch);
        return status;
    }
    rejoiner_take(&merge->rejoiner, batch);
    return hold(merge, batch);
}

tbt_status timeline_merge_end_input(struct timeline_merge *merge, bool is_last)
{
    tbt_batch *rejoined = tbt_batch_new(merge->held.session);
    if (!rejoined)
        return session_out_of_memory(merge->held.session);
    rejoined->failed |= !note_wholes(merge, merge->held.session->catalog);
    rejoiner_end_input(&merge->rejoiner, is_last, rejoined);
    TRY(hold(merge, rejoined));
    return is_last ? fragment_joiner_finish(&merge->fragments, hold, merge) : TBT_OK;
}

bool timeline_merge_is_part(const struct timeline_merge *merge)
{
    return merge->rejoiner.unjoined > 0;
}

tbt_status timeline_merge_finish(struct timeline_merge *merge, struct sorter *sorter)
{
    TRY(aligner_settle(&merge->aligner, merge->held.session));
    for (size_t number = 0; merge->held.held; number++) {
        tbt_batch *batch;
        TRY(spool_take(&merge->held, number, &batch));
        aligner_apply(&merge->aligner, batch);
        batch->flags = (batch->flags & ~(unsigned)BATCH_DETACHED) | BATCH_TIMELINE;
        batch->flags |= timeline_merge_is_part(merge) ? BATCH_DETACHED : 0;
        TRY(sorter_put(sorter, batch));
    }
    spool_release(&merge->held);
    merge->held = (struct spool){0};
    return TBT_OK;
}
