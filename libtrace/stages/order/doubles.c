/* Compares a digest of each input, and a bounded choice of its samples. */
#include "libtrace/stages/order/doubles.h"

enum {
    MOST_WITNESSES = 32 * KIB
};

void doubles_release(struct doubles *doubles)
{
    map_release(&doubles->digests);
    map_release(&doubles->witnesses);
    map_release(&doubles->origins);
}

void doubles_begin_input(struct doubles *doubles, uint32_t name)
{
    doubles->input = (struct doubled_input){.name = name, .shared = NO_TIME_RANGE};
}

/* The choice goes by the hash, so every input has the same samples chosen. */
static bool is_chosen(const struct doubles *doubles, uint64_t hash)
{
    return hash <= UINT64_MAX >> doubles->zeros;
}

static bool witness(struct doubles *doubles, uint64_t hash, uint64_t time)
{
    struct map_entry *known = map_entry(&doubles->witnesses, hash, 0);
    if (!known)
        return false;
    if (known->value && known->value != doubles->input.name) {
        doubles->input.other = (uint32_t)known->value;
        time_range_include(&doubles->input.shared, time);
    }
    known->value = doubles->input.name;
    if (doubles->witnesses.entries.count < MOST_WITNESSES)
        return true;
    doubles->zeros++;
    ARRAY_EACH(entry, &doubles->witnesses.entries)
        entry->value = is_chosen(doubles, entry->first) ? entry->value : 0;
    map_compact(&doubles->witnesses);
    return true;
}

void doubles_add(struct doubles *doubles, tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    ARRAY_EACH(sample, &batch->samples) {
        /* Parts of a timeline have these in common. */
        if (sample->shape == SHAPE_STATE || sample->marks & MARK_CUT_START)
            continue;
        const struct event *event = catalog_event(catalog, sample->event);
        const struct frame *leaf = batch_frame_of(batch, sample->stack);
        bool is_sample = sample->shape == SHAPE_SAMPLE;
        uint64_t what =
            hash_pair(is_sample ? catalog_run(catalog, event->run)->id : sample->pid, event->name);
        uint64_t where = leaf->form == FRAME_NAME ? leaf->symbol : leaf->address;
        uint64_t hash = hash_pair(hash_pair(what, sample->time + sample->tid), where);
        /* A sum does not depend on the order. Thinning changes weights, so only this has them. */
        doubles->input.digest += hash_pair(hash, sample->weight);
        /* Two traces may well have a span at the same place, so the recording has to agree too. */
        hash = is_sample ? hash : hash_pair(hash, catalog_run(catalog, event->run)->id);
        bool is_single = is_sample || sample->shape == SHAPE_SPAN || sample->shape == SHAPE_BEGIN;
        if (is_single && sample->time != ABSENT && is_chosen(doubles, hash))
            batch->failed |= !witness(doubles, hash, sample->time);
    }
}

tbt_status doubles_end_input(struct doubles *doubles, tbt_session *session, uint64_t origin)
{
    const struct doubled_input *input = &doubles->input;
    if (!input->digest)
        return TBT_OK;
    struct map_entry *first = map_entry(&doubles->digests, input->digest, origin);
    if (!first || !map_set(&doubles->origins, input->name, 0, origin))
        return session_out_of_memory(session);
    const char *name = catalog_text(session->catalog, input->name);
    if (first->value == input->name)
        session_warn(session, "%s is given twice, so its samples count twice", name);
    else if (first->value)
        session_warn(session, "%s has the same samples as %s, so they count twice", name,
                     catalog_text(session->catalog, (uint32_t)first->value));
    /* With a coarse clock, two parts may have equal samples at the one moment where they meet. */
    else if (input->shared.first != input->shared.last &&
             map_get(&doubles->origins, input->other, 0) == origin)
        session_warn(
            session,
            "%s shares samples with %s, as a thinned or cut copy does, so they count twice", name,
            catalog_text(session->catalog, input->other));
    first->value = first->value ? first->value : input->name;
    return TBT_OK;
}
