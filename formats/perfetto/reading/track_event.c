/* A slice on a thread's track is a span of that thread, and one on any other track is async. */
#include "formats/perfetto/reading/track_event.h"

#include "formats/perfetto/reading/scout.h"
#include "formats/perfetto/structure/own.h"
#include "libtrace/base/words.h"
#include "libtrace/model/timeline.h"

enum {
    /* A further track of a thread has spans that overlap the thread's own, and so needs a tid. */
    FIRST_TRACK_TID = 1 << 30,
    MOST_EXTRA_VALUES = 64,
};

struct event_fields {
    struct bytes all;
    struct bytes name;
    struct bytes legacy;
    uint64_t type;
    uint64_t track;
    uint64_t name_id;
    uint64_t present; /* a bit for each field below 64 */
    uint32_t annotations_size;
};

static bool has(const struct event_fields *event, enum track_event_field field)
{
    return event->present & UINT64_C(1) << field;
}

static inline __attribute__((always_inline)) struct event_fields parse(struct bytes all)
{
    struct event_fields event = {.all = all};
    WIRE_EACH(field, all) {
        event.present |= field->number < 64 ? UINT64_C(1) << field->number : 0;
        if (field->number == EVENT_TYPE)
            event.type = field->value;
        else if (field->number == EVENT_TRACK)
            event.track = field->value;
        else if (field->number == EVENT_NAME_ID)
            event.name_id = field->value;
        else if (field->number == EVENT_NAME)
            event.name = field->bytes;
        else if (field->number == EVENT_LEGACY)
            event.legacy = field->bytes;
        else if (field->number == EVENT_ANNOTATION)
            event.annotations_size += (uint32_t)field->whole.length;
    }
    return event;
}

/* Older writers count microseconds of the monotonic clock, on from their thread's descriptor. */
static uint64_t old_time(struct perfetto_reader *reader, const struct event_fields *event)
{
    struct old_thread *thread = &reader->sequence->thread;
    uint64_t time = wire_find(event->all, EVENT_TIME_US).value;
    if (has(event, EVENT_TIME_DELTA_US)) {
        if (!thread->descriptor.length)
            return ABSENT;
        time = thread->time_us += wire_find(event->all, EVENT_TIME_DELTA_US).value;
    }
    time *= NANOSECONDS_IN_US;
    uint64_t converted =
        clocks_convert(&reader->clocks, reader->sequence->scope, TRACE_CLOCK_MONOTONIC, time);
    return converted == ABSENT && time <= INT64_MAX ? time : converted;
}

/* A value on an incremental counter's track becomes the sum so far. */
static uint64_t summed(struct perfetto_reader *reader, const struct track *track, uint64_t value)
{
    if (!track || !track->is_incremental)
        return value;
    struct map_entry *sum = map_entry(&reader->sequence->running, track->uuid, 0);
    reader->batch->failed |= !sum;
    return sum ? (sum->value += value) : value;
}

/* The track of the event's extra value with that index. */
static uint64_t extra_track(const struct sequence *sequence, const struct event_fields *event,
                            size_t index)
{
    if (!has(event, EVENT_EXTRA_TRACKS))
        return index < sequence->extra_tracks.count ? sequence->extra_tracks.items[index] : 0;
    WIRE_EACH(field, event->all) {
        for (uint64_t track;
             field->number == EVENT_EXTRA_TRACKS && wire_take_value(field, &track);) {
            if (index-- == 0)
                return track;
        }
    }
    return 0;
}

/* Values whose track is unknown are left out, since Perfetto would drop the event for them. */
static void put_extra_values(struct perfetto_reader *reader, const struct event_fields *event)
{
    size_t start = reader->absolutes.length;
    size_t index = 0;
    WIRE_EACH(field, event->all) {
        for (uint64_t value; field->number == EVENT_EXTRA_VALUES && index < MOST_EXTRA_VALUES &&
                             wire_take_value(field, &value);
             index++) {
            const struct track *track = tracks_find(&reader->tracks, reader->packet.machine,
                                                    extra_track(reader->sequence, event, index));
            if (!track || !track->is_counter) {
                reader->absolutes.length = start;
                return;
            }
            wire_put_varint(&reader->absolutes, EVENT_EXTRA_VALUES, summed(reader, track, value));
        }
    }
}

static void put_absolutes(struct perfetto_reader *reader, const struct event_fields *event)
{
    struct old_thread *thread = &reader->sequence->thread;
    struct buffer *out = &reader->absolutes;
    out->length = 0;
    if (has(event, EVENT_CPU_TIME_DELTA_US))
        wire_put_varint(out, EVENT_CPU_TIME_US,
                        thread->cpu_time_us +=
                        wire_find(event->all, EVENT_CPU_TIME_DELTA_US).value);
    if (has(event, EVENT_INSTRUCTIONS_DELTA))
        wire_put_varint(out, EVENT_INSTRUCTIONS,
                        thread->instructions +=
                        wire_find(event->all, EVENT_INSTRUCTIONS_DELTA).value);
    if (has(event, EVENT_EXTRA_VALUES))
        put_extra_values(reader, event);
}

/* A descriptor may stand after the first event on its track. */
static struct track *find_track(struct perfetto_reader *reader, struct event_fields *event)
{
    uint64_t uuid = has(event, EVENT_TRACK) ? event->track : reader->sequence->track;
    uint32_t machine = reader->packet.machine;
    struct track *track = uuid ? tracks_find(&reader->tracks, machine, uuid) : NULL;
    if (track || !uuid)
        return track;
    scout_for_tracks(reader);
    *event = parse(reader->packet.parts[PART_PAYLOAD]);
    track = tracks_find(&reader->tracks, machine, uuid);
    return track ? track : tracks_declare_unknown(&reader->tracks, machine, uuid);
}

static uint32_t name_of_track(struct perfetto_reader *reader, struct track *track)
{
    if (!track->name)
        track->name = catalog_intern(catalog_of(reader), tracks_name(&reader->tracks, track));
    return track->name;
}

static uint32_t name_of(struct perfetto_reader *reader, const struct event_fields *event)
{
    uint64_t id = event->name_id ? event->name_id : wire_find(event->legacy, LEGACY_NAME_ID).value;
    if (id)
        return sequence_string(reader->sequence, catalog_of(reader), TABLE_EVENT_NAMES, id);
    return event->name.length
               ? catalog_intern(catalog_of(reader), bytes_head(event->name, LIMIT_NAME_LENGTH))
               : 0;
}

static void join_category(struct buffer *text, struct bytes category)
{
    buffer_put_text(text, text->length ? "," : "");
    buffer_put(text, category);
}

static uint32_t category_of(struct perfetto_reader *reader, const struct event_fields *event)
{
    struct catalog *catalog = catalog_of(reader);
    if (!has(event, EVENT_CATEGORY_IDS) && !has(event, EVENT_CATEGORY))
        return 0;
    uint32_t last = 0;
    reader->text.length = 0;
    WIRE_EACH(field, event->all) {
        if (field->number == EVENT_CATEGORY)
            join_category(&reader->text, field->bytes);
        for (uint64_t id; field->number == EVENT_CATEGORY_IDS && wire_take_value(field, &id);) {
            last = sequence_string(reader->sequence, catalog, TABLE_CATEGORIES, id);
            join_category(&reader->text, catalog_bytes(catalog, last));
        }
    }
    bool is_single = last && catalog_bytes(catalog, last).length == reader->text.length;
    return is_single ? last
                     : catalog_intern(catalog,
                                      bytes_head(buffer_bytes(&reader->text), LIMIT_NAME_LENGTH));
}

static enum row_shape shape_of(const struct event_fields *event, uint8_t phase, bool is_on_thread)
{
    enum row_shape shape = phase                          ? shape_of_phase(phase)
                           : event->type == SLICE_BEGIN   ? SHAPE_BEGIN
                           : event->type == SLICE_END     ? SHAPE_END
                           : event->type == SLICE_COUNTER ? SHAPE_COUNTER
                                                          : SHAPE_INSTANT;
    if (is_on_thread || (shape != SHAPE_BEGIN && shape != SHAPE_END))
        return shape;
    return shape == SHAPE_BEGIN ? SHAPE_ASYNC_BEGIN : SHAPE_ASYNC_END;
}

/* As in JSON, a plain id of an async event holds within its process. */
static uint64_t legacy_id(const struct event_fields *event, const struct sample *row,
                          uint32_t category)
{
    uint64_t id = 0;
    uint32_t pid = row->pid;
    WIRE_EACH(field, event->legacy) {
        if (field->number == LEGACY_ID || field->number == LEGACY_LOCAL_ID ||
            field->number == LEGACY_GLOBAL_ID)
            id ^= field->value;
        if (field->number == LEGACY_ID_SCOPE)
            id ^= hash_bytes(0, field->bytes);
        if (field->number == LEGACY_GLOBAL_ID ||
            (field->number == LEGACY_ID && shape_is_flow(row->shape)))
            pid = ABSENT_ID;
    }
    return shape_is_flow(row->shape) && pid == ABSENT_ID
               ? id
               : hash_pair(id, (uint64_t)pid << 32 | category);
}

static struct track_place place_of(struct perfetto_reader *reader, const struct event_fields *event,
                                   const struct track *track)
{
    const struct old_thread *thread = &reader->sequence->thread;
    struct track_place place = {ABSENT_ID, ABSENT_ID, true};
    if (track)
        place = tracks_place(&reader->tracks, track);
    else if (thread->descriptor.length && (!has(event, EVENT_TRACK) || has(event, EVENT_LEGACY)))
        place = (struct track_place){thread->pid, thread->tid, true};
    WIRE_EACH(field, event->legacy) {
        if (field->number == LEGACY_PID)
            place.pid = (uint32_t)field->value;
        if (field->number == LEGACY_TID)
            place.tid = (uint32_t)field->value;
    }
    return place;
}

static void take_counter(struct perfetto_reader *reader, const struct event_fields *event,
                         struct track *track, struct sample *row)
{
    uint64_t bits = wire_find(event->all, EVENT_REAL_VALUE).value;
    double value;
    memcpy(&value, &bits, sizeof value);
    if (has(event, EVENT_VALUE)) {
        uint64_t sum = summed(reader, track, wire_find(event->all, EVENT_VALUE).value);
        wire_put_varint(&reader->absolutes, EVENT_VALUE, sum);
        value = (double)(int64_t)sum;
    }
    batch_own_detail(reader->batch, row)->value = value * (double)track->unit;
    row->stack = timeline_node(&reader->names, name_of_track(reader, track), reader->batch);
}

static void put_on_further_track(struct perfetto_reader *reader, struct track *track,
                                 struct sample *row)
{
    batch_own_detail(reader->batch, row)->id = row->tid;
    row->tid = FIRST_TRACK_TID + (uint32_t)(hash_pair(track->uuid, 0) % FIRST_TRACK_TID);
    row->thread_name = name_of_track(reader, track);
    row->marks |= MARK_FURTHER_TRACK;
    if (words_equal(catalog_bytes(catalog_of(reader), row->thread_name), SPILL_TRACK_NAME))
        row->marks |= MARK_SPILLED;
}

static void describe(struct perfetto_reader *reader, const struct event_fields *event,
                     struct track *track, uint8_t phase, struct sample *row)
{
    uint32_t name = name_of(reader, event);
    uint32_t category = category_of(reader, event);
    row->stack = timeline_node(&reader->names, name, reader->batch);
    put_absolutes(reader, event);
    if (row->shape == SHAPE_COUNTER && track && !phase)
        take_counter(reader, event, track, row);
    if (shape_is_on_thread(row->shape) && track && track->tid == ABSENT_ID &&
        !wire_find(event->legacy, LEGACY_TID).number)
        put_on_further_track(reader, track, row);
    if (shape_has_id(row->shape)) {
        bool has_own_id = phase && shape_has_id(shape_of_phase(phase));
        struct bytes scope =
            catalog_bytes(catalog_of(reader), shape_holds(row->shape) ? name : category);
        row_set_id(reader, row,
                   has_own_id ? legacy_id(event, row, (uint32_t)hash_bytes(0, scope))
                   : track    ? track->uuid
                              : 0);
    }
    row_set_category(reader, row,
                     shape_is_async(row->shape) ? row_pair(reader, row, category) : category);
}

/* An event's extra values count for the thread that wrote it, wherever the event itself stands. A
 * selection may keep the event without that thread, so the row takes their tracks along. */
static void put_foreign_counters(struct perfetto_reader *reader, const struct event_fields *event,
                                 const struct sample *row)
{
    for (size_t index = 0; has(event, EVENT_EXTRA_VALUES) && index < MOST_EXTRA_VALUES; index++) {
        uint64_t uuid = extra_track(reader->sequence, event, index);
        const struct track *track =
            uuid ? tracks_find(&reader->tracks, reader->packet.machine, uuid) : NULL;
        if (!track)
            return;
        struct track_place place = tracks_place(&reader->tracks, track);
        if (place.pid != row->pid || place.tid != row->tid)
            tracks_put_lineage(&reader->tracks, track, &reader->lineage);
    }
}

bool take_track_event(struct perfetto_reader *reader, uint64_t time)
{
    struct event_fields event = parse(reader->packet.parts[PART_PAYLOAD]);
    if (has(&event, EVENT_TIME_DELTA_US) || has(&event, EVENT_TIME_US))
        time = old_time(reader, &event);
    if (time == ABSENT)
        return false;
    struct track *track = find_track(reader, &event);
    struct track_place place = place_of(reader, &event, track);
    uint8_t phase = event.legacy.length ? (uint8_t)wire_find(event.legacy, LEGACY_PHASE).value : 0;
    enum row_shape shape = shape_of(&event, phase, place.tid != ABSENT_ID);
    /* Each chunk of a V8 profile builds on those before it. */
    enum row_kind kind = phase == 'P' ? KIND_OTHER : kind_of_shape(shape);
    struct sample own;
    struct sample *row = reader->only_counts ? row_add_blank(reader, time) : &own;
    if (!row)
        return true;
    row_fill(reader, row, shape, kind, time);
    row->pid = place.pid;
    row->tid = place.tid;
    if (shape == SHAPE_SPAN)
        row->weight = MIN(wire_find(event.legacy, LEGACY_DURATION_US).value,
                          (uint64_t)INT64_MAX / NANOSECONDS_IN_US) *
                      NANOSECONDS_IN_US;
    if (reader->only_counts)
        return true;
    describe(reader, &event, track, phase, row);
    reader->lineage.length = 0;
    put_foreign_counters(reader, &event, row);
    if (track && !place.is_lasting)
        tracks_put_lineage(&reader->tracks, track, &reader->lineage);
    row_add_packet(
        reader, row,
        &(struct packet_source){.flags = PACKET_HAS_TIME,
                                .arguments_size = event.annotations_size,
                                .thread = buffer_bytes(&reader->sequence->thread.descriptor),
                                .tracks = buffer_bytes(&reader->lineage),
                                .absolutes = buffer_bytes(&reader->absolutes)});
    return true;
}
