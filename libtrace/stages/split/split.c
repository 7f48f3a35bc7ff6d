/* Splitting: deals the items of a stream in time order to the backlogs of their groups. Only one
 * part is written at a time, so there may be any number of groups. */
#include "libtrace/stages/split/split.h"

#include "libtrace/base/ranking.h"
#include "libtrace/model/timeline.h"
#include "libtrace/pipeline/format.h"
#include "libtrace/stages/audit.h"
#include "libtrace/stages/split/groups.h"
#include "libtrace/stages/split/parts.h"

enum {
    SPOOL_BUDGET = 16 * MIB,
    OPEN_BUDGET = 16 * MIB, /* for the open batches of all backlogs */
    OPEN_BATCH_OVERHEAD = KIB,
    LEAST_COMPRESSION = 4, /* of JSON, by any format that is not plain text */
};

struct split {
    tbt_session *session;
    tbt_reader *reader;
    tbt_grouping grouping;
    uint64_t duration;
    struct parts parts;
    struct spool spool;
    size_t open_memory;
    ARRAY(uint32_t) runs; /* as they were announced */
    struct heritage heritage;
    struct basis_store bases;
    struct members everyone; /* of all parts, where the heritage depends on them */
    uint64_t allowance;      /* bytes of leftovers that may now go among the rows */

    /* These are of the current stretch of `duration`. The first series is there before its group is
     * known, for the records that come before any sample. */
    ARRAY(struct series) series;
    struct map groups; /* 1 + the index of each one's series */
    size_t latest;     /* the series of the last sample */
    uint64_t origin;
    uint64_t stretch;
    struct cutter shared; /* the states with a time, which all groups get */

    /* Items of the current batch, by series. */
    struct ranking dealt;
    ARRAY(struct batch_place) places;
    struct copier copier;
};

static tbt_status add_series(struct split *split)
{
    return ARRAY_PUSH(&split->series,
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
        group->value = split->series.count;
        ARRAY_LAST(&split->series)->label = group_label(split->reader, split->grouping, sample);
    }
    split->latest = (size_t)group->value - 1;
    return TBT_OK;
}

static tbt_status seal_all(struct split *split)
{
    ARRAY_EACH(series, &split->series)
        TRY(backlog_seal(&series->backlog));
    split->open_memory = 0;
    return TBT_OK;
}

/* Copies the dealt items from `*rank` on that are of one series, until its open batch is full. */
static tbt_status deliver_some(struct split *split, const tbt_batch *batch, size_t *rank)
{
    const struct rank *dealt = split->dealt.of.items;
    uint64_t index = dealt[*rank].key;
    struct series *series = &split->series.items[index];
    tbt_batch *open;
    TRY(backlog_open(&series->backlog, &open));
    size_t size_before = batch_size(open);
    split->open_memory += batch_is_empty(open) ? size_before + OPEN_BATCH_OVERHEAD : 0;
    copier_begin(&split->copier, batch, open);
    for (; *rank < split->dealt.of.count && dealt[*rank].key == index && !batch_is_full(open);
         ++*rank)
        backlog_copy(&series->backlog, &split->copier, split->places.items[dealt[*rank].item]);

    split->open_memory += batch_size(open) - size_before;
    if (batch_is_full(open)) {
        split->open_memory -= MIN(batch_size(open), split->open_memory);
        TRY(backlog_seal(&series->backlog));
    }
    TRY(parts_write_full(&split->parts, series));
    return split->open_memory > OPEN_BUDGET ? seal_all(split) : TBT_OK;
}

static tbt_status deliver(struct split *split, const tbt_batch *batch)
{
    if (!ranking_sort(&split->dealt))
        return session_out_of_memory(split->session);
    for (size_t rank = 0; rank < split->dealt.of.count;)
        TRY(deliver_some(split, batch, &rank));
    split->dealt.of.count = split->places.count = 0;
    return TBT_OK;
}

static void release_series(struct split *split)
{
    ARRAY_EACH(series, &split->series)
        backlog_release(&series->backlog);
    split->series.count = split->latest = split->open_memory = 0;
    map_clear(&split->groups);
    cutter_release(&split->shared);
}

static tbt_status end_stretch(struct split *split)
{
    ARRAY_EACH(series, &split->series)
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
    TRY(deliver(split, batch));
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

static tbt_status deal_to(struct split *split, size_t series, struct batch_place place)
{
    return ranking_add(&split->dealt, series, split->places.count) &&
                   ARRAY_PUSH(&split->places, place)
               ? TBT_OK
               : session_out_of_memory(split->session);
}

/* Takes over the batch. It goes to one series, after what has been dealt from `dealing`. */
static tbt_status insert(struct split *split, const tbt_batch *dealing, size_t series,
                         tbt_batch *batch)
{
    tbt_status status =
        batch_failed(batch) ? session_out_of_memory(split->session) : deliver(split, dealing);
    for (struct batch_place place = {0}; status == TBT_OK && !batch_place_at_end(batch, place);
         place = batch_place_after(batch, place))
        status = deal_to(split, series, place);
    if (status == TBT_OK)
        status = deliver(split, batch);
    tbt_batch_free(batch);
    return status;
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
        TRY(insert(split, dealing, split->latest, leftover));
    }
}

static tbt_status restate_in(struct split *split, const tbt_batch *dealing, size_t series,
                             struct cutter *states, uint64_t time)
{
    tbt_batch *restated;
    TRY(reader_new_batch(split->reader, 0, &restated));
    cutter_restate(states, time, false, restated);
    return insert(split, dealing, series, restated);
}

/* A state with a time, such as which page is traced, is of concern to the other groups too. */
static tbt_status share_state(struct split *split, const tbt_batch *batch, size_t row)
{
    struct cutter state = {0};
    tbt_status status = cutter_follow(&state, batch, row, row + 1) &&
                                cutter_follow(&split->shared, batch, row, row + 1)
                            ? TBT_OK
                            : session_out_of_memory(split->session);
    for (size_t series = 0; series < split->series.count && status == TBT_OK; series++) {
        if (series != split->latest)
            status = restate_in(split, batch, series, &state, batch->samples.items[row].time);
    }
    cutter_release(&state);
    return status;
}

static tbt_status enter_group(struct split *split, const tbt_batch *batch, struct sample row)
{
    size_t known = split->series.count;
    row.tid = row_owning_thread(&split->heritage.owners, batch, &row);
    TRY(find_series(split, &row));
    return split->series.count > known && split->shared.open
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
    return deal_to(split, split->latest, place);
}

/* Deals what the parts have not inherited and is still left, so that merge can restore it. */
static tbt_status deal_rest(struct split *split)
{
    if (!split->heritage.is_settled)
        TRY(heritage_settle(&split->heritage));
    tbt_batch *states;
    TRY(reader_new_batch(split->reader, 0, &states));
    heritage_unneeded_states(&split->heritage, &split->everyone, states);
    TRY(insert(split, NULL, 0, states));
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
    TRY(deliver(split, batch));
    if (!(batch->flags & BATCH_FLUSH) || !split->parts.directory.is_live)
        return TBT_OK;
    ARRAY_EACH(series, &split->series)
        TRY(parts_catch_up(&split->parts, series));
    /* With groups, nobody knows whose part comes next. */
    return split->grouping ? TBT_OK : parts_draft(&split->parts, &split->series.items[0]);
}

/* A run with neither samples nor records still gives a part, which describes it. */
static tbt_status deal_announcements(struct split *split)
{
    struct backlog *backlog = &split->series.items[0].backlog;
    tbt_batch *batch, *open;
    TRY(backlog_open(backlog, &open));
    TRY(reader_new_batch(split->reader, 0, &batch));
    ARRAY_EACH(run, &split->runs)
        batch_announce_run(batch, *run);
    copier_begin(&split->copier, batch, open);
    open->failed |= batch_failed(batch);
    for (size_t i = 0; i < batch->records.count; i++)
        backlog_copy(backlog, &split->copier, (struct batch_place){.record = i});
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
    if (parts->directory.count == 0 && split->series.items[0].backlog.count == 0)
        TRY(deal_announcements(split));
    TRY(end_stretch(split));
    return parts_publish(parts);
}

static void release(struct split *split)
{
    release_series(split);
    ARRAY_RELEASE(&split->series);
    ARRAY_RELEASE(&split->runs);
    ARRAY_RELEASE(&split->places);
    map_release(&split->groups);
    heritage_release(&split->heritage);
    basis_store_release(&split->bases);
    members_release(&split->everyone);
    ranking_release(&split->dealt);
    copier_release(&split->copier);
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
        ARRAY_EACH(series, &split.series)
            parts_rescue(&split.parts, series);
    }
    release(&split);
    return status;
}
