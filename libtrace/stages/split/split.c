/* Splitting: deals the items of a stream in time order to the backlogs of their groups. Only one
 * part is written at a time, so there may be any number of groups. */
#include "libtrace/stages/split/split.h"

#include "libtrace/model/timeline.h"
#include "libtrace/pipeline/format.h"
#include "libtrace/stages/audit.h"
#include "libtrace/stages/split/dealer.h"
#include "libtrace/stages/split/groups.h"
#include "libtrace/stages/split/parts.h"

enum {
    SPOOL_BUDGET = 16 * MIB,
    LEAST_COMPRESSION = 4, /* of JSON, by any format that is not plain text */
};

struct split {
    tbt_session *session;
    tbt_reader *reader;
    tbt_grouping grouping;
    uint64_t duration;
    struct parts parts;
    struct spool spool;
    ARRAY(uint32_t) runs; /* as they were announced */
    struct heritage heritage;
    struct basis_store bases;
    struct members everyone; /* of all parts, where the heritage depends on them */
    uint64_t allowance;      /* bytes of leftovers that may now go among the rows */

    /* These are of the current stretch of `duration`. The first series is there before its group is
     * known, for the records that come before any sample. */
    struct dealer dealer;
    struct map groups; /* 1 + the index of each one's series */
    size_t latest;     /* the series of the last sample */
    uint64_t origin;
    uint64_t stretch;
    struct cutter shared; /* the states with a time, which all groups get */
};

static tbt_status add_series(struct split *split)
{
    return ARRAY_PUSH(&split->dealer.series,
                      (struct series){
                          .backlog = backlog_new(&split->spool, &split->heritage, &split->bases)})
               ? TBT_OK
               : session_out_of_memory(split->session);
}

/* Sets `latest`. */
static tbt_status find_series(struct split *split, const struct sample *sample)
{
    struct map_entry *group =
        group_entry(&split->groups, split->session->catalog, split->grouping, sample);
    if (!group)
        return session_out_of_memory(split->session);
    if (!group->value) {
        if (split->groups.entries.count > 1)
            TRY(add_series(split));
        group->value = split->dealer.series.count;
        ARRAY_LAST(&split->dealer.series)->label =
            group_label(split->reader, split->grouping, sample);
    }
    split->latest = (size_t)group->value - 1;
    return TBT_OK;
}

static void release_series(struct split *split)
{
    dealer_drop_series(&split->dealer);
    split->latest = 0;
    map_clear(&split->groups);
    cutter_release(&split->shared);
}

static tbt_status end_stretch(struct split *split)
{
    ARRAY_EACH(series, &split->dealer.series)
        TRY(parts_write_all(&split->parts, series));
    release_series(split);
    return add_series(split);
}

static tbt_status enter_stretch(struct split *split, const tbt_batch *batch, uint64_t time)
{
    if (time == ABSENT)
        return session_fail(split->session, TBT_BAD_REQUEST,
                            "%s: has samples without times; split it with --size or --by",
                            split->reader->name);
    if (split->origin == ABSENT)
        split->origin = time;
    /* The difference wraps for a late sample before the origin, which gives it its own stretch. */
    uint64_t stretch = (time - split->origin) / split->duration;
    if (stretch == split->stretch)
        return TBT_OK;
    split->stretch = stretch;
    TRY(dealer_deliver(&split->dealer, batch));
    return end_stretch(split);
}

static tbt_status note_run(struct split *split, uint32_t run)
{
    const struct catalog *catalog = split->session->catalog;
    ARRAY_EACH(id, &catalog_run(catalog, run)->events) {
        const struct event *event = catalog_event(catalog, *id);
        if (event->flags & EVENT_TIMELINE)
            TRY(heritage_take_run(&split->heritage, run));
        if (event->flags & EVENT_AUXILIARY)
            session_warn(
                split->session,
                "%s: the hardware trace of %s is not divided, and may not decode in a part",
                split->reader->name, catalog_text(catalog, event->name));
    }
    return ARRAY_PUSH(&split->runs, run) ? TBT_OK : session_out_of_memory(split->session);
}

/* Writers restate the context that a group needs, and most of the stream's is other groups'. */
static bool goes_into_part(const struct split *split, const struct record *record)
{
    return record->kind != RECORD_RUN && record->kind != RECORD_WATERMARK &&
           !(split->grouping && record_is_context(record));
}

/* These go into whichever part is being filled: a total or a state for the whole run, which has no
 * time, and the end of a span that was cut where the part ends. */
static bool is_of_any_stretch(const struct split *split, const struct sample *sample)
{
    if (sample->time != ABSENT)
        return row_is_supplied_end(sample);
    return sample->shape == SHAPE_STATE ||
           catalog_event(split->session->catalog, sample->event)->flags & EVENT_LATE_TOTALS;
}

/* The fragments of bulky keys go among the rows, and not before or after them all, so that no part
 * is left without events. */
static tbt_status spend_allowance(struct split *split, const tbt_batch *dealing)
{
    for (;;) {
        tbt_batch *leftover;
        TRY(heritage_next_leftover(&split->heritage, &split->allowance, &leftover));
        if (!leftover)
            return TBT_OK;
        TRY(dealer_insert(&split->dealer, dealing, split->latest, leftover));
    }
}

static tbt_status restate_in(struct split *split, const tbt_batch *dealing, size_t series,
                             struct cutter *states, uint64_t time)
{
    tbt_batch *restated;
    TRY(reader_new_batch(split->reader, 0, &restated));
    cutter_restate(states, time, false, restated);
    return dealer_insert(&split->dealer, dealing, series, restated);
}

/* A state with a time, such as which page is traced, is of concern to the other groups too. */
static tbt_status share_state(struct split *split, const tbt_batch *batch, size_t row)
{
    struct cutter state = {0};
    tbt_status status = cutter_follow(&state, batch, row, row + 1) &&
                                cutter_follow(&split->shared, batch, row, row + 1)
                            ? TBT_OK
                            : session_out_of_memory(split->session);
    for (size_t series = 0; series < split->dealer.series.count && status == TBT_OK; series++) {
        if (series != split->latest)
            status = restate_in(split, batch, series, &state, batch->samples.items[row].time);
    }
    cutter_release(&state);
    return status;
}

static tbt_status enter_group(struct split *split, const tbt_batch *batch, struct sample row)
{
    size_t known = split->dealer.series.count;
    row.tid = row_owning_thread(&split->heritage.owners, batch, &row);
    TRY(find_series(split, &row));
    return split->dealer.series.count > known && split->shared.open
               ? restate_in(split, batch, split->latest, &split->shared, row.time)
               : TBT_OK;
}

/* Finds the stretch and series of a row, or of the stand-in for a timed piece. A state makes no
 * group of its own for lack of a pid or tid. */
static tbt_status place_row(struct split *split, const tbt_batch *batch, const struct sample *row)
{
    if (!split->heritage.is_settled && row->time != ABSENT)
        TRY(heritage_settle(&split->heritage));
    if (split->duration && !is_of_any_stretch(split, row))
        TRY(enter_stretch(split, batch, row->time));
    if (split->grouping &&
        !(row->shape == SHAPE_STATE && group_id(split->grouping, row) == ABSENT_ID))
        TRY(enter_group(split, batch, *row));
    if (!(batch->flags & BATCH_TIMELINE))
        return TBT_OK;
    if (heritage_is_selective(&split->heritage) && !members_note_row(&split->everyone, batch, row))
        return session_out_of_memory(split->session);
    split->allowance += restated_size(batch, row);
    return spend_allowance(split, batch);
}

/* A record goes where the sample before it went, unless it is a timed piece. */
static tbt_status deal(struct split *split, const tbt_batch *batch, struct batch_place place)
{
    if (!split->heritage.is_settled && heritage_wants(batch, place))
        return heritage_take(&split->heritage, batch, place);
    if (batch_place_at_record(batch, place)) {
        const struct record *record = &batch->records.items[place.record];
        if (chunk_source_of_record(batch, record).item == CHUNK_ITEM_PIECE)
            return basis_store_put(&split->bases, batch, record);
        if (!goes_into_part(split, record))
            return record->kind == RECORD_RUN ? note_run(split, record->run) : TBT_OK;
        if (record_is_timed_piece(batch, record)) {
            struct sample row = timed_piece_row(&split->heritage.owners, batch, record);
            TRY(place_row(split, batch, &row));
        }
    } else {
        const struct sample *row = &batch->samples.items[place.sample];
        TRY(place_row(split, batch, row));
        if (split->grouping && row->shape == SHAPE_STATE && row->time != ABSENT)
            TRY(share_state(split, batch, place.sample));
    }
    return dealer_deal(&split->dealer, split->latest, place);
}

/* Deals what the parts have not inherited and is still left, so that merge can restore it. */
static tbt_status deal_rest(struct split *split)
{
    if (!split->heritage.is_settled)
        TRY(heritage_settle(&split->heritage));
    tbt_batch *states;
    TRY(reader_new_batch(split->reader, 0, &states));
    heritage_unneeded_states(&split->heritage, &split->everyone, states);
    TRY(dealer_insert(&split->dealer, NULL, 0, states));
    split->allowance = UINT64_MAX;
    return spend_allowance(split, NULL);
}

static tbt_status take_batch(void *context, tbt_batch *batch)
{
    struct split *split = context;
    if (!thread_owners_learn(&split->heritage.owners, batch))
        return session_out_of_memory(split->session);
    for (struct batch_place place = {0}; !batch_place_at_end(batch, place);
         place = batch_place_after(batch, place))
        TRY(deal(split, batch, place));
    TRY(dealer_deliver(&split->dealer, batch));
    if (!(batch->flags & BATCH_FLUSH) || !split->parts.directory.is_live)
        return TBT_OK;
    ARRAY_EACH(series, &split->dealer.series)
        TRY(parts_catch_up(&split->parts, series));
    /* With groups, nobody knows whose part comes next. */
    return split->grouping ? TBT_OK : parts_draft(&split->parts, &split->dealer.series.items[0]);
}

/* A run with neither samples nor records still gives a part, which describes it. */
static tbt_status deal_announcements(struct split *split)
{
    struct backlog *backlog = &split->dealer.series.items[0].backlog;
    tbt_batch *batch, *open;
    TRY(backlog_open(backlog, &open));
    TRY(reader_new_batch(split->reader, 0, &batch));
    ARRAY_EACH(run, &split->runs)
        batch_announce_run(batch, *run);
    copier_begin(&split->dealer.copier, batch, open);
    open->failed |= batch_failed(batch);
    for (size_t i = 0; i < batch->records.count; i++)
        backlog_copy(backlog, &split->dealer.copier, (struct batch_place){.record = i});
    tbt_batch_free(batch);
    return TBT_OK;
}

static tbt_status fill_directory(struct split *split, const char *path, draft_salvager *salvage)
{
    struct parts *parts = &split->parts;
    TRY(part_directory_open(&parts->directory, split->session, path,
                            tbt_format_extension(parts->format), salvage));
    TRY(add_series(split));
    TRY(reader_drain(split->reader, take_batch, split));
    TRY(audit_require_survivors(split->reader));
    TRY(deal_rest(split));
    if (parts->directory.count == 0 && split->dealer.series.items[0].backlog.count == 0)
        TRY(deal_announcements(split));
    TRY(end_stretch(split));
    return parts_publish(parts);
}

static void release(struct split *split)
{
    release_series(split);
    dealer_release(&split->dealer);
    ARRAY_RELEASE(&split->runs);
    map_release(&split->groups);
    heritage_release(&split->heritage);
    basis_store_release(&split->bases);
    members_release(&split->everyone);
    spool_release(&split->spool);
    parts_release(&split->parts);
}

uint64_t split_room(const tbt_format *format, uint64_t size)
{
    bool is_plain = !(format->flags & FORMAT_BINARY) && !format->plain;
    return is_plain ? size : MIN(size, UINT64_MAX / LEAST_COMPRESSION) * LEAST_COMPRESSION;
}

tbt_status split_stream(tbt_reader *reader, const tbt_format *format, const char *directory,
                        tbt_grouping grouping, uint64_t size, uint64_t duration_ns,
                        draft_salvager *salvage)
{
    tbt_session *session = reader->session;
    struct split split = {
        .session = session,
        .reader = reader,
        .grouping = grouping,
        .duration = duration_ns,
        .parts = {.session = session, .format = format, .limit = size},
        .dealer = {.parts = &split.parts},
        .origin = ABSENT,
    };
    spool_init(&split.spool, session, SPOOL_BUDGET);
    basis_store_init(&split.bases, session);
    heritage_init(&split.heritage, session, reader->name, split_room(format, size),
                  grouping == TBT_BY_PROCESS  ? REACH_PROCESS
                  : grouping == TBT_BY_THREAD ? REACH_THREAD
                                              : REACH_ALL);
    tbt_status status = fill_directory(&split, directory, salvage);
    /* After a failure of the system, the backlogs themselves may be incomplete. */
    if (status != TBT_OK && status != TBT_SYSTEM && split.parts.directory.is_live) {
        ARRAY_EACH(series, &split.dealer.series)
            parts_rescue(&split.parts, series);
    }
    release(&split);
    return status;
}
