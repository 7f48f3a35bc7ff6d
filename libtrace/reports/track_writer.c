/* Sorting samples into tracks, by way of a temporary file. */
#include "libtrace/reports/track_writer.h"

#include <inttypes.h>
#include <unistd.h>

#include "libtrace/base/escape.h"
#include "libtrace/base/ranking.h"
#include "libtrace/io/file.h"
#include "libtrace/io/temporary.h"
#include "libtrace/model/row_labels.h"

tbt_status track_writer_start(tbt_writer *base)
{
    struct track_writer *writer = (struct track_writer *)base;
    writer->descriptor = -1;
    writer->time = NO_TIME_RANGE;
    return aggregator_init(&writer->tree, base->session->catalog, CALL_FUNCTION)
               ? TBT_OK
               : session_out_of_memory(base->session);
}

void track_writer_release(tbt_writer *base)
{
    struct track_writer *writer = (struct track_writer *)base;
    ARRAY_EACH(track, &writer->tracks) {
        ARRAY_RELEASE(&track->stored);
        ARRAY_RELEASE(&track->held);
    }
    ARRAY_RELEASE(&writer->tracks);
    ARRAY_RELEASE(&writer->loaded);
    aggregator_release(&writer->tree);
    event_sums_release(&writer->events);
    map_release(&writer->recordings);
    map_release(&writer->track_numbers);
    map_release(&writer->label_sets);
    buffer_release(&writer->label_text);
    if (writer->descriptor >= 0)
        close(writer->descriptor);
}

/* The labels that give the sample a track of its own, as a string; 0 if none do. */
static uint32_t find_label_set(struct track_writer *writer, const tbt_batch *batch,
                               const struct sample *sample)
{
    if (!sample->detail || sample->tid != ABSENT_ID)
        return 0;
    struct catalog *catalog = writer->tree.sites.catalog;
    writer->label_text.length = 0;
    row_labels_put(batch, sample, true, &writer->label_text);
    uint32_t labels = catalog_intern(catalog, buffer_bytes(&writer->label_text));
    if (!labels || map_find(&writer->label_sets, labels, 0))
        return labels;
    if (writer->label_sets.entries.count == MOST_LABEL_TRACKS) {
        session_note(
            writer->base.session,
            "only the first %d sets of labels get tracks of their own; --label picks others",
            MOST_LABEL_TRACKS);
        return catalog_intern_text(catalog, "other labels");
    }
    catalog->failed |= writer->label_text.failed || !map_entry(&writer->label_sets, labels, 0);
    return labels;
}

static struct sample_track *find_track(struct track_writer *writer, const struct sample *sample,
                                       uint32_t event, uint32_t labels)
{
    const struct catalog *catalog = writer->tree.sites.catalog;
    uint32_t run = catalog_event(catalog, sample->event)->run;
    writer->run = writer->run ? writer->run : run;
    const struct map_entry *known =
        map_entry(&writer->recordings, catalog_run(catalog, run)->id, 0);
    if (!known)
        return NULL;
    uint32_t recording = (uint32_t)(known - writer->recordings.entries.items);

    /* Without a tid, only names tell threads apart. */
    uint32_t thread = sample->tid == ABSENT_ID ? ~sample->thread_name : sample->tid;
    uint64_t kind = (uint64_t)recording << 32 | event;
    if (sample->process_life || sample->thread_life)
        kind = hash_pair(kind, (uint64_t)sample->process_life << 16 | sample->thread_life);
    if (labels)
        kind = hash_pair(kind, ~(uint64_t)labels);
    struct map_entry *entry =
        map_entry(&writer->track_numbers, kind, (uint64_t)sample->pid << 32 | thread);
    if (entry && !entry->value &&
        ARRAY_PUSH(&writer->tracks, (struct sample_track){.recording = recording,
                                                          .pid = sample->pid,
                                                          .tid = sample->tid,
                                                          .process_life = sample->process_life,
                                                          .thread_life = sample->thread_life,
                                                          .event = event,
                                                          .labels = labels,
                                                          .time = NO_TIME_RANGE}))
        entry->value = writer->tracks.count;
    return entry && entry->value ? &writer->tracks.items[entry->value - 1] : NULL;
}

static bool add_point(struct track_writer *writer, const struct sample *sample, uint32_t node,
                      uint32_t labels, struct share share, uint64_t aside)
{
    const tbt_session *session = writer->base.session;
    if (share.amount.samples == 0 &&
        (share.amount.weight == 0 || (session->settings.values && values_are_samples(session, 0))))
        return true;
    struct sample_track *track = find_track(writer, sample, share.event, labels);
    if (!track || !ARRAY_PUSH(&track->held, (struct track_point){sample->time, share.amount, aside,
                                                                 node, share.event}))
        return false;
    track->run = MAX(track->run, catalog_event(session->catalog, sample->event)->run);
    track->has_asides |= aside != 0;
    track->thread_name = sample->thread_name;
    track->process_name = sample->process_name;
    amount_add(&track->total, share.amount);
    track->point_count++;
    time_range_include(&track->time, sample->time);
    time_range_include(&writer->time, sample->time);
    writer->held++;
    return true;
}

static tbt_status store_points(struct track_writer *writer)
{
    tbt_session *session = writer->base.session;
    if (writer->descriptor < 0)
        TRY(temporary_open(session, &writer->descriptor));
    ARRAY_EACH(track, &writer->tracks) {
        size_t size = track->held.count * sizeof(struct track_point);
        if (size == 0)
            continue;
        if (!ARRAY_PUSH(&track->stored,
                        (struct stored_points){writer->file_size, track->held.count}))
            return session_out_of_memory(session);
        if (!file_write(writer->descriptor, bytes_of(track->held.items, size)))
            return temporary_fail(session);
        writer->file_size += size;
        ARRAY_RELEASE(&track->held);
    }
    writer->held = 0;
    return TBT_OK;
}

/* The index of the sample's value that goes beside its own; 0 if it has none. */
static uint32_t find_aside(const struct track_writer *writer, const tbt_batch *batch,
                           const struct sample *sample)
{
    uint32_t index = sample->counters.length;
    while (index &&
           catalog_event(batch->session->catalog, row_value(batch, sample, index).event)->name !=
               writer->aside_name)
        index--;
    return index;
}

tbt_status track_writer_write(tbt_writer *base, const tbt_batch *batch)
{
    struct track_writer *writer = (struct track_writer *)base;
    if (!aggregator_start_batch(&writer->tree, batch))
        return session_out_of_memory(base->session);
    ARRAY_EACH(sample, &batch->samples) {
        const struct catalog *catalog = base->session->catalog;
        bool is_own =
            writer->own_format &&
            run_is_of(catalog, catalog_event(catalog, sample->event)->run, writer->own_format);
        uint32_t aside = is_own ? find_aside(writer, batch, sample) : 0;
        uint32_t node =
            is_own && !sample->stack ? 0 : aggregator_place(&writer->tree, sample, false);
        uint32_t labels = find_label_set(writer, batch, sample);
        for (uint32_t i = 0; i <= sample->counters.length; i++) {
            struct share share;
            if (i && i == aside)
                continue;
            if (writer->tree.sites.failed ||
                !event_sums_add(&writer->events, batch, sample, i, &share) ||
                !add_point(writer, sample, node, labels, share,
                           aside && !i ? row_value(batch, sample, aside).weight : 0))
                return session_out_of_memory(base->session);
        }
    }
    return writer->held >= TRACK_POINTS_IN_MEMORY ? store_points(writer) : TBT_OK;
}

void track_writer_choose_unit(struct track_writer *writer)
{
    writer->counts_samples = values_are_samples(writer->base.session, 0);
}

void track_put_value(const struct track_writer *writer, uint32_t event, struct amount amount)
{
    struct buffer *out = &writer->base.output->pending;
    if (writer->counts_samples)
        buffer_put_decimal(out, amount.samples);
    else
        weight_put(out, writer->events.of.items[event].notation, amount.weight);
}

static tbt_status load_points(struct track_writer *writer, struct stored_points stored)
{
    if (!ARRAY_RESERVE(&writer->loaded, stored.count))
        return session_out_of_memory(writer->base.session);
    if (!file_read_at(writer->descriptor, writer->loaded.items,
                      stored.count * sizeof(struct track_point), stored.offset))
        return temporary_fail(writer->base.session);
    return TBT_OK;
}

tbt_status track_writer_list(struct track_writer *writer, const struct sample_track *track,
                             track_point_printer *print)
{
    struct output *output = writer->base.output;
    const char *separator = "";
    buffer_put_u8(&output->pending, '[');
    for (size_t part = 0; part <= track->stored.count; part++) {
        bool is_stored = part < track->stored.count;
        if (is_stored)
            TRY(load_points(writer, track->stored.items[part]));
        const struct track_point *points = is_stored ? writer->loaded.items : track->held.items;
        size_t count = is_stored ? track->stored.items[part].count : track->held.count;
        for (size_t i = 0; i < count; i++, separator = ",") {
            buffer_put_text(&output->pending, separator);
            print(writer, &points[i]);
            TRY(output_drain(output));
        }
        TRY(session_check(writer->base.session));
    }
    buffer_put_u8(&output->pending, ']');
    return TBT_OK;
}

const char *track_unit(const struct track_writer *writer, const struct sample_track *track)
{
    const char *unit =
        catalog_text(writer->tree.sites.catalog, writer->events.of.items[track->event].unit);
    bool is_known = strcmp(unit, "nanoseconds") == 0 || strcmp(unit, "bytes") == 0;
    return is_known && !writer->counts_samples ? unit : "";
}

void track_put_title(const struct track_writer *writer, const struct sample_track *track,
                     bool with_ids)
{
    const struct catalog *catalog = writer->tree.sites.catalog;
    struct buffer title = {0};
    buffer_put(&title, catalog_bytes(catalog, track->thread_name));
    buffer_put_text(&title, track->thread_name && track->labels ? " " : "");
    buffer_put(&title, catalog_bytes(catalog, track->labels));
    if (!track->thread_name && !track->labels && writer->label_sets.entries.count)
        buffer_put_text(&title, "no labels");
    else if (!track->thread_name && !track->labels)
        buffer_put_text(&title, track->tid == ABSENT_ID ? "all threads" : "thread");
    if (with_ids && track->pid != ABSENT_ID)
        buffer_printf(&title, " %" PRIu32, track->pid);
    if (with_ids && track->tid != ABSENT_ID)
        buffer_printf(&title, "%c%" PRIu32, track->pid != ABSENT_ID ? '/' : ' ', track->tid);
    if (writer->recordings.entries.count > 1 && !track->is_joint)
        buffer_printf(&title, ", run %" PRIu32, track->recording + 1);
    if (writer->events.of.count > 1)
        buffer_printf(&title, " (%s)",
                      catalog_text(catalog, writer->events.of.items[track->event].name));
    escape_json(&writer->base.output->pending, buffer_bytes(&title));
    writer->base.output->pending.failed |= title.failed;
    buffer_release(&title);
}

size_t track_writer_main_track(const struct track_writer *writer)
{
    uint32_t event = event_sums_busiest(&writer->events);
    const struct sample_track *heaviest = NULL;
    ARRAY_EACH(track, &writer->tracks) {
        if (track->event == event &&
            (!heaviest || track_value(writer, track->total) > track_value(writer, heaviest->total)))
            heaviest = track;
    }
    return heaviest ? (size_t)(heaviest - writer->tracks.items) : 0;
}

static bool move_points(struct sample_track *to, struct sample_track *from)
{
    bool has_room = true;
    ARRAY_EACH(stored, &from->stored)
        has_room &= ARRAY_PUSH(&to->stored, *stored);
    ARRAY_EACH(point, &from->held)
        has_room &= ARRAY_PUSH(&to->held, *point);
    ARRAY_RELEASE(&from->stored);
    ARRAY_RELEASE(&from->held);
    amount_add(&to->total, from->total);
    to->point_count += from->point_count;
    time_range_include(&to->time, from->time.first);
    time_range_include(&to->time, from->time.last);
    return has_room;
}

/* Each event's first track that is marked as joint takes in the others that are. */
static bool join_marked(struct track_writer *writer)
{
    struct map joints = {0}; /* by event: an index plus 1 */
    bool has_room = true;
    size_t kept = 0;
    ARRAY_EACH(track, &writer->tracks) {
        uint64_t joint = track->is_joint ? map_get(&joints, track->event, 0) : 0;
        if (joint) {
            has_room &= move_points(&writer->tracks.items[joint - 1], track);
            continue;
        }
        if (track->is_joint) {
            has_room &= map_set(&joints, track->event, 0, kept + 1);
            track->pid = track->tid = ABSENT_ID;
            track->labels = 0;
            track->thread_name = catalog_intern_text(writer->tree.sites.catalog, "other threads");
        }
        writer->tracks.items[kept++] = *track;
    }
    writer->tracks.count = kept;
    map_release(&joints);
    return has_room;
}

bool track_writer_join_lightest(struct track_writer *writer, size_t most)
{
    struct ranking ranking = {0};
    size_t main_track = track_writer_main_track(writer);
    bool has_room = true;
    for (size_t i = 0; i < writer->tracks.count; i++)
        has_room &=
            ranking_add(&ranking, i == main_track ? 0 : ~writer->tracks.items[i].total.samples, i);
    has_room = has_room && ranking_sort(&ranking);
    for (size_t i = most; has_room && i < ranking.of.count; i++)
        writer->tracks.items[ranking.of.items[i].item].is_joint = true;
    ranking_release(&ranking);
    return has_room && join_marked(writer);
}
