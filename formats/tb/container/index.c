/* Encodes and decodes the index. */
#include "formats/tb/container/index.h"

enum {
    MOST_LISTED_PROCESSES = 64
};

void index_builder_release(struct index_builder *builder)
{
    tally_release(&builder->tally);
    tally_release(&builder->before);
    buffer_release(&builder->segments);
}

static bool has_grown(const struct index_builder *builder, size_t event)
{
    const struct event_tally *now = &builder->tally.events.items[event];
    const struct event_tally *before = &builder->before.events.items[event];
    return now->samples != before->samples || now->weight != before->weight;
}

static void put_event_totals(struct index_builder *builder, struct dictionary *dictionary)
{
    struct buffer *out = &builder->segments;
    size_t count = 0;
    for (size_t event = 0; event < builder->tally.events.count; event++)
        count += has_grown(builder, event);
    buffer_put_varint(out, count);
    for (uint32_t event = 0; event < builder->tally.events.count; event++) {
        const struct event_tally *now = &builder->tally.events.items[event];
        struct event_tally *before = &builder->before.events.items[event];
        if (!has_grown(builder, event))
            continue;
        buffer_put_varint(
            out, dictionary_number_run(dictionary, catalog_event(dictionary->catalog, event)->run));
        buffer_put_varint(out, dictionary_index_event(dictionary, event));
        buffer_put_varint(out, now->samples - before->samples);
        buffer_put_varint(out, now->weight - before->weight);
        *before = *now;
    }
}

static void put_growth(struct buffer *out, uint64_t now, uint64_t *before)
{
    buffer_put_varint(out, now - *before);
    *before = now;
}

void index_add_segment(struct index_builder *builder, struct dictionary *dictionary,
                       struct time_range time)
{
    struct buffer *out = &builder->segments;
    if (!ARRAY_EXTEND_TO(&builder->before.events, builder->tally.events.count)) {
        out->failed = true;
        return;
    }
    put_growth(out, builder->tally.recorder_lost, &builder->before.recorder_lost);
    put_growth(out, builder->tally.damage_lost, &builder->before.damage_lost);
    put_growth(out, builder->tally.unknown_losses, &builder->before.unknown_losses);
    put_optional(out, time.first);
    put_optional(out, time.last);
    put_event_totals(builder, dictionary);
}

static void put_processes(struct tally *tally, struct dictionary *dictionary, struct buffer *out)
{
    tally_rank_processes(tally);
    size_t listed = MIN(tally->processes.count, (size_t)MOST_LISTED_PROCESSES);
    buffer_put_varint(out, tally->process_count);
    buffer_put_varint(out, listed);
    for (size_t i = 0; i < listed; i++) {
        const struct process_tally *process = &tally->processes.items[i];
        buffer_put_varint(out, dictionary_number_run(dictionary, process->run));
        put_optional_id(out, process->pid);
        buffer_put_varint(out, process->samples);
        buffer_put_blob(out, catalog_bytes(dictionary->catalog, process->name));
    }
}

void index_encode(struct index_builder *builder, struct dictionary *dictionary,
                  const struct segment_list *places, struct columns *columns)
{
    ARRAY_EACH(place, &places->of) {
        buffer_put_varint(&columns->of[COLUMN_SEGMENTS], place->offset);
        buffer_put_varint(&columns->of[COLUMN_SEGMENTS], place->sequence);
        buffer_put_varint(&columns->of[COLUMN_SEGMENTS], place->ordinal);
    }
    buffer_put(&columns->of[COLUMN_SEGMENT_TOTALS], buffer_bytes(&builder->segments));

    struct tally *tally = &builder->tally;
    struct buffer *out = &columns->of[COLUMN_TOTALS];
    out->failed |= builder->segments.failed;
    buffer_put_varint(out, tally->content.frames);
    buffer_put_varint(out, tally->content.snapshot_bytes);
    buffer_put_varint(out, tally->content.source_bytes);
    buffer_put_varint(out, tally->content.record_bytes);
    buffer_put_varint(out, tally->timeline.shift);
    buffer_put_varint(out, tally->timeline.first);
    for (size_t i = 0; i < TIMELINE_BUCKETS; i++)
        buffer_put_varint(out, tally->timeline.samples[i]);
    put_processes(tally, dictionary, out);
    dictionary_state_runs(dictionary, columns);
}

static void take_segment_totals(struct cursor *cursor, struct dictionary *dictionary,
                                struct tally *tally, struct segment_entry *segment)
{
    tally->recorder_lost += cursor_varint(cursor);
    tally->damage_lost += cursor_varint(cursor);
    tally->unknown_losses += cursor_varint(cursor);
    segment->time.first = take_optional(cursor);
    segment->time.last = take_optional(cursor);
    time_range_include(&tally->time, segment->time.first);
    time_range_include(&tally->time, segment->time.last);
    for (uint64_t left = cursor_varint(cursor); left > 0 && !cursor->failed; left--) {
        uint32_t event =
            dictionary_take_event(dictionary, dictionary_take_run(dictionary, cursor), cursor);
        if (!ARRAY_EXTEND_TO(&tally->events, dictionary->catalog->events.count)) {
            dictionary->catalog->failed = true;
            cursor_fail(cursor);
            return;
        }
        uint64_t samples = cursor_varint(cursor);
        tally->samples += samples;
        tally->events.items[event].samples += samples;
        tally->events.items[event].weight += cursor_varint(cursor);
    }
}

static bool take_totals(struct cursor cursor, struct dictionary *dictionary, struct tally *tally)
{
    struct catalog *catalog = dictionary->catalog;
    tally->content.frames = cursor_varint(&cursor);
    tally->content.snapshot_bytes = cursor_varint(&cursor);
    tally->content.source_bytes = cursor_varint(&cursor);
    tally->content.record_bytes = cursor_varint(&cursor);
    tally->timeline.shift = cursor_varint_below(&cursor, 64);
    tally->timeline.first = cursor_varint(&cursor);
    for (size_t i = 0; i < TIMELINE_BUCKETS; i++)
        tally->timeline.samples[i] = cursor_varint(&cursor);
    tally->process_count = cursor_varint(&cursor);
    for (uint32_t left = cursor_varint_below(&cursor, MOST_LISTED_PROCESSES + 1); left > 0;
         left--) {
        struct process_tally process = {.run = dictionary_take_run(dictionary, &cursor)};
        process.pid = take_optional_id(&cursor);
        process.samples = cursor_varint(&cursor);
        process.name = catalog_intern(catalog, cursor_blob(&cursor));
        catalog->failed |= !ARRAY_PUSH(&tally->processes, process);
    }
    const struct timeline *timeline = &tally->timeline;
    bool covers_times =
        tally->time.first == ABSENT ||
        (tally->time.first >> timeline->shift == timeline->first &&
         (tally->time.last >> timeline->shift) - timeline->first < TIMELINE_BUCKETS);
    return !cursor.failed && covers_times;
}

bool index_decode(const struct columns *columns, struct dictionary *dictionary, struct tally *tally,
                  struct segment_list *segments)
{
    struct cursor places = column_cursor(columns, COLUMN_SEGMENTS);
    struct cursor totals = column_cursor(columns, COLUMN_SEGMENT_TOTALS);
    if (!dictionary_learn_runs(dictionary, columns))
        return false;
    while (cursor_left(&places) && !totals.failed) {
        struct segment_entry segment = {.offset = cursor_varint(&places)};
        segment.sequence = cursor_varint(&places);
        segment.ordinal = cursor_varint(&places);
        take_segment_totals(&totals, dictionary, tally, &segment);
        dictionary->catalog->failed |= !ARRAY_PUSH(&segments->of, segment);
    }
    ARRAY_EACH(stated, &dictionary->runs) {
        if (stated->run)
            dictionary->catalog->failed |= !ARRAY_PUSH(&tally->runs, stated->run);
    }
    return !places.failed && !totals.failed &&
           take_totals(column_cursor(columns, COLUMN_TOTALS), dictionary, tally);
}
