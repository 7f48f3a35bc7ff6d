/* Makes a record of each marker, with the strings and the stack that it refers to. Gecko's markers
 * become what the processed format has. */
#include "formats/firefox/reading/state.h"
#include "libtrace/base/escape.h"

enum {
    LONGEST_MARKER_STACK = MIB,
};

void firefox_put_shifted(struct buffer *out, struct bytes value, int64_t shift)
{
    int64_t time = shift ? firefox_time_sum(cell_time(value), shift) : NO_TIME;
    if (time == NO_TIME)
        json_put_compact(out, value);
    else
        firefox_put_time(out, time);
}

static void keep_stack(struct firefox_reader *firefox, uint32_t stack)
{
    const struct firefox_tables *tables = &firefox->tables;
    struct buffer *out = &firefox->scratch;
    out->length = 0;
    for (; stack < tables->stacks.count && out->length < LONGEST_MARKER_STACK;
         stack = tables->stacks.items[stack].caller) {
        uint32_t frame = tables->stacks.items[stack].frame;
        loose_frame_put(out, firefox->catalog,
                        frame < tables->frames.count ? &tables->frames.items[frame]
                                                     : &(struct loose_frame){.address = ABSENT});
    }
}

static struct bytes element_at(struct bytes list, uint32_t index)
{
    struct json json = json_over(list);
    for (struct bytes value; json_next_element(&json, &value); index--) {
        if (index == 0)
            return value;
    }
    return bytes_of(NULL, 0);
}

/* Gecko's `stack` is a thread with one sample. */
static void put_gecko_cause(struct firefox_reader *firefox, struct bytes thread, int64_t shift)
{
    struct buffer *out = &firefox->data;
    struct bytes samples = json_member(thread, "samples");
    struct bytes schema = json_member(samples, "schema");
    struct bytes row = element_at(json_member(samples, "data"), 0);
    struct bytes tid = json_member(thread, "tid");
    int64_t time = cell_time(element_at(row, cell_index(json_member(schema, "time"))));
    keep_stack(firefox, cell_index(element_at(row, cell_index(json_member(schema, "stack")))));
    firefox_put_key(out, bytes_of_text("cause"));
    buffer_put_text(out, "{\"stack\":null");
    if (tid.length) {
        buffer_put_text(out, ",\"tid\":");
        json_put_compact(out, tid);
    }
    if (time != NO_TIME) {
        buffer_put_text(out, ",\"time\":");
        firefox_put_time(out, firefox_time_sum(time, shift));
    }
    buffer_put_u8(out, '}');
}

static bool is_time_key(struct bytes type, struct bytes key)
{
    return words_equal(key, "startTime") || words_equal(key, "endTime") ||
           (words_equal(type, "\"Network\"") &&
            (bytes_end_with(key, "Start") || bytes_end_with(key, "End")));
}

static void keep_data(struct firefox_reader *firefox, struct bytes data, int64_t shift)
{
    /* The profiler expects these payloads in a processed form, and shows other types as they are.
     */
    static const char *const unprocessed[] = {"\"GCMajor\"", "\"GCSlice\"", NULL};
    struct buffer *out = &firefox->data;
    bool is_gecko = firefox->rows.table->has_schema;
    struct bytes type = json_member(data, "type");
    struct json json = json_over(data);
    buffer_put_u8(out, '{');
    for (struct bytes key, value, string; json_next_member(&json, &key, &value);) {
        if (is_gecko && words_equal(key, "stack") && bytes_start_with(value, "{")) {
            put_gecko_cause(firefox, value, shift);
            continue;
        }
        firefox_put_key(out, key);
        if (!is_gecko && words_equal(key, "cause"))
            keep_stack(firefox, cell_index(json_member(value, "stack")));
        if (is_gecko && words_equal(key, "type") && firefox_key_is_among(value, unprocessed)) {
            buffer_put_text(out, "\"Gecko");
            buffer_put(out, bytes_after(value, 1));
        } else if (cell_index(value) == NO_INDEX ||
                   !string_fields_have(&firefox->string_fields, type, key)) {
            firefox_put_shifted(out, value, is_time_key(type, key) ? shift : 0);
        } else if (firefox_string(firefox, value, &string)) {
            escape_json(out, string);
        } else {
            buffer_put_text(out, "null");
        }
    }
    buffer_put_u8(out, '}');
}

/* Old versions have one time, and the rest in the data. */
static void find_old_times(struct firefox_marker *marker, struct bytes time, struct bytes data)
{
    struct bytes interval = json_member(data, "interval");
    int64_t start = cell_time(json_member(data, "startTime"));
    int64_t end = cell_time(json_member(data, "endTime"));
    marker->start = cell_time(time);
    marker->head.phase = PHASE_INSTANT;
    if (words_equal(interval, "\"start\"")) {
        marker->head.phase = PHASE_START;
    } else if (words_equal(interval, "\"end\"")) {
        marker->head.phase = PHASE_END;
        marker->end = marker->start;
        marker->start = NO_TIME;
    } else if (start != NO_TIME && end != NO_TIME && start != end) {
        marker->head.phase = PHASE_INTERVAL;
        marker->start = start;
        marker->end = end;
    }
}

void firefox_add_marker(struct firefox_reader *firefox, const struct firefox_thread *thread,
                        tbt_batch *batch)
{
    const struct firefox_table *table = firefox->rows.table;
    const struct bytes *cells = firefox->rows.cells;
    struct bytes data = cells[table->has_schema ? CELL_PAYLOAD : CELL_DATA];
    struct firefox_marker marker = {.head = {.pid = thread->row.pid,
                                             .tid = thread->row.tid,
                                             .phase = cell_index(cells[CELL_PHASE])},
                                    .thread = thread->number,
                                    .start = cell_time(cells[CELL_START]),
                                    .end = cell_time(cells[CELL_END]),
                                    .category = cell_index(cells[CELL_MARKER_CATEGORY])};
    if (firefox_table_has(table, CELL_MARKER_TIME))
        find_old_times(&marker, cells[CELL_MARKER_TIME], data);
    marker.start = firefox_time_sum(marker.start, thread->shift);
    marker.end = firefox_time_sum(marker.end, thread->shift);
    if (marker.head.phase > PHASE_END)
        marker.head.phase = marker.end == NO_TIME ? PHASE_INSTANT : PHASE_INTERVAL;
    if (!firefox_string(firefox, cells[CELL_MARKER_NAME], &marker.head.name)) {
        firefox_flaw(firefox, "a marker's name is missing, so the marker is left out");
        return;
    }
    firefox->data.length = firefox->scratch.length = firefox->source.length = 0;
    if (bytes_start_with(data, "{"))
        keep_data(firefox, data, thread->shift);
    marker.data = buffer_bytes(&firefox->data);
    marker.stack = buffer_bytes(&firefox->scratch);
    firefox_marker_put(&firefox->source, &marker);
    if (firefox->source.length > LIMIT_RECORD_SIZE) {
        firefox_flaw(firefox, "a marker is too large, and is left out");
        return;
    }
    int64_t time =
        marker.head.phase == PHASE_END || marker.start == NO_TIME ? marker.end : marker.start;
    struct record record = {.kind = RECORD_NATIVE, .run = firefox->run};
    record.time = time > -firefox->bias ? (uint64_t)(time + firefox->bias) : 0;
    batch_add_record(batch, record, buffer_bytes(&firefox->source));
}
