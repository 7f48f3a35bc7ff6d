/* Spans, instants and counters become Perfetto's own. The rest keeps its phase of JSON, in the
 * field that Perfetto has for that, so that it is matched up by the same rules. */
#include "formats/perfetto/writing/translate.h"

#include "formats/perfetto/writing/payload.h"
#include "libtrace/base/hash.h"
#include "libtrace/base/json.h"
#include "libtrace/base/words.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/timeline_names.h"
#include "libtrace/model/trace_source.h"

/* One row on its way out. */
struct translation {
    struct composer *composer;
    struct lanes *lanes;
    const tbt_batch *batch;
    const struct sample *row;
    struct trace_source source;
    struct row_changes changes;
    uint32_t name;
    uint32_t category;

    /* Members of the event, as JSON. */
    struct bytes id;
    struct bytes scope;
    struct bytes flow;
    int64_t cpu_time_us;
    int64_t cpu_length_us;
    bool flows_in;
    bool flows_out;
    bool binds_to_enclosing;
};

void translator_release(struct translator *translator)
{
    composer_release(&translator->composer);
    lanes_release(&translator->lanes);
}

static void take_members(struct translation *translation)
{
    struct json json = json_over(translation->source.members);
    json.has_begun = true;
    for (struct bytes key, value;
         translation->source.members.length && json_next_member(&json, &key, &value);) {
        if (words_equal(key, "tts"))
            json_fixed(value, 0, &translation->cpu_time_us);
        else if (words_equal(key, "tdur"))
            json_fixed(value, 0, &translation->cpu_length_us);
        else if (words_equal(key, "id"))
            translation->id = value;
        else if (words_equal(key, "s"))
            translation->scope = json_unquoted(value);
        else if (words_equal(key, "bind_id"))
            translation->flow = json_unquoted(value);
        translation->flows_in |= words_equal(key, "flow_in") && words_equal(value, "true");
        translation->flows_out |= words_equal(key, "flow_out") && words_equal(value, "true");
        translation->binds_to_enclosing |= words_equal(key, "bp") && words_equal(value, "\"e\"");
    }
}

static bool is_category(const struct translation *translation, const struct label *label)
{
    return label->text &&
           words_equal(catalog_bytes(translation->composer->catalog, label->key), CATEGORY_LABEL);
}

static uint32_t category_of(const struct translation *translation)
{
    for (size_t i = 0; i < row_detail(translation->batch, translation->row)->labels.length; i++) {
        const struct label *label = row_label(translation->batch, translation->row, i);
        if (is_category(translation, label))
            return label->text;
    }
    return 0;
}

static void finish_event(const struct translation *translation, const struct row_changes *changes)
{
    struct composer *composer = translation->composer;
    const struct sample *row = translation->row;
    if (!row_is_supplied_end(row)) {
        composer_add_arguments(composer, translation->source.arguments);
        for (size_t i = 0; i < row_detail(translation->batch, row)->labels.length; i++) {
            if (!is_category(translation, row_label(translation->batch, row, i)))
                composer_add_label(composer, row_label(translation->batch, row, i));
        }
    }
    if (translation->cpu_time_us > 0 && !translation->changes.marks)
        wire_put_varint(&composer->event, EVENT_CPU_TIME_US, (uint64_t)translation->cpu_time_us);
    composer_finish(composer, row->time, changes);
}

static void put_begin(const struct translation *translation)
{
    struct composer *composer = translation->composer;
    const struct sample *row = translation->row;
    bool is_span = row->shape == SHAPE_SPAN;
    struct lane_span span = {is_span ? row_end(row) : ABSENT, 0, translation->name,
                             translation->category,
                             .changes = changes_of_half(translation->changes, SHAPE_END)};
    if (translation->cpu_time_us > 0 && translation->cpu_length_us >= 0 &&
        !translation->changes.marks)
        span.cpu_time_us =
            (uint64_t)translation->cpu_time_us + (uint64_t)translation->cpu_length_us;
    uint64_t track = lanes_begin(translation->lanes, composer, translation->batch, row, &span);
    composer_begin(composer, track, span.is_one_event ? 0 : SLICE_BEGIN, span.name, span.category);
    if (span.is_one_event) {
        size_t start = wire_open(&composer->event, EVENT_LEGACY);
        wire_put_varint(&composer->event, LEGACY_PHASE, 'X');
        wire_put_varint(&composer->event, LEGACY_DURATION_US,
                        (span.end - row->time) / NANOSECONDS_IN_US);
        if (span.cpu_time_us)
            wire_put_varint(&composer->event, LEGACY_CPU_DURATION_US,
                            (uint64_t)translation->cpu_length_us);
        wire_close(&composer->event, start);
    }
    if (translation->flow.length && (translation->flows_in || translation->flows_out) &&
        !(row->marks & MARK_CUT_START))
        wire_put_fixed64(&composer->event,
                         translation->flows_out ? EVENT_FLOWS : EVENT_ENDING_FLOWS,
                         hash_bytes(row_recording(translation->batch, row), translation->flow));
    payload_put_true_length(&translation->changes, &composer->event);
    struct row_changes changes =
        is_span ? changes_of_half(translation->changes, SHAPE_BEGIN) : translation->changes;
    finish_event(translation, &changes);
}

/* False if nothing has begun. */
static bool put_end(const struct translation *translation)
{
    uint64_t track =
        lanes_end(translation->lanes, translation->composer, translation->batch, translation->row);
    if (!track)
        return false;
    composer_begin(translation->composer, track, SLICE_END, 0, 0);
    finish_event(translation, &translation->changes);
    lanes_resume(translation->lanes, translation->composer, translation->row);
    return true;
}

static void put_instant(const struct translation *translation)
{
    struct composer *composer = translation->composer;
    uint64_t track;
    if (words_equal(translation->scope, "g")) {
        bool is_new;
        track = composer_track(composer, hash_bytes(0, translation->scope), &is_new);
        if (is_new) {
            wire_put_bytes(composer_open_descriptor(composer, track), TRACK_NAME,
                           bytes_of_text("Global"));
            composer_close_descriptor(composer);
        }
    } else if (words_equal(translation->scope, "p")) {
        track = lanes_track(translation->lanes, composer, translation->row->pid, ABSENT_ID, 0);
    } else {
        track = lanes_instant(translation->lanes, composer, translation->batch, translation->row);
    }
    composer_begin(composer, track, SLICE_INSTANT, translation->name, translation->category);
    finish_event(translation, &translation->changes);
}

/* A track for each series, named as Perfetto names it when it reads JSON. */
static void put_series(const struct translation *translation, struct bytes series, double value)
{
    struct composer *composer = translation->composer;
    uint64_t process =
        lanes_track(translation->lanes, composer, translation->row->pid, ABSENT_ID, 0);
    struct buffer *name = &composer->text;
    name->length = 0;
    buffer_put(name, catalog_bytes(composer->catalog, translation->name));
    buffer_put_text(name, translation->id.length ? " id: " : "");
    json_put_text(name, json_unquoted(translation->id));
    buffer_put_text(name, series.length ? " " : "");
    json_put_text(name, series);
    bool is_new;
    uint64_t track = composer_track(
        composer,
        hash_bytes(hash_pair(process, row_detail(translation->batch, translation->row)->id),
                   buffer_bytes(name)),
        &is_new);
    if (is_new) {
        struct buffer *out = composer_open_descriptor(composer, track);
        wire_put_varint(out, TRACK_PARENT, process);
        wire_put_bytes(out, TRACK_NAME, buffer_bytes(name));
        wire_put_bytes(out, TRACK_COUNTER, bytes_of(NULL, 0));
        composer_close_descriptor(composer);
    }
    composer_begin(composer, track, SLICE_COUNTER, 0, 0);
    if (value >= 0 && value <= (double)UINT32_MAX && (double)(uint32_t)value == value)
        wire_put_varint(&composer->event, EVENT_VALUE, (uint32_t)value);
    else
        wire_put_double(&composer->event, EVENT_REAL_VALUE, value);
    composer_finish(composer, translation->row->time, &translation->changes);
}

static void put_counter(const struct translation *translation)
{
    if (!translation->source.phase)
        put_series(translation, bytes_of(NULL, 0),
                   row_detail(translation->batch, translation->row)->value);
    struct json json = json_over(translation->source.arguments);
    double number;
    for (struct bytes key, value;
         translation->source.arguments.length && json_next_member(&json, &key, &value);) {
        if (json_real(json_unquoted(value), &number))
            put_series(translation, key, number);
    }
}

static void put_with_phase(const struct translation *translation, uint8_t phase)
{
    struct composer *composer = translation->composer;
    const struct sample *row = translation->row;
    struct buffer *out = &composer->event;
    /* An end on a track closes the innermost slice, and its name was only a guess at that. */
    bool is_nameless = row->shape == SHAPE_ASYNC_END && row->marks & MARK_ON_TRACK;
    composer_begin(composer, lanes_instant(translation->lanes, composer, translation->batch, row),
                   0, is_nameless ? 0 : translation->name, translation->category);
    size_t start = wire_open(out, EVENT_LEGACY);
    wire_put_varint(out, LEGACY_PHASE, phase);
    if (shape_has_id(row->shape))
        wire_put_varint(out,
                        shape_is_flow(row->shape)     ? LEGACY_ID
                        : row->marks & MARK_GLOBAL_ID ? LEGACY_GLOBAL_ID
                                                      : LEGACY_LOCAL_ID,
                        row_detail(translation->batch, row)->id);
    wire_put_number(out, LEGACY_BINDS_TO_ENCLOSING,
                    translation->binds_to_enclosing ||
                        (!translation->source.phase && row->shape == SHAPE_FLOW_END));
    wire_close(out, start);
    finish_event(translation, &translation->changes);
}

/* False if Perfetto has no place for it. */
static bool put_row(const struct translation *translation)
{
    const struct sample *row = translation->row;
    uint8_t phase = phase_of_row(row, translation->source.phase);
    if (row->process_name)
        lanes_track(translation->lanes, translation->composer, row->pid, ABSENT_ID,
                    row->process_name);
    if (phase == 'M' && row->thread_name)
        lanes_track(translation->lanes, translation->composer, row->pid,
                    row->tid == ABSENT_ID ? row->pid : row->tid, row->thread_name);
    /* Scheduling, logs and the like mean nothing without their packets. */
    if (phase == 'M' || phase == '?' || row->time == ABSENT ||
        row_carried_kind(translation->batch, row) != KIND_SPAN)
        return row->thread_name || row->process_name;
    lanes_advance(translation->lanes, translation->composer, row->time);
    if (row->shape == SHAPE_END)
        return put_end(translation);
    if (shape_is_on_thread(row->shape))
        put_begin(translation);
    else if (row->shape == SHAPE_COUNTER)
        put_counter(translation);
    else if (phase == 'i' || phase == 'I' || phase == 'R')
        put_instant(translation);
    else
        put_with_phase(translation, phase);
    return true;
}

void translate_row(struct translator *translator, const tbt_batch *batch, const struct sample *row)
{
    struct translation translation = {&translator->composer,
                                      &translator->lanes,
                                      batch,
                                      row,
                                      trace_source_of(batch, row),
                                      changes_of_row(batch, row),
                                      row_name(batch, row),
                                      .cpu_length_us = -1};
    translation.category = category_of(&translation);
    take_members(&translation);
    translator->left_out += row->shape == SHAPE_SAMPLE || !put_row(&translation);
}

void translator_finish(struct translator *translator)
{
    lanes_advance(&translator->lanes, &translator->composer, ABSENT);
}
