/* The layouts of notes, styles, loose frames and markers. */
#include "formats/firefox/structure/carried.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    KEY_SIZE = 48,
    STYLE_SCRIPT = 1,
    STYLE_MATTERS = 2,
};

static const char *note_key(char key[KEY_SIZE], enum note_series series, uint64_t number)
{
    static const char *const names[] = {"library", "page", "schema", "style", "thread"};
    snprintf(key, KEY_SIZE, FIREFOX_FORMAT ".%s.%" PRIu64, names[series], number);
    return key;
}

void firefox_note_set(struct catalog *catalog, uint32_t run, enum note_series series,
                      uint64_t number, struct bytes note)
{
    char key[KEY_SIZE];
    run_set(catalog, run, note_key(key, series, number), note);
}

struct bytes firefox_note(const struct catalog *catalog, uint32_t run, enum note_series series,
                          uint64_t number)
{
    char key[KEY_SIZE];
    return run_bytes(catalog, run, note_key(key, series, number));
}

uint64_t firefox_thread_number(const struct catalog *catalog, const struct sample *row,
                               uint32_t event_name)
{
    uint64_t hash = hash_pair((uint64_t)row->pid << 32 | row->tid,
                              (uint64_t)row->process_life << LIFE_BITS | row->thread_life);
    hash = hash_bytes(hash, catalog_bytes(catalog, row->thread_name));
    return hash_bytes(hash, catalog_bytes(catalog, event_name));
}

static void put_string(struct buffer *out, const struct catalog *catalog, uint32_t string)
{
    buffer_put_blob(out, catalog_bytes(catalog, string));
}

static uint32_t take_string(struct cursor *cursor, struct catalog *catalog)
{
    return catalog_intern(catalog, cursor_blob(cursor));
}

static void put_index(struct buffer *out, uint32_t index)
{
    buffer_put_varint(out, (uint32_t)(index + 1));
}

static uint32_t take_index(struct cursor *cursor)
{
    return (uint32_t)cursor_varint(cursor) - 1;
}

void frame_style_put(struct buffer *out, const struct catalog *catalog,
                     const struct frame_style *style)
{
    put_index(out, style->category);
    put_index(out, style->subcategory);
    put_index(out, style->resource_type);
    buffer_put_varint(out, style->inline_depth);
    buffer_put_varint(out, style->library);
    buffer_put_varint(out, style->window);
    buffer_put_varint(out, (style->is_script ? STYLE_SCRIPT : 0U) |
                               (style->matters_to_scripts ? STYLE_MATTERS : 0U));
    put_string(out, catalog, style->resource_name);
    put_string(out, catalog, style->resource_host);
    put_string(out, catalog, style->implementation);
}

struct frame_style frame_style_of(struct catalog *catalog, struct bytes note)
{
    struct cursor cursor = cursor_over(note, ORDER_LITTLE);
    struct frame_style style = {.category = take_index(&cursor)};
    style.subcategory = take_index(&cursor);
    style.resource_type = take_index(&cursor);
    style.inline_depth = (uint32_t)cursor_varint(&cursor);
    style.library = (uint32_t)cursor_varint(&cursor);
    style.window = cursor_varint(&cursor);
    uint64_t flags = cursor_varint(&cursor);
    style.is_script = flags & STYLE_SCRIPT;
    style.matters_to_scripts = flags & STYLE_MATTERS;
    style.resource_name = take_string(&cursor, catalog);
    style.resource_host = take_string(&cursor, catalog);
    style.implementation = take_string(&cursor, catalog);
    return style;
}

uint32_t loose_frame_add(tbt_batch *batch, uint32_t run, const struct loose_frame *frame)
{
    struct mapping mapping = {
        .module = frame->module, .run = run, .pid = ABSENT_ID, .flags = frame->flags};
    bool has_address = frame->address != ABSENT;
    struct frame added = {.address = has_address ? frame->address : 0,
                          .symbol = frame->symbol,
                          .form = has_address ? FRAME_OFFSET : FRAME_NAME};
    if (frame->module || frame->flags)
        added.mapping = batch_add_mapping(batch, &mapping);
    return batch_add_frame(batch, &added);
}

void loose_frame_put(struct buffer *out, const struct catalog *catalog,
                     const struct loose_frame *frame)
{
    const struct symbol *symbol = catalog_symbol(catalog, frame->symbol);
    buffer_put_varint(out, frame->flags);
    buffer_put_varint(out, frame->address + 1);
    put_string(out, catalog, catalog_module(catalog, frame->module)->path);
    put_string(out, catalog, catalog_module(catalog, frame->module)->build_id);
    put_string(out, catalog, symbol->name);
    if (!symbol->name)
        return;
    put_string(out, catalog, symbol->file);
    put_string(out, catalog, symbol->system_name);
    buffer_put_varint(out, symbol->start + 1);
    buffer_put_varint(out, symbol->line);
    buffer_put_varint(out, symbol->start_line);
    buffer_put_varint(out, symbol->column);
}

struct loose_frame loose_frame_take(struct cursor *cursor, struct catalog *catalog)
{
    struct loose_frame frame = {.flags = (uint32_t)cursor_varint(cursor)};
    frame.address = cursor_varint(cursor) - 1;
    struct module module = {.path = take_string(cursor, catalog)};
    module.build_id = take_string(cursor, catalog);
    frame.module = module.path ? catalog_intern_module(catalog, module) : 0;
    struct symbol symbol = {.name = take_string(cursor, catalog)};
    if (!symbol.name)
        return frame;
    symbol.file = take_string(cursor, catalog);
    symbol.system_name = take_string(cursor, catalog);
    symbol.start = cursor_varint(cursor) - 1;
    symbol.line = (uint32_t)cursor_varint(cursor);
    symbol.start_line = (uint32_t)cursor_varint(cursor);
    symbol.column = (uint32_t)cursor_varint(cursor);
    frame.symbol = catalog_intern_symbol(catalog, symbol);
    return frame;
}

void firefox_marker_put(struct buffer *out, const struct firefox_marker *marker)
{
    buffer_put_blob(out, marker->head.name);
    buffer_put_varint(out, marker->head.pid);
    buffer_put_varint(out, marker->head.tid);
    buffer_put_varint(out, marker->head.phase);
    buffer_put_varint(out, marker->thread);
    buffer_put_delta(out, (uint64_t)marker->start);
    buffer_put_delta(out, (uint64_t)marker->end);
    put_index(out, marker->category);
    buffer_put_blob(out, marker->data);
    buffer_put_blob(out, marker->stack);
}

struct firefox_marker firefox_marker_of(struct bytes source)
{
    struct cursor cursor = cursor_over(source, ORDER_LITTLE);
    struct firefox_marker marker = {.head = marker_take_head(&cursor)};
    marker.thread = cursor_varint(&cursor);
    marker.start = (int64_t)cursor_delta(&cursor);
    marker.end = (int64_t)cursor_delta(&cursor);
    marker.category = take_index(&cursor);
    marker.data = cursor_blob(&cursor);
    marker.stack = cursor_blob(&cursor);
    return marker;
}

bool string_fields_learn(struct map *fields, struct bytes schema)
{
    static const char *const formats[] = {"unique-string", "flow-id", "terminating-flow-id", NULL};
    uint64_t type = hash_bytes(0, json_member(schema, "name"));
    struct bytes list = json_member(schema, "fields");
    struct json json = json_over(list.length ? list : json_member(schema, "data"));
    for (struct bytes field; json_next_element(&json, &field);) {
        if (firefox_key_is_among(json_unquoted(json_member(field, "format")), formats) &&
            !map_entry(fields, type, hash_bytes(0, json_unquoted(json_member(field, "key")))))
            return false;
    }
    return true;
}

bool string_fields_have(const struct map *fields, struct bytes type, struct bytes key)
{
    return (words_equal(type, "\"CompositorScreenshot\"") && words_equal(key, "url")) ||
           map_find(fields, hash_bytes(0, type), hash_bytes(0, key));
}

void firefox_put_key(struct buffer *out, struct bytes key)
{
    buffer_put_text(out, out->length && out->data[out->length - 1] == '{' ? "\"" : ",\"");
    buffer_put(out, key);
    buffer_put_text(out, "\":");
}

void firefox_put_time(struct buffer *out, int64_t nanoseconds)
{
    if (nanoseconds == NO_TIME) {
        buffer_put_text(out, "null");
        return;
    }
    buffer_put_text(out, nanoseconds < 0 ? "-" : "");
    buffer_put_fixed(out, (uint64_t)(nanoseconds < 0 ? -nanoseconds : nanoseconds), NS_PER_MS);
}

bool firefox_key_is_among(struct bytes key, const char *const *list)
{
    while (*list && !words_equal(key, *list))
        list++;
    return *list;
}
