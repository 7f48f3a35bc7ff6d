/* Collects the states and keys, and shares out a part's room among them. */
#include "libtrace/stages/split/heritage.h"

#include <inttypes.h>

#include "libtrace/base/ranking.h"
#include "libtrace/model/timeline.h"
#include "libtrace/stages/timeline/cutter.h"

enum {
    SPOOL_BUDGET = 4 * MIB,
    /* The states may take one part in so many of the room, and the keys as much again. */
    SHARE = 4,
    MOST_REPEATED = 16 * MIB,
    KEY_OVERHEAD = 8,
    /* Keys up to this size are always repeated: the origin of the times is one of them. */
    SMALL_KEY = 64,
    /* A fragment is one part in so many of the room, within these bounds. */
    FRAGMENT_SHARE = 32,
    SMALLEST_FRAGMENT = 64,
    LARGEST_FRAGMENT = 64 * KIB,
};

void heritage_init(struct heritage *heritage, tbt_session *session, const char *name, uint64_t room,
                   enum state_reach reach)
{
    *heritage = (struct heritage){.session = session, .name = name, .room = room, .reach = reach};
    spool_init(&heritage->spool, session, SPOOL_BUDGET);
    uint64_t share = room ? room / FRAGMENT_SHARE : LARGEST_FRAGMENT;
    heritage->fragmenter.size = (size_t)MAX(MIN(share, LARGEST_FRAGMENT), SMALLEST_FRAGMENT);
    heritage->fragmenter.set = room;
}

void heritage_release(struct heritage *heritage)
{
    tbt_batch_free(heritage->states);
    tbt_batch_free(heritage->pieces);
    tbt_batch_free(heritage->leftover);
    frame_table_release(&heritage->frames);
    thread_owners_release(&heritage->owners);
    copier_release(&heritage->copier);
    map_release(&heritage->runs);
    map_release(&heritage->key_sizes);
    spool_release(&heritage->spool);
    ARRAY_RELEASE(&heritage->leftovers);
}

bool heritage_wants(const tbt_batch *batch, struct batch_place place)
{
    if (!batch_place_at_record(batch, place))
        return row_is_lasting_state(&batch->samples.items[place.sample]);
    const struct record *record = &batch->records.items[place.record];
    enum piece_kind kind = trace_piece_of(batch, record).kind;
    return record->time == ABSENT && kind != PIECE_NONE && kind != PIECE_STRAY;
}

/* Makes `*to` if it is NULL. */
static tbt_status copy_item(struct heritage *heritage, const tbt_batch *from,
                            struct batch_place place, tbt_batch **to)
{
    if (!*to)
        *to = tbt_batch_new(heritage->session);
    if (!*to)
        return session_out_of_memory(heritage->session);
    copier_begin(&heritage->copier, from, *to);
    copier_copy_next(&heritage->copier, &place);
    return batch_failed(*to) ? session_out_of_memory(heritage->session) : TBT_OK;
}

/* NULL when out of memory. */
static struct map_entry *find_key(struct heritage *heritage, const struct record *record,
                                  struct trace_piece piece)
{
    return map_entry(&heritage->key_sizes, record->run,
                     catalog_intern(heritage->session->catalog, piece.key));
}

tbt_status heritage_take(struct heritage *heritage, const tbt_batch *batch,
                         struct batch_place place)
{
    tbt_session *session = heritage->session;
    if (!batch_place_at_record(batch, place)) {
        uint32_t run =
            catalog_event(session->catalog, batch->samples.items[place.sample].event)->run;
        return map_entry(&heritage->runs, run, 0)
                   ? copy_item(heritage, batch, place, &heritage->states)
                   : session_out_of_memory(session);
    }
    const struct record *record = &batch->records.items[place.record];
    struct trace_piece piece = trace_piece_of(batch, record);
    struct map_entry *key = find_key(heritage, record, piece);
    if (!key || !map_entry(&heritage->runs, record->run, 0))
        return session_out_of_memory(session);
    key->value += piece.text.length + (key->value ? 1 : piece.key.length + KEY_OVERHEAD);
    tbt_batch *alone = NULL;
    tbt_status status = copy_item(heritage, batch, place, &alone);
    if (status != TBT_OK) {
        tbt_batch_free(alone);
        return status;
    }
    heritage->spooled++;
    return spool_put(&heritage->spool, alone);
}

tbt_status heritage_take_run(struct heritage *heritage, uint32_t run)
{
    return map_entry(&heritage->runs, run, 0) ? TBT_OK : session_out_of_memory(heritage->session);
}

/* Sets the size of those that are repeated to 0. The smallest have the first claim. */
static tbt_status choose_keys(struct heritage *heritage)
{
    uint64_t room = heritage->room ? MIN(heritage->room / SHARE, MOST_REPEATED) : MOST_REPEATED;
    struct map_entry *keys = heritage->key_sizes.entries.items;
    struct ranking ranking = {0};
    bool has_room = true;
    for (size_t i = 0; i < heritage->key_sizes.entries.count; i++)
        has_room &= ranking_add(&ranking, keys[i].value, i);
    has_room = has_room && ranking_sort(&ranking);
    ARRAY_EACH(rank, &ranking.of) {
        if (rank->key <= MAX(room, SMALL_KEY)) {
            room -= MIN(rank->key, room);
            keys[rank->item].value = 0;
        }
    }
    ranking_release(&ranking);
    return has_room ? TBT_OK : session_out_of_memory(heritage->session);
}

static tbt_status sort_out_piece(struct heritage *heritage, const tbt_batch *alone, size_t spooled)
{
    tbt_session *session = heritage->session;
    const struct record *record = &alone->records.items[0];
    struct trace_piece piece = trace_piece_of(alone, record);
    const struct map_entry *key = find_key(heritage, record, piece);
    if (!key)
        return session_out_of_memory(session);
    if (!key->value)
        return copy_item(heritage, alone, (struct batch_place){0}, &heritage->pieces);
    const char *name = catalog_text(session->catalog, (uint32_t)key->second);
    TRY(frame_table_add(&heritage->frames, alone, record));
    if (strcmp(name, STACK_FRAMES_KEY) == 0)
        session_note(session, "%s: each part has only the stack frames that it uses",
                     heritage->name);
    else
        session_note(session,
                     "%s: \"%s\" (%" PRIu64 " bytes) is too large to repeat in every part; viewers "
                     "will not show it until the parts are merged",
                     heritage->name, name, key->value);
    heritage->fragmenter.set =
        hash_bytes(heritage->fragmenter.set, batch_bytes(alone, record->source));
    return ARRAY_PUSH(&heritage->leftovers, spooled) ? TBT_OK : session_out_of_memory(session);
}

tbt_status heritage_settle(struct heritage *heritage)
{
    heritage->is_settled = true;
    uint64_t size = 0;
    for (size_t i = 0; heritage->states && i < heritage->states->samples.count; i++)
        size += restated_size(heritage->states, &heritage->states->samples.items[i]);
    if (heritage->room && size > heritage->room / SHARE && heritage->reach != REACH_THREAD) {
        heritage->reach = REACH_THREAD;
        session_note(heritage->session,
                     "%s: each part has only the names of its own threads and processes",
                     heritage->name);
    }
    TRY(choose_keys(heritage));
    for (size_t i = 0; i < heritage->spooled; i++) {
        tbt_batch *alone;
        TRY(spool_copy(&heritage->spool, i, &alone));
        tbt_status status = sort_out_piece(heritage, alone, i);
        tbt_batch_free(alone);
        TRY(status);
    }
    return TBT_OK;
}

bool heritage_is_selective(const struct heritage *heritage)
{
    return (heritage->states && heritage->reach != REACH_ALL) || heritage->frames.frames.count;
}

static void copy_states(const struct heritage *heritage, const struct members *members, bool needed,
                        tbt_batch *out)
{
    if (!heritage->states)
        return;
    struct copier copier = {0};
    copier_begin(&copier, heritage->states, out);
    ARRAY_EACH(state, &heritage->states->samples) {
        if (members_need_state(members, heritage->reach, heritage->states, state) == needed)
            copier_copy_sample(&copier, state);
    }
    copier_release(&copier);
}

void heritage_restate(const struct heritage *heritage, struct members *members, tbt_batch *out)
{
    ARRAY_EACH(run, &heritage->runs.entries) {
        batch_announce_run(out, (uint32_t)run->first);
        out->flags |= BATCH_TIMELINE;
    }
    for (size_t i = 0; heritage->pieces && i < heritage->pieces->records.count; i++) {
        const struct record *record = &heritage->pieces->records.items[i];
        batch_add_record(out, *record, batch_bytes(heritage->pieces, record->source));
    }
    frame_table_restate(&heritage->frames, members, out);
    copy_states(heritage, members, true, out);
}

tbt_status heritage_next_leftover(struct heritage *heritage, uint64_t *allowance, tbt_batch **batch)
{
    *batch = NULL;
    struct fragmenter *fragmenter = &heritage->fragmenter;
    if (heritage->leftovers_given == heritage->leftovers.count || fragmenter->size > *allowance)
        return TBT_OK;
    *allowance -= fragmenter->size;
    if (!heritage->leftover)
        TRY(spool_take(&heritage->spool, heritage->leftovers.items[heritage->leftovers_given],
                       &heritage->leftover));
    *batch = tbt_batch_new(heritage->session);
    if (!*batch)
        return session_out_of_memory(heritage->session);
    const struct record *record = &heritage->leftover->records.items[0];
    struct trace_piece piece = trace_piece_of(heritage->leftover, record);
    fragmenter_add(fragmenter, record->run, &piece,
                   heritage->leftovers_given + 1 == heritage->leftovers.count, *batch);
    if (!fragmenter->offset) {
        tbt_batch_free(heritage->leftover);
        heritage->leftover = NULL;
        heritage->leftovers_given++;
    }
    return TBT_OK;
}

void heritage_unneeded_states(const struct heritage *heritage, const struct members *everyone,
                              tbt_batch *out)
{
    copy_states(heritage, everyone, false, out);
}
