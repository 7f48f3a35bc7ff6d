/* Sorts markers by thread, by way of a spool, and writes them with the new tables' indexes. */
#include <inttypes.h>

#include "formats/firefox/writing/state.h"

enum {
    MARKER_BYTES_IN_MEMORY = 4 * MIB
};

struct marker_list *firefox_markers_of(struct firefox_writer *firefox, uint32_t run,
                                       uint64_t thread)
{
    uint64_t number =
        map_get(&firefox->marker_numbers, catalog_run(catalog_of(firefox), run)->id, thread);
    INVARIANT(!number || firefox->marker_lists.items);
    return number ? &firefox->marker_lists.items[number - 1] : NULL;
}

static void store_markers(struct firefox_writer *firefox)
{
    ARRAY_EACH(list, &firefox->marker_lists) {
        if (!list->held.length)
            continue;
        out_of(firefox)->failed |= !ARRAY_PUSH(&list->stored, value_spool_place(&firefox->markers));
        value_spool_put_text(&firefox->markers, buffer_bytes(&list->held));
        buffer_release(&list->held);
    }
    firefox->held_markers = 0;
}

void firefox_hold_marker(struct firefox_writer *firefox, uint32_t run, struct bytes source)
{
    uint64_t thread = firefox_marker_of(source).thread;
    struct marker_list *list = firefox_markers_of(firefox, run, thread);
    if (!list) {
        if (!ARRAY_PUSH(&firefox->marker_lists,
                        (struct marker_list){.thread = thread, .run = run}) ||
            !map_set(&firefox->marker_numbers, catalog_run(catalog_of(firefox), run)->id, thread,
                     firefox->marker_lists.count)) {
            out_of(firefox)->failed = true;
            return;
        }
        INVARIANT(firefox->marker_lists.items);
        list = ARRAY_LAST(&firefox->marker_lists);
    }
    /* The latest part of a recording has the most notes. */
    list->run = MAX(list->run, run);
    list->count++;
    buffer_put_blob(&list->held, source);
    out_of(firefox)->failed |= list->held.failed;
    firefox->held_markers += source.length;
    if (firefox->held_markers >= MARKER_BYTES_IN_MEMORY)
        store_markers(firefox);
}

static uint32_t place_stack(struct firefox_writer *firefox, uint32_t run, struct bytes frames)
{
    tbt_batch *batch = firefox->causes;
    batch_clear(batch);
    struct cursor cursor = cursor_over(frames, ORDER_LITTLE);
    while (cursor_left(&cursor) && firefox->path.count < LIMIT_STACK_DEPTH) {
        struct loose_frame frame = loose_frame_take(&cursor, catalog_of(firefox));
        batch->failed |= !ARRAY_PUSH(&firefox->path, loose_frame_add(batch, run, &frame));
    }
    struct sample row = {0};
    while (firefox->path.count)
        row.stack = batch_push_node(batch, row.stack, firefox->path.items[--firefox->path.count]);
    bool is_sound = !batch_failed(batch) && aggregator_start_batch(&firefox->base.tree, batch);
    uint32_t node = is_sound && row.stack ? aggregator_place(&firefox->base.tree, &row, false) : 0;
    out_of(firefox)->failed |= !is_sound || firefox->base.tree.sites.failed;
    return node;
}

static void put_cause(struct firefox_writer *firefox, uint32_t node, struct bytes cause)
{
    struct buffer *out = out_of(firefox);
    struct json json = json_over(cause);
    buffer_put_text(out, "{\"stack\":");
    firefox_put_stack(firefox, node);
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        if (words_equal(key, "stack"))
            continue;
        firefox_put_key(out, key);
        buffer_put(out, value);
    }
    buffer_put_u8(out, '}');
}

static void put_indexed(struct firefox_writer *firefox, struct bytes text)
{
    uint32_t string = catalog_intern(catalog_of(firefox), text);
    buffer_put_decimal(out_of(firefox), subset_add(firefox, &firefox->strings, string));
}

static void put_data(struct firefox_writer *firefox, uint32_t run,
                     const struct firefox_marker *marker)
{
    struct buffer *out = out_of(firefox);
    if (!marker->data.length) {
        buffer_put_text(out, "null");
        return;
    }
    struct bytes type = json_member(marker->data, "type");
    struct json json = json_over(marker->data);
    buffer_put_u8(out, '{');
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        firefox_put_key(out, key);
        if (words_equal(key, "cause") && bytes_start_with(value, "{")) {
            put_cause(firefox, place_stack(firefox, run, marker->stack), value);
        } else if (json_is_string(value) &&
                   string_fields_have(&firefox->string_fields, type, key)) {
            struct buffer text = {0};
            json_put_text(&text, value);
            put_indexed(firefox, buffer_bytes(&text));
            out->failed |= text.failed;
            buffer_release(&text);
        } else {
            buffer_put(out, value);
        }
    }
    buffer_put_u8(out, '}');
}

enum marker_column {
    MARKER_NAME,
    MARKER_DATA,
    MARKER_START,
    MARKER_END,
    MARKER_PHASE,
    MARKER_CATEGORY,
    MARKER_COLUMN_COUNT
};

static void put_cell(struct firefox_writer *firefox, uint32_t run, enum marker_column column,
                     struct bytes source)
{
    struct buffer *out = out_of(firefox);
    struct firefox_marker marker = firefox_marker_of(source);
    if (column == MARKER_NAME) {
        put_indexed(firefox, marker.head.name);
    } else if (column == MARKER_DATA) {
        put_data(firefox, run, &marker);
    } else if (column == MARKER_START || column == MARKER_END) {
        firefox_put_time(out, column == MARKER_START ? marker.start : marker.end);
    } else if (column == MARKER_PHASE) {
        buffer_put_decimal(out, marker.head.phase);
    } else {
        uint32_t category = firefox_category(firefox, run, marker.category);
        buffer_put_decimal(out, category == NO_INDEX ? firefox->default_category : category);
    }
}

static tbt_status put_column(struct firefox_writer *firefox, const struct marker_list *list,
                             enum marker_column column)
{
    const char *separator = "";
    for (size_t part = 0; part <= list->stored.count; part++) {
        struct bytes markers = buffer_bytes(&list->held);
        if (part < list->stored.count) {
            value_spool_seek(&firefox->markers, list->stored.items[part]);
            markers = value_spool_take_text(&firefox->markers);
        }
        for (struct cursor cursor = cursor_over(markers, ORDER_LITTLE); cursor_left(&cursor);
             separator = ",") {
            buffer_put_text(out_of(firefox), separator);
            put_cell(firefox, list->run, column, cursor_blob(&cursor));
            TRY(output_drain(firefox->base.base.output));
        }
        TRY(session_check(firefox->base.base.session));
    }
    return TBT_OK;
}

tbt_status firefox_put_markers(struct firefox_writer *firefox, struct marker_list *list)
{
    static const char *const keys[] = {"name", "data", "startTime", "endTime", "phase", "category"};
    struct buffer *out = out_of(firefox);
    buffer_printf(out, ",\"markers\":{\"length\":%" PRIu64, list ? list->count : 0);
    for (enum marker_column column = 0; column < MARKER_COLUMN_COUNT; column++) {
        buffer_printf(out, ",\"%s\":[", keys[column]);
        if (list)
            TRY(put_column(firefox, list, column));
        buffer_put_u8(out, ']');
    }
    buffer_put_u8(out, '}');
    if (list)
        list->is_written = true;
    return TBT_OK;
}
