/* The totals of a stream. */
#include "libtrace/model/tally.h"

#include "libtrace/session/session.h"

void tally_init(struct tally *tally)
{
    *tally = (struct tally){.time = NO_TIME_RANGE};
}

void tally_release(struct tally *tally)
{
    ARRAY_RELEASE(&tally->runs);
    ARRAY_RELEASE(&tally->events);
    ARRAY_RELEASE(&tally->processes);
    ARRAY_RELEASE(&tally->depths);
    map_release(&tally->process_numbers);
}

/* Buckets are aligned powers of two, so widening them loses nothing. */
static void timeline_cover(struct timeline *timeline, struct time_range range)
{
    struct timeline wider = {.shift = timeline->shift};
    while ((range.last >> wider.shift) - (range.first >> wider.shift) >= TIMELINE_BUCKETS)
        wider.shift++;
    wider.first = range.first >> wider.shift;
    if (wider.shift == timeline->shift && wider.first == timeline->first)
        return;
    for (size_t i = 0; i < TIMELINE_BUCKETS; i++) {
        uint64_t bucket = (timeline->first + i) >> (wider.shift - timeline->shift);
        if (timeline->samples[i])
            wider.samples[bucket - wider.first] += timeline->samples[i];
    }
    *timeline = wider;
}

static bool add_run(struct tally *tally, uint32_t run)
{
    ARRAY_EACH(known, &tally->runs) {
        if (*known == run)
            return true;
    }
    return ARRAY_PUSH(&tally->runs, run);
}

static void add_loss(struct tally *tally, const struct loss *loss)
{
    if (loss->samples == ABSENT)
        tally->unknown_losses++;
    else if (loss->origin == LOSS_RECORDER)
        tally->recorder_lost += loss->samples;
    else
        tally->damage_lost += loss->samples;
}

/* Parts of one run share their processes. */
static struct process_tally *find_process(struct tally *tally, const struct catalog *catalog,
                                          const struct sample *sample)
{
    uint32_t run = catalog_event(catalog, sample->event)->run;
    struct map_entry *entry = map_entry(&tally->process_numbers, catalog_run(catalog, run)->id,
                                        (uint64_t)sample->process_life << 32 | sample->pid);
    if (!entry)
        return NULL;
    if (!entry->value) {
        if (!ARRAY_PUSH(&tally->processes, (struct process_tally){.run = run,
                                                                  .pid = sample->pid,
                                                                  .life = sample->process_life}))
            return NULL;
        entry->value = ++tally->process_count;
    }
    return &tally->processes.items[entry->value - 1];
}

static bool add_processes(struct tally *tally, const tbt_batch *batch)
{
    struct process_tally *process = NULL;
    uint32_t event = 0;
    ARRAY_EACH(sample, &batch->samples) {
        if (sample->pid == ABSENT_ID)
            continue;
        if (!process || process->pid != sample->pid || process->life != sample->process_life ||
            event != sample->event)
            process = find_process(tally, batch->session->catalog, sample);
        if (!process)
            return false;
        event = sample->event;
        process->samples += sample->count;
        if (sample->process_name)
            process->name = sample->process_name;
    }
    return true;
}

static void add_samples(struct tally *tally, const tbt_batch *batch)
{
    uint32_t *depths = tally->depths.items;
    for (uint32_t node = 1; node < batch->nodes.count; node++)
        depths[node] = depths[batch_caller_of(batch, node)] + 1;

    struct timeline *timeline = &tally->timeline;
    ARRAY_EACH(sample, &batch->samples) {
        tally->samples += sample->count;
        tally->events.items[sample->event].samples += sample->count;
        tally->events.items[sample->event].weight += sample->weight;
        for (uint32_t i = 0; i < sample->counters.length; i++) {
            const struct counter *counter = &batch->counters.items[sample->counters.offset + i];
            tally->events.items[counter->event].weight += counter->weight;
            if (counter->weight && sample->time == ABSENT)
                tally->events.items[counter->event].shared += sample->count;
        }
        if (sample->time != ABSENT)
            timeline->samples[(sample->time >> timeline->shift) - timeline->first] += sample->count;
        tally->content.frames += depths[sample->stack];
        tally->content.snapshot_bytes += row_snapshot(batch, sample).length;
        tally->content.source_bytes += sample->source.length;
    }
}

bool tally_add(struct tally *tally, const tbt_batch *batch)
{
    if (!ARRAY_EXTEND_TO(&tally->events, batch->session->catalog->events.count) ||
        !ARRAY_EXTEND_TO(&tally->depths, batch->nodes.count))
        return false;
    ARRAY_EACH(record, &batch->records) {
        tally->content.record_bytes += record->source.length;
        if (record->kind == RECORD_LOSS)
            add_loss(tally, &record->loss);
        else if (record->kind == RECORD_RUN && !add_run(tally, record->run))
            return false;
    }
    struct time_range range = tally->batch_time = batch_time_range(batch);
    if (range.first != ABSENT) {
        time_range_include(&tally->time, range.first);
        time_range_include(&tally->time, range.last);
        timeline_cover(&tally->timeline, tally->time);
    }
    add_samples(tally, batch);
    return add_processes(tally, batch);
}

static int compare_processes(const void *left, const void *right)
{
    const struct process_tally *one = left;
    const struct process_tally *other = right;
    if (one->samples != other->samples)
        return COMPARE(other->samples, one->samples);
    if (one->run != other->run)
        return COMPARE(one->run, other->run);
    return one->pid != other->pid ? COMPARE(one->pid, other->pid) : COMPARE(one->life, other->life);
}

void tally_rank_processes(struct tally *tally)
{
    ARRAY_SORT(&tally->processes, compare_processes);
}
