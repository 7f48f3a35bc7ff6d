/* Merging reads its inputs one at a time into the sorter, so any number of them need one
 * descriptor and the memory of one. */
#include "libtrace/stages/order/merge.h"

#include <unistd.h>

#include "libtrace/model/weight.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/order/common_clock.h"
#include "libtrace/stages/order/doubles.h"
#include "libtrace/stages/order/second_reading.h"
#include "libtrace/stages/order/sorter.h"
#include "libtrace/stages/order/timeline_merge.h"

struct merge {
    tbt_reader base; /* its source is the input that is being read */
    input_opener *open;
    ARRAY(uint32_t) paths; /* strings */
    size_t next_path;
    struct second_reading again;
    size_t described; /* runs and events in the catalog, once the first input was open */
    struct sorter sorter;
    struct sorter shifted;
    struct sorter *sorted; /* the one of those that has the items in the end */
    bool has_timeline;
    struct timeline_merge timelines;
    struct map runs;
    struct doubles doubles;
    struct bequest bequest;
    struct weight_scales scales;
    bool has_read;
};

/* The first batch announces all runs, so their own announcements are taken out. */
static void collect_runs(struct merge *merge, tbt_batch *batch)
{
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind == RECORD_RUN)
            batch->failed |= !map_set(&merge->runs, record->run, 0, 1);
        else
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
}

static tbt_status end_input(struct merge *merge)
{
    tbt_session *session = merge->base.session;
    uint64_t origin = merge->timelines.has_timeline
                          ? run_number(session->catalog, (uint32_t)session->catalog->runs.count - 1,
                                       PROPERTY_WALL_OFFSET)
                          : 0;
    return doubles_end_input(&merge->doubles, session, origin);
}

/* One input's context can override another's once they are interleaved. */
static void detach(const struct merge *merge, tbt_batch *batch)
{
    if (merge->paths.count > 1)
        batch->flags |= BATCH_DETACHED;
}

static tbt_status redeem(void *context, size_t ticket, tbt_batch **batch)
{
    struct merge *merge = context;
    TRY(second_reading_redeem(&merge->again, ticket, batch));
    collect_runs(merge, *batch);
    detach(merge, *batch);
    return TBT_OK;
}

static size_t count_described(const struct merge *merge)
{
    const struct catalog *catalog = merge->base.session->catalog;
    return catalog->runs.count + catalog->events.count;
}

static tbt_status read_input(struct merge *merge)
{
    TRY(stage_bind_next_input(&merge->base.source, &merge->bequest));
    doubles_begin_input(&merge->doubles, catalog_intern_text(merge->base.session->catalog,
                                                             merge->base.source->name));
    for (;;) {
        tbt_batch *batch;
        TRY(tbt_reader_next(merge->base.source, &batch));
        if (!batch)
            return end_input(merge);
        doubles_add(&merge->doubles, batch);
        bool is_timeline = batch_is_of_timeline(batch);
        size_t ticket = second_reading_note_batch(
            &merge->again, batch, !is_timeline && sorter_wants_ticket(&merge->sorter, batch));
        collect_runs(merge, batch);
        if (is_timeline) {
            merge->has_timeline = true;
            TRY(timeline_merge_put(&merge->timelines, batch, merge->base.source->name));
            continue;
        }
        detach(merge, batch);
        TRY(sorter_put_by_ticket(&merge->sorter, batch, ticket));
    }
}

/* Leaves no source after the last one. */
static tbt_status open_next_input(struct merge *merge)
{
    tbt_session *session = merge->base.session;
    tbt_reader_free(merge->base.source);
    merge->base.source = NULL;
    while (!merge->base.source && merge->next_path < merge->paths.count) {
        const char *path = catalog_text(session->catalog, merge->paths.items[merge->next_path++]);
        if (!second_reading_note_input(&merge->again, path))
            return session_out_of_memory(session);
        TRY(merge->open(session, path, &merge->base.source));
    }
    return TBT_OK;
}

static tbt_status take_sorted(struct merge *merge, tbt_batch **batch)
{
    TRY(sorter_take(merge->sorted, ABSENT, batch));
    if (*batch && !weight_scales_apply(&merge->scales, *batch))
        return session_fail(merge->base.session, TBT_UNUSABLE,
                            "%s: some weights are too large to have as many decimals as others; "
                            "round those others first",
                            merge->base.name);
    return TBT_OK;
}

static tbt_status merge_next(tbt_reader *reader, tbt_batch **batch)
{
    struct merge *merge = (struct merge *)reader;
    if (merge->has_read)
        return take_sorted(merge, batch);
    merge->has_read = true;
    /* What another reader has described meanwhile would shift the numbers in a second reading. */
    merge->again.is_possible &= count_described(merge) == merge->described;
    for (bool is_last = false; !is_last;) {
        is_last = merge->next_path == merge->paths.count;
        if (reader->source)
            TRY(read_input(merge));
        TRY(timeline_merge_end_input(&merge->timelines, is_last));
        TRY(open_next_input(merge));
    }
    TRY(timeline_merge_finish(&merge->timelines, &merge->sorter));
    if (!merge->has_timeline)
        TRY(common_clock_impose(&merge->sorter, &merge->runs, &merge->shifted, &merge->sorted));
    if (!weight_scales_unify(&merge->scales, reader->session->catalog))
        return session_out_of_memory(reader->session);

    TRY(reader_new_batch(reader, timeline_merge_is_part(&merge->timelines) ? BATCH_DETACHED : 0,
                         batch));
    ARRAY_EACH(run, &merge->runs.entries)
        batch_announce_run(*batch, (uint32_t)run->first);
    return TBT_OK;
}

static void merge_release(tbt_reader *reader)
{
    struct merge *merge = (struct merge *)reader;
    ARRAY_RELEASE(&merge->paths);
    sorter_release(&merge->sorter);
    sorter_release(&merge->shifted);
    second_reading_release(&merge->again);
    timeline_merge_release(&merge->timelines);
    bequest_release(&merge->bequest);
    ARRAY_RELEASE(&merge->scales.of);
    map_release(&merge->runs);
    doubles_release(&merge->doubles);
}

/* The output is made before most inputs are opened, and has to know of them all. */
static tbt_status register_inputs(struct merge *merge, const char *const *paths, size_t count)
{
    tbt_session *session = merge->base.session;
    size_t standard_inputs = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_standard = strcmp(paths[i], "-") == 0;
        if (is_standard && standard_inputs++)
            return session_fail(session, TBT_BAD_REQUEST,
                                "standard input can be read only once; give - once");
        struct stat file;
        if ((is_standard ? fstat(STDIN_FILENO, &file) : stat(paths[i], &file)) == 0)
            TRY(session_add_input(session, &file));
        else if (errno != ENOENT)
            return session_fail_errno(session, paths[i], "open");
        if (!ARRAY_PUSH(&merge->paths, catalog_intern_text(session->catalog, paths[i])))
            return session_out_of_memory(session);
    }
    return session_check(session);
}

static tbt_status start(struct merge *merge, const char *const *paths, size_t count)
{
    sorter_init(&merge->sorter, merge->base.session, SORTER_BUDGET);
    sorter_init(&merge->shifted, merge->base.session, SORTER_BUDGET);
    merge->sorted = &merge->sorter;
    merge->sorter.redeem = redeem;
    merge->sorter.redeemer = merge;
    second_reading_init(&merge->again, merge->base.session, merge->open);
    timeline_merge_init(&merge->timelines, merge->base.session);
    TRY(register_inputs(merge, paths, count));
    TRY(open_next_input(merge));
    if (!merge->base.source)
        return session_fail(merge->base.session, TBT_SYSTEM,
                            "%s: was deleted before it could be read; try again", paths[0]);
    merge->described = count_described(merge);
    merge->base.format = merge->base.source->format;
    merge->base.name = count > 1 ? "the merged inputs" : merge->base.source->name;
    merge->base.traits = STREAM_BOUND | STREAM_ORDERED;
    report_integer(merge->base.session->summary, "inputs", count);
    return TBT_OK;
}

tbt_status merge_open(tbt_session *session, const char *const *paths, size_t count,
                      input_opener *open, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct merge), .next = merge_next, .release = merge_release};
    *reader = NULL;
    if (count == 0)
        return session_fail(session, TBT_BAD_REQUEST, "no input was given");
    struct merge *merge = reader_new(session, &ops, reader);
    if (!merge)
        return session_out_of_memory(session);
    merge->open = open;
    tbt_status status = start(merge, paths, count);
    if (status != TBT_OK) {
        tbt_reader_free(*reader);
        *reader = NULL;
    }
    return status;
}
