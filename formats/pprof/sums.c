/* Adds up rows into the samples of a profile: one for each stack, thread name and set of labels. */
#include "formats/pprof/writer.h"

/* 0 for the usual row, whose stack is in the tree and which has no labels. */
static uint32_t key_of(struct pprof_writer *pprof, const tbt_batch *batch,
                       const struct written_run *run, const struct sample *row)
{
    size_t label_count = row_detail(batch, row)->labels.length;
    if (!run->is_original && label_count == 0)
        return 0;
    struct buffer *key = &pprof->message;
    if (run->is_original)
        pprof_locate_stack(pprof, batch, run, row->stack, &pprof->part);
    buffer_put_blob(key, buffer_bytes(&pprof->part));
    for (size_t i = 0; i < label_count; i++) {
        const struct label *label = row_label(batch, row, i);
        buffer_put_varint(key, label->key);
        buffer_put_varint(key, label->text);
        buffer_put_varint(key, (uint64_t)label->number);
        buffer_put_varint(key, label->unit);
    }
    uint32_t number = strings_intern(&pprof->keys, buffer_bytes(key));
    pprof->failed |= key->failed || pprof->part.failed || pprof->keys.failed;
    key->length = pprof->part.length = 0;
    return number;
}

/* A profile may list a stack twice, and then so does its copy. The rows of one of its samples come
 * in the order of their events. */
static bool starts_another_sample(const struct pprof_writer *pprof, const struct written_run *run,
                                  const struct written_sample *sample, const struct sample *row)
{
    return run->is_original && row->event <= sample->last_event &&
           catalog_event(pprof->catalog, sample->last_event)->run == run->run;
}

/* NULL when out of memory. */
static struct written_sample *find_sample(struct pprof_writer *pprof, const tbt_batch *batch,
                                          const struct written_run *run, const struct sample *row)
{
    struct written_sample sample = {.key = key_of(pprof, batch, run, row)};
    if (!run->is_original) {
        sample.node = aggregator_place(&pprof->tree, row, false);
        sample.thread_name = row->thread_name;
    }
    struct map_entry *entry = map_entry(&pprof->sample_numbers, sample.node,
                                        (uint64_t)sample.thread_name << 32 | sample.key);
    if (!entry)
        return NULL;
    if (!entry->value ||
        starts_another_sample(pprof, run, &pprof->samples.items[entry->value - 1], row)) {
        if (!ARRAY_PUSH(&pprof->samples, sample))
            return NULL;
        entry->value = pprof->samples.count;
    }
    return &pprof->samples.items[entry->value - 1];
}

static bool add_share(struct pprof_writer *pprof, struct written_sample *sample,
                      const struct share *share)
{
    if (!sample->has_amount || sample->first_event == share->event) {
        sample->has_amount = true;
        sample->first_event = share->event;
        amount_add(&sample->amount, share->amount);
        return true;
    }
    struct map_entry *entry =
        map_entry(&pprof->amount_numbers, (uint64_t)(sample - pprof->samples.items), share->event);
    struct further_amount fresh = {.event = share->event, .before = sample->last_further};
    if (entry && !entry->value && ARRAY_PUSH(&pprof->amounts, fresh))
        entry->value = sample->last_further = (uint32_t)pprof->amounts.count;
    if (!entry || !entry->value)
        return false;
    amount_add(&pprof->amounts.items[entry->value - 1].amount, share->amount);
    return true;
}

bool pprof_spread_amounts(struct pprof_writer *pprof, const struct written_sample *sample)
{
    pprof->spread.count = 0;
    if (!ARRAY_EXTEND_TO(&pprof->spread, pprof->events.of.count))
        return false;
    pprof->spread.items[sample->first_event] = sample->amount;
    for (uint32_t number = sample->last_further; number;) {
        const struct further_amount *further = &pprof->amounts.items[number - 1];
        pprof->spread.items[further->event] = further->amount;
        number = further->before;
    }
    return true;
}

static bool add_row(struct pprof_writer *pprof, const tbt_batch *batch, const struct sample *row)
{
    struct written_run *run = pprof_meet_run(pprof, catalog_event(pprof->catalog, row->event)->run);
    struct written_sample *sample = run ? find_sample(pprof, batch, run, row) : NULL;
    if (!sample)
        return false;
    sample->last_event = row->event;
    run->has_rows = true;
    time_range_include(&run->time, row->time);
    for (uint32_t i = 0; i <= row->counters.length; i++) {
        struct share share;
        if (!event_sums_add(&pprof->events, batch, row, i, &share))
            return false;
        /* The original stated a count that no row can have: 0, or a negative one. */
        if (i == 0 && run->is_original && row->source.length) {
            struct cursor stated = cursor_over(batch_bytes(batch, row->source), ORDER_LITTLE);
            share.amount.samples = cursor_varint(&stated);
        }
        if (!add_share(pprof, sample, &share))
            return false;
    }
    return true;
}

tbt_status pprof_add_batch(tbt_writer *base, const tbt_batch *batch)
{
    struct pprof_writer *pprof = (struct pprof_writer *)base;
    pprof->frames.count = 0;
    bool has_room = aggregator_start_batch(&pprof->tree, batch) &&
                    ARRAY_EXTEND_TO(&pprof->frames, batch->frames.count);
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN)
            has_room = has_room && pprof_meet_run(pprof, record->run);
    }
    for (size_t i = 0; has_room && i < batch->samples.count; i++)
        has_room = add_row(pprof, batch, &batch->samples.items[i]);
    return has_room && !pprof->failed && !pprof->tree.sites.failed
               ? TBT_OK
               : session_out_of_memory(base->session);
}
