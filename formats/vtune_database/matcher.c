/* Matches user-mode samples by thread, address and time. */
#include "formats/vtune_database/matcher.h"

/* How far the clocks may differ: a fixed part, and a part of the time since they last agreed. */
enum {
    SLACK_NS = 500000,
    DRIFT_DIVISOR = 10000,
    MOST_NEIGHBOURS = 4096, /* samples of all threads within that */
};

static bool note_hit(struct dicer_matcher *matcher, const struct dicer_hit *hit, uint32_t tid)
{
    uint64_t time = hit->time / DICER_TICKS_PER_NS;
    struct map_entry *first = map_entry(&matcher->first_times, tid, 0);
    struct map_entry *number = map_entry(&matcher->spot_numbers, tid, hit->site.address);
    if (!first || !number)
        return false;
    first->value = first->value ? MIN(first->value, time) : time;
    if (!number->value) {
        if (!ARRAY_PUSH(&matcher->spots, (struct dicer_spot){hit->site.call, hit->thread, 0, time}))
            return false;
        number->value = matcher->spots.count;
    }
    struct dicer_spot *spot = &matcher->spots.items[number->value - 1];
    spot->count++;
    spot->first_time = MIN(spot->first_time, time);
    if (spot->call != hit->site.call || spot->thread != hit->thread)
        spot->call = NO_ROW;
    return true;
}

bool matcher_load(struct dicer_matcher *matcher, struct dicer_tables *tables)
{
    struct table_walk walk = table_walk_over(&tables->store, true);
    struct dicer_hit hit;
    while (table_walk_next(&walk, tables, &hit)) {
        if (hit.site.address && !note_hit(matcher, &hit, tables_thread(tables, hit.thread).tid))
            return false;
    }
    matcher->is_partial = walk.has_lost;
    return true;
}

void matcher_release(struct dicer_matcher *matcher)
{
    ARRAY_RELEASE(&matcher->spots);
    map_release(&matcher->spot_numbers);
    map_release(&matcher->first_times);
}

static bool wants_stack(const tbt_batch *batch, const struct sample *sample)
{
    const struct catalog *catalog = batch->session->catalog;
    return sample->stack && !batch_caller_of(batch, sample->stack) &&
           batch_frame_of(batch, sample->stack)->form == FRAME_ADDRESS &&
           bytes_equal(catalog_bytes(catalog, catalog_event(catalog, sample->event)->name),
                       bytes_of_text("cpu-time"));
}

static const struct dicer_spot *spot_of(const struct dicer_matcher *matcher, const tbt_batch *batch,
                                        const struct sample *sample)
{
    uint64_t address = batch_frame_of(batch, sample->stack)->address;
    uint64_t number = map_get(&matcher->spot_numbers, sample->tid, address);
    return number ? &matcher->spots.items[number - 1] : NULL;
}

static void set_clocks(struct dicer_matcher *matcher, uint64_t raw_time, uint64_t own_time)
{
    matcher->is_set = raw_time != ABSENT;
    matcher->raw_time = raw_time;
    matcher->own_time = own_time;
}

static void look_for_anchor(struct dicer_matcher *matcher, const tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records)
        matcher->has_gap |= record->kind == RECORD_LOSS && record->loss.samples != 0;
    ARRAY_EACH(sample, &batch->samples) {
        if (matcher->is_set)
            return;
        struct map_entry *first = map_find(&matcher->first_times, sample->tid, 0);
        if (!first || !wants_stack(batch, sample))
            continue;
        const struct dicer_spot *spot = spot_of(matcher, batch, sample);
        if (spot && (spot->count == 1 || (!matcher->has_gap && first->value == spot->first_time)))
            set_clocks(matcher, sample->time, spot->first_time);
        first->value = ABSENT;
    }
}

/* True if exactly one sample of the thread, at that address, is near enough. */
static bool find_by_time(struct dicer_matcher *matcher, struct dicer_tables *tables,
                         const struct sample *sample, uint64_t address, struct dicer_hit *found)
{
    if (!matcher->is_set || sample->time == ABSENT)
        return false;
    uint64_t distance = MAX(sample->time, matcher->raw_time) - MIN(sample->time, matcher->raw_time);
    uint64_t slack = SLACK_NS + distance / DRIFT_DIVISOR;
    uint64_t expected = matcher->own_time + (sample->time - matcher->raw_time);
    uint64_t from = (expected - MIN(expected, slack)) * DICER_TICKS_PER_NS;
    uint64_t failures = tables->store.failures;
    unsigned matches = 0;
    sqlite3_stmt *row = store_ask(&tables->store, ASK_USER_NEAR, (int64_t)from);
    for (unsigned seen = 0; row && column_number(row, 1) / DICER_TICKS_PER_NS <= expected + slack;
         row = store_next(&tables->store, ASK_USER_NEAR)) {
        struct dicer_hit hit;
        if (++seen > MOST_NEIGHBOURS || !hit_of_row(tables, row, &hit))
            return false;
        if (hit.site.address == address && tables_thread(tables, hit.thread).tid == sample->tid) {
            *found = hit;
            matches++;
        }
    }
    if (matches != 1 || tables->store.failures != failures)
        return false;
    set_clocks(matcher, sample->time, found->time / DICER_TICKS_PER_NS);
    return true;
}

static bool add_stack(struct dicer_matcher *matcher, struct dicer_tables *tables, tbt_batch *batch,
                      struct sample *sample)
{
    const struct dicer_spot *spot = spot_of(matcher, batch, sample);
    if (!spot)
        return false;
    struct dicer_hit hit = {.thread = spot->thread, .site.call = spot->call};
    uint64_t address = batch_frame_of(batch, sample->stack)->address;
    if ((spot->call == NO_ROW || matcher->is_partial) &&
        !find_by_time(matcher, tables, sample, address, &hit))
        return false;
    struct dicer_thread thread = tables_thread(tables, hit.thread);
    uint32_t run = catalog_event(batch->session->catalog, sample->event)->run;
    uint32_t callers = tables_callers(tables, batch, run, &thread, hit.site.call);
    sample->stack = batch_add_node(batch, callers, batch->nodes.items[sample->stack].frame);
    return true;
}

uint64_t matcher_add_stacks(struct dicer_matcher *matcher, struct dicer_tables *tables,
                            tbt_batch *batch)
{
    uint64_t unmatched = 0;
    if (matcher->spots.count == 0)
        return 0;
    look_for_anchor(matcher, batch);
    tables_begin_batch(tables);
    ARRAY_EACH(sample, &batch->samples) {
        if (wants_stack(batch, sample) && !add_stack(matcher, tables, batch, sample))
            unmatched += sample->count;
    }
    return unmatched;
}
