/* A member goes into a column where that can give it back, and else into the source bytes. */
#include "formats/trace_json/reading/rows.h"

#include "libtrace/base/words.h"
#include "libtrace/model/timeline.h"

/* About 11 days. A round number keeps the times recognisable. */
#define TIME_BIAS UINT64_C(1000000000000000)

void row_maker_release(struct row_maker *maker)
{
    buffer_release(&maker->others);
    buffer_release(&maker->scratch);
    timeline_names_release(&maker->names);
}

/* Rows have no negative times. Until the first batch has left, all can still be moved on. */
static void make_room_before_zero(struct row_maker *maker, tbt_batch *batch)
{
    if (maker->bias)
        return;
    if (maker->names.batches > 1) {
        session_warn(batch->session,
                     "%s: negative times come late in the file, so reports and cuts take them as 0",
                     maker->name);
        return;
    }
    maker->bias = TIME_BIAS;
    run_set_number(batch->session->catalog, maker->names.run, PROPERTY_TIME_BIAS, TIME_BIAS);
    ARRAY_EACH(row, &batch->samples)
        row->time += row->time == ABSENT ? 0 : TIME_BIAS;
    ARRAY_EACH(record, &batch->records)
        record->time += record->time == ABSENT ? 0 : TIME_BIAS;
}

/* Gives the source's flags for the member. */
static inline uint8_t place_member(struct row_maker *maker, const struct trace_event *event,
                                   enum event_key key, struct column_value value)
{
    if (!(event->keys & 1U << key))
        return 0;
    if (value.is_exact)
        return (uint8_t)(1U << key);
    event_keep_member(event, key, &maker->others);
    return value.number == ABSENT ? 0 : (uint8_t)(1U << key | TRACE_SPELLINGS);
}

static const struct column_value unused = {ABSENT, false};

static uint8_t take_times(struct row_maker *maker, const struct trace_event *event,
                          struct sample *row, tbt_batch *batch)
{
    struct column_value time = unused, length = unused;
    if (event->phase != 'M') {
        struct bytes value = json_unquoted(event_value(event, KEY_TIME));
        if (value.length && value.data[0] == '-')
            make_room_before_zero(maker, batch);
        time = member_as_time(event_value(event, KEY_TIME), maker->bias);
    }
    if (row->shape == SHAPE_SPAN)
        length = member_as_time(event_value(event, KEY_DURATION), 0);
    row->time = time.number;
    row->weight = length.number == ABSENT ? 0 : length.number;
    return place_member(maker, event, KEY_TIME, time) |
           place_member(maker, event, KEY_DURATION, length);
}

static uint8_t take_task(struct row_maker *maker, const struct trace_event *event,
                         struct sample *row, bool has_thread)
{
    struct column_value pid = member_as_task(event_value(event, KEY_PID));
    struct column_value tid = has_thread ? member_as_task(event_value(event, KEY_TID)) : unused;
    row->pid = (uint32_t)pid.number;
    row->tid = (uint32_t)(has_thread && tid.number == ABSENT ? pid.number : tid.number);
    return place_member(maker, event, KEY_PID, pid) | place_member(maker, event, KEY_TID, tid);
}

/* The text of a string, until the next call. Clears `is_exact` if that would not give it back. */
static struct bytes text_of(struct row_maker *maker, struct bytes value, bool has_escapes,
                            bool *is_exact)
{
    struct bytes text = json_unquoted(value);
    *is_exact = json_is_string(value) && text.length <= LIMIT_NAME_LENGTH;
    if (has_escapes) {
        maker->scratch.length = 0;
        *is_exact &= json_put_text(&maker->scratch, value);
        text = buffer_bytes(&maker->scratch);
    }
    return bytes_head(text, LIMIT_NAME_LENGTH);
}

static uint8_t take_name(struct row_maker *maker, const struct trace_event *event,
                         struct sample *row, tbt_batch *batch)
{
    bool is_exact;
    struct bytes name = text_of(maker, event_value(event, KEY_NAME), event->has_escapes, &is_exact);
    row->stack = timeline_node(&maker->names, catalog_intern(batch->session->catalog, name), batch);
    return place_member(maker, event, KEY_NAME, (struct column_value){ABSENT, is_exact});
}

static void take_category(struct row_maker *maker, const struct trace_event *event,
                          struct sample *row, tbt_batch *batch)
{
    struct catalog *catalog = batch->session->catalog;
    bool is_exact;
    struct bytes text = text_of(maker, event->values[KEY_CATEGORY], event->has_escapes, &is_exact);
    if (!is_exact || text.length == 0) {
        event_keep_member(event, KEY_CATEGORY, &maker->others);
        return;
    }
    if (!maker->category_key)
        maker->category_key = catalog_intern_text(catalog, CATEGORY_LABEL);
    if (!bytes_equal(text, catalog_bytes(catalog, maker->category)))
        maker->category = catalog_intern(catalog, text);
    batch_add_label(batch, row,
                    (struct label){.key = maker->category_key, .text = maker->category});
}

/* A flow's plain id holds across processes, and an async event's within its own. */
static void take_id(const struct trace_event *event, struct sample *row, tbt_batch *batch)
{
    uint64_t id = 0;
    bool is_global = shape_is_flow(row->shape);
    struct json json = json_over(event->text);
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        if (words_equal(key, "id2")) {
            is_global = json_member(value, "global").length > 0;
            id ^= member_as_id(json_member(value, is_global ? "global" : "local"));
        } else if (words_equal(key, "id") || words_equal(key, "scope")) {
            id ^= member_as_id(value);
        }
    }
    row->marks |= is_global ? MARK_GLOBAL_ID : 0;
    if (id)
        batch_own_detail(batch, row)->id = id;
}

static void take_counter(const struct trace_event *event, struct sample *row, tbt_batch *batch)
{
    struct json json = json_over(event_value(event, KEY_ARGUMENTS));
    double number;
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        if (json_real(json_unquoted(value), &number)) {
            batch_own_detail(batch, row)->value = number;
            return;
        }
    }
}

static void take_task_name(struct row_maker *maker, const struct trace_event *event,
                           struct sample *row, tbt_batch *batch)
{
    struct bytes what = json_unquoted(event_value(event, KEY_NAME));
    struct bytes value = json_member(event_value(event, KEY_ARGUMENTS), "name");
    bool is_exact;
    uint32_t name = catalog_intern(batch->session->catalog, text_of(maker, value, true, &is_exact));
    row->thread_name = words_equal(what, "thread_name") ? name : 0;
    row->process_name = words_equal(what, "process_name") ? name : 0;
}

static void take_marks(struct row_maker *maker, const struct trace_event *event, struct sample *row,
                       tbt_batch *batch)
{
    struct bytes own = event->values[KEY_OWN];
    for (size_t i = 0; i < COUNT_OF(mark_keys); i++)
        row->marks |= json_member(own, mark_keys[i].key).length ? (uint16_t)mark_keys[i].mark : 0;
    struct column_value owner = member_as_task(json_member(own, OWNER_KEY));
    if (owner.is_exact && shape_is_on_thread(row->shape)) {
        row->marks |= MARK_FURTHER_TRACK;
        batch_own_detail(batch, row)->id = owner.number;
    } else {
        row->marks &= (uint16_t)~MARK_SPILLED;
    }
    if (!(row->marks & (MARK_TRUE_TIMES | MARK_FURTHER_TRACK)))
        event_keep_member(event, KEY_OWN, &maker->others);
    if (!(row->marks & MARK_TRUE_TIMES))
        return;
    struct row_detail *detail = batch_own_detail(batch, row);
    uint64_t length = member_as_time(json_member(own, "dur"), 0).number;
    detail->true_start = member_as_time(json_member(own, "ts"), maker->bias).number;
    detail->true_end = detail->true_start + (length == ABSENT ? 0 : length);
}

/* DevTools needs these in every part, to know which page the trace is of. */
static bool describes_page(struct bytes name)
{
    return bytes_start_with(name, "TracingStartedIn") ||
           words_equal(name, "FrameCommittedInBrowser") || words_equal(name, "SetLayerTreeId");
}

static void take_details(struct row_maker *maker, const struct trace_event *event,
                         struct sample *row, tbt_batch *batch)
{
    if (event->keys & 1U << KEY_CATEGORY)
        take_category(maker, event, row, batch);
    if (event->keys & 1U << KEY_OWN)
        take_marks(maker, event, row, batch);
    if (event->phase == '?')
        event_keep_member(event, KEY_PHASE, &maker->others);
    if (event->phase == 'M')
        take_task_name(maker, event, row, batch);
    else if (row->shape == SHAPE_STATE)
        batch_own_detail(batch, row)->id = member_as_id(
            json_member(json_member(event_value(event, KEY_ARGUMENTS), "data"), "frame"));
    else if (shape_has_id(row->shape))
        take_id(event, row, batch);
    if (row->shape == SHAPE_COUNTER)
        take_counter(event, row, batch);
}

void row_maker_add(struct row_maker *maker, const struct trace_event *event, tbt_batch *batch)
{
    struct sample row = BLANK_SAMPLE;
    struct bytes name = json_unquoted(event_value(event, KEY_NAME));
    row.shape = (uint16_t)shape_of_phase(event->phase);
    if (row.shape == SHAPE_INSTANT && describes_page(name))
        row.shape = SHAPE_STATE;
    row.event = timeline_event(&maker->names, kind_of_shape(row.shape), batch);
    struct trace_source source = {event->phase, take_times(maker, event, &row, batch),
                                  .arguments = event_value(event, KEY_ARGUMENTS)};
    if (!maker->only_counts) {
        bool has_thread = event->phase != 'M' || bytes_start_with(name, "thread_");
        source.flags |= take_task(maker, event, &row, has_thread);
        source.flags |= take_name(maker, event, &row, batch);
        take_details(maker, event, &row, batch);
        if (event->has_spaced_arguments) {
            maker->scratch.length = 0;
            json_put_compact(&maker->scratch, source.arguments);
            source.arguments = buffer_bytes(&maker->scratch);
        }
        source.members = buffer_bytes(&maker->others);
        row.source = trace_source_add(batch, &source);
    }
    batch->failed |= maker->others.failed || maker->scratch.failed;
    batch_add_sample(batch, &row);
}
