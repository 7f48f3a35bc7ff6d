/* Joins deferred user frames to their samples. */
#include "formats/perf/reading/deferred.h"

#include "formats/perf/structure/sample.h"
#include "libtrace/session/session.h"

enum {
    MEMORY_BUDGET = 16 * MIB,
    /* A thread that sleeps in the kernel for longer than this many batches is not waited for. */
    MOST_HELD_BATCHES = 256,
    /* How many addresses that have come are kept, at least, for samples that come after them. */
    RECENT_WORDS = MIB,
};

struct waiting_row {
    uint64_t cookie;
    size_t batch; /* in the spool */
    uint32_t row;
    uint32_t tid;
};

bool layout_defers_chains(const struct perf_layout *layout)
{
    ARRAY_EACH(event, &layout->events) {
        if (event->attr.flags & ATTR_DEFER_CHAIN)
            return true;
    }
    return false;
}

static void chains_release(struct deferred_chains *chains)
{
    map_release(&chains->places);
    ARRAY_RELEASE(&chains->words);
}

/* The count, which the addresses follow; NULL if they have not come. */
static const uint64_t *chains_find(const struct deferred_chains *chains, uint32_t tid,
                                   uint64_t cookie)
{
    uint64_t place = map_get(&chains->places, tid, cookie);
    return place ? &chains->words.items[place - 1] : NULL;
}

/* Without `addresses`, it only notes the cookie. False when out of memory. */
static bool chains_add(struct deferred_chains *chains, uint32_t tid, uint64_t cookie,
                       struct cursor *addresses)
{
    struct map_entry *entry = map_entry(&chains->places, tid, cookie);
    if (!entry || !addresses)
        return entry != NULL;
    size_t count = cursor_left(addresses) / WORD;
    if (!ARRAY_RESERVE(&chains->words, count + 1))
        return false;
    entry->value = chains->words.count + 1;
    chains->words.items[chains->words.count++] = count;
    for (struct cursor cursor = *addresses; cursor_left(&cursor);)
        chains->words.items[chains->words.count++] = cursor_u64(&cursor);
    return true;
}

void chain_joiner_release(struct chain_joiner *joiner)
{
    chains_release(&joiner->recent[0]);
    chains_release(&joiner->recent[1]);
    chains_release(&joiner->awaited);
    spool_release(&joiner->held);
    ARRAY_RELEASE(&joiner->waiting);
    ARRAY_RELEASE(&joiner->frames);
}

static bool note_record(struct chain_joiner *joiner, struct bytes whole,
                        const struct perf_layout *layout)
{
    uint64_t cookie;
    struct perf_record record;
    if (!deferred_cookie_of_record(whole, layout->order, &cookie) ||
        record_parse(layout, whole, &record) != VERDICT_VALID || !record.event)
        return true;
    struct cursor body = cursor_over(bytes_after(record.body, WORD), layout->order);
    struct cursor addresses =
        cursor_over(cursor_items(&body, cursor_u64(&body), WORD), layout->order);
    struct cursor trailer =
        cursor_over(bytes_after(whole, RECORD_HEADER_SIZE + record.body.length), layout->order);
    cursor_skip(&trailer, sizeof(uint32_t));
    uint32_t tid = record.event->attr.sample_type & SAMPLE_TID ? cursor_u32(&trailer) : ABSENT_ID;
    return chains_add(&joiner->recent[0], tid, cookie, &addresses) &&
           (!map_find(&joiner->awaited.places, tid, cookie) ||
            chains_add(&joiner->awaited, tid, cookie, &addresses));
}

static void join(struct chain_joiner *joiner, tbt_batch *batch, struct sample *row,
                 const uint64_t *chain)
{
    joiner->frames.count = 0;
    for (uint32_t node = row->stack; node; node = batch_caller_of(batch, node))
        batch->failed |= !ARRAY_PUSH(&joiner->frames, *batch_frame_of(batch, node));
    /* A sample in user mode has the first of those frames already, as its ip. */
    bool has_first = joiner->frames.count && ARRAY_LAST(&joiner->frames)->mode == MODE_USER;
    for (uint64_t i = 1; i <= chain[0]; i++) {
        if (chain[i] >= CONTEXT_FIRST)
            continue;
        if (!has_first)
            batch->failed |= !ARRAY_PUSH(&joiner->frames,
                                         (struct frame){.address = chain[i], .mode = MODE_USER});
        has_first = false;
    }
    row->stack = batch_add_stack(batch, joiner->frames.items, joiner->frames.count);
}

static void join_or_await(struct chain_joiner *joiner, tbt_batch *batch, uint32_t number)
{
    struct sample *row = &batch->samples.items[number];
    uint64_t cookie;
    if (!deferred_cookie_of_row(batch, row, &cookie))
        return;
    const uint64_t *chain = chains_find(&joiner->recent[0], row->tid, cookie);
    chain = chain ? chain : chains_find(&joiner->recent[1], row->tid, cookie);
    if (chain)
        join(joiner, batch, row, chain);
    else
        batch->failed |=
            !chains_add(&joiner->awaited, row->tid, cookie, NULL) ||
            !ARRAY_PUSH(&joiner->waiting,
                        (struct waiting_row){cookie, joiner->held.entries.count, number, row->tid});
}

tbt_status chain_joiner_put(struct chain_joiner *joiner, tbt_batch *batch,
                            const struct perf_layout *layout)
{
    if (!joiner->held.session)
        spool_init(&joiner->held, batch->session, MEMORY_BUDGET);
    if (joiner->held.held == 0)
        joiner->next_held = 0;
    if (joiner->recent[0].words.count >= RECENT_WORDS) {
        chains_release(&joiner->recent[1]);
        joiner->recent[1] = joiner->recent[0];
        joiner->recent[0] = (struct deferred_chains){0};
    }
    ARRAY_EACH(record, &batch->records)
        batch->failed |= !note_record(joiner, batch_bytes(batch, record->source), layout);
    for (uint32_t row = 0; row < batch->samples.count && !batch_failed(batch); row++)
        join_or_await(joiner, batch, row);
    bool has_stalled = batch->flags & BATCH_FLUSH;
    TRY(spool_put(&joiner->held, batch));
    if (has_stalled)
        chain_joiner_give_up(joiner);
    return TBT_OK;
}

void chain_joiner_give_up(struct chain_joiner *joiner)
{
    joiner->must_release = joiner->held.held;
}

/* Keeps only what the rows that still wait are waiting for. False when out of memory. */
static bool forget_answered(struct chain_joiner *joiner)
{
    struct deferred_chains kept = {0};
    bool has_room = true;
    ARRAY_EACH(waiting, &joiner->waiting) {
        const uint64_t *chain = chains_find(&joiner->awaited, waiting->tid, waiting->cookie);
        struct cursor addresses = cursor_over(
            bytes_of(chain ? chain + 1 : NULL, chain ? chain[0] * WORD : 0), HOST_ORDER);
        if (!map_find(&kept.places, waiting->tid, waiting->cookie))
            has_room &= chains_add(&kept, waiting->tid, waiting->cookie, chain ? &addresses : NULL);
    }
    chains_release(&joiner->awaited);
    joiner->awaited = kept;
    return has_room;
}

tbt_status chain_joiner_take(struct chain_joiner *joiner, tbt_batch **batch)
{
    *batch = NULL;
    if (joiner->held.held == 0)
        return TBT_OK;
    const struct waiting_row *waiting = joiner->waiting.items;
    size_t count = ARRAY_COUNT_WHILE(row, &joiner->waiting, row->batch == joiner->next_held);
    bool may_wait = joiner->must_release == 0 && joiner->held.held <= MOST_HELD_BATCHES;
    for (size_t i = 0; i < count && may_wait; i++) {
        if (!chains_find(&joiner->awaited, waiting[i].tid, waiting[i].cookie))
            return TBT_OK;
    }
    joiner->must_release -= joiner->must_release > 0;
    TRY(spool_take(&joiner->held, joiner->next_held++, batch));
    if (count == 0)
        return TBT_OK;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *chain = chains_find(&joiner->awaited, waiting[i].tid, waiting[i].cookie);
        if (chain)
            join(joiner, *batch, &(*batch)->samples.items[waiting[i].row], chain);
    }
    ARRAY_REMOVE(&joiner->waiting, 0, count);
    (*batch)->failed |= !forget_answered(joiner);
    return TBT_OK;
}
