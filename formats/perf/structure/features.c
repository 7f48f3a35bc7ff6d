/* The header features. */
#include "formats/perf/structure/features.h"

#include <stdio.h>
#include <time.h>

#include "libtrace/model/items.h"

enum {
    STRING_ALIGNMENT = 64,
    CLOCK_DATA_VERSION = 1,
    BUILD_ID_FIELD = 24,
    BUILD_ID_FIXED_PART = RECORD_HEADER_SIZE + 4 + BUILD_ID_FIELD,
};

static const struct {
    enum feature feature;
    const char *property;
} text_features[] = {
    {FEATURE_HOST, PROPERTY_HOST},
    {FEATURE_OS_RELEASE, PROPERTY_OS_RELEASE},
    {FEATURE_ARCHITECTURE, PROPERTY_ARCHITECTURE},
    {FEATURE_CPU, PROPERTY_CPU},
};

struct feature_key {
    char text[sizeof "perf.feature.4294967295"];
};

static struct feature_key key_of(unsigned feature)
{
    struct feature_key key;
    (void)snprintf(key.text, sizeof key.text, "perf.feature.%u", feature);
    return key;
}

void feature_put(struct feature_set *features, struct catalog *catalog, unsigned feature,
                 struct bytes content)
{
    struct buffer marked = {0};
    buffer_put_u8(&marked, 1);
    buffer_put(&marked, content);
    catalog->failed |= marked.failed;
    features->of[feature] = catalog_intern(catalog, buffer_bytes(&marked));
    buffer_release(&marked);
}

struct bytes feature_get(const struct feature_set *features, const struct catalog *catalog,
                         unsigned feature)
{
    return bytes_after(catalog_bytes(catalog, features->of[feature]), 1);
}

struct bytes feature_take_string(struct cursor *cursor)
{
    struct bytes padded = cursor_bytes(cursor, cursor_u32(cursor));
    struct bytes text = bytes_before_nul(padded);
    if (text.length == padded.length)
        cursor_fail(cursor);
    return text;
}

static size_t padding_after(struct bytes text)
{
    return STRING_ALIGNMENT - text.length % STRING_ALIGNMENT;
}

void feature_put_string(struct buffer *out, struct bytes text)
{
    buffer_put_u32(out, (uint32_t)(text.length + padding_after(text)));
    buffer_put(out, text);
    buffer_put_zeros(out, padding_after(text));
}

static void store_command(struct cursor cursor, struct catalog *catalog, uint32_t run)
{
    struct buffer command = {0};
    for (uint32_t left = cursor_u32(&cursor); left > 0 && !cursor.failed; left--) {
        buffer_put_text(&command, command.length ? " " : "");
        buffer_put(&command, feature_take_string(&cursor));
    }
    catalog->failed |= command.failed;
    run_set(catalog, run, PROPERTY_COMMAND, buffer_bytes(&command));
    buffer_release(&command);
}

static void store_recorder(struct cursor cursor, struct catalog *catalog, uint32_t run)
{
    struct bytes version = feature_take_string(&cursor);
    struct buffer recorder = {0};
    buffer_put_text(&recorder, version.length ? "perf " : "perf");
    buffer_put(&recorder, version);
    catalog->failed |= recorder.failed;
    run_set(catalog, run, PROPERTY_RECORDER, buffer_bytes(&recorder));
    buffer_release(&recorder);
}

void feature_put_clock(struct feature_set *features, struct catalog *catalog, enum byte_order order,
                       uint64_t wall, uint64_t time)
{
    struct buffer data = {.order = order};
    buffer_put_u32(&data, CLOCK_DATA_VERSION);
    buffer_put_u32(&data, CLOCK_MONOTONIC);
    buffer_put_u64(&data, wall);
    buffer_put_u64(&data, time);
    catalog->failed |= data.failed;
    feature_put(features, catalog, FEATURE_CLOCK_DATA, buffer_bytes(&data));
    buffer_release(&data);
}

static void store_wall_times(struct cursor clock, struct cursor range, struct catalog *catalog,
                             uint32_t run)
{
    cursor_skip(&clock, WORD);
    uint64_t wall = cursor_u64(&clock);
    uint64_t offset = wall - cursor_u64(&clock);
    uint64_t first = cursor_u64(&range);
    uint64_t last = cursor_u64(&range);
    if (!clock.failed)
        run_set_number(catalog, run, PROPERTY_WALL_OFFSET, offset);
    if (clock.failed || first == 0 || last >= OFF_CPU_TIME)
        return;
    run_set_number(catalog, run, PROPERTY_WALL_START, first + offset);
    run_set_number(catalog, run, PROPERTY_WALL_END, last + offset);
}

static struct cursor cursor_at(const struct feature_set *features, const struct catalog *catalog,
                               uint32_t run, unsigned feature)
{
    return cursor_over(feature_get(features, catalog, feature), catalog_run(catalog, run)->order);
}

void features_store(const struct feature_set *features, struct catalog *catalog, uint32_t run)
{
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        if (features->of[feature])
            run_set(catalog, run, key_of(feature).text,
                    catalog_bytes(catalog, features->of[feature]));
    }
    for (size_t i = 0; i < COUNT_OF(text_features); i++) {
        struct cursor cursor = cursor_at(features, catalog, run, text_features[i].feature);
        struct bytes text = feature_take_string(&cursor);
        if (text.length)
            run_set(catalog, run, text_features[i].property, text);
    }
    struct cursor cpus = cursor_at(features, catalog, run, FEATURE_CPU_COUNT);
    cursor_skip(&cpus, sizeof(uint32_t));
    uint32_t online = cursor_u32(&cpus);
    if (online)
        run_set_number(catalog, run, PROPERTY_CPU_COUNT, online);
    if (features->of[FEATURE_COMMAND])
        store_command(cursor_at(features, catalog, run, FEATURE_COMMAND), catalog, run);
    store_recorder(cursor_at(features, catalog, run, FEATURE_VERSION), catalog, run);
    store_wall_times(cursor_at(features, catalog, run, FEATURE_CLOCK_DATA),
                     cursor_at(features, catalog, run, FEATURE_SAMPLE_TIME), catalog, run);
}

void features_load(struct feature_set *features, const struct catalog *catalog, uint32_t run)
{
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        struct bytes marked = run_bytes(catalog, run, key_of(feature).text);
        features->of[feature] = marked.length ? strings_find(&catalog->strings, marked) : 0;
    }
}

struct bytes feature_of_run(const struct catalog *catalog, uint32_t run, unsigned feature)
{
    return bytes_after(run_bytes(catalog, run, key_of(feature).text), 1);
}

void features_describe(struct feature_set *features, struct catalog *catalog, uint32_t run,
                       enum byte_order order)
{
    struct buffer content = {.order = order};
    for (size_t i = 0; i <= COUNT_OF(text_features); i++) {
        bool is_command = i == COUNT_OF(text_features);
        struct bytes text =
            run_bytes(catalog, run, is_command ? PROPERTY_COMMAND : text_features[i].property);
        if (text.length == 0)
            continue;
        content.length = 0;
        if (is_command)
            buffer_put_u32(&content, 1);
        feature_put_string(&content, text);
        feature_put(features, catalog, is_command ? FEATURE_COMMAND : text_features[i].feature,
                    buffer_bytes(&content));
    }
    catalog->failed |= content.failed;
    buffer_release(&content);
}

bool build_id_take(struct cursor *cursor, struct build_id_entry *entry)
{
    struct cursor header = *cursor;
    cursor_skip(&header, sizeof(uint32_t));
    uint16_t misc = cursor_u16(&header);
    entry->whole = cursor_bytes(cursor, cursor_u16(&header));
    entry->is_kernel = (misc & MISC_MODE_MASK) == MODE_KERNEL;

    struct cursor fields = cursor_over(entry->whole, cursor->order);
    cursor_seek(&fields, BUILD_ID_FIXED_PART - BUILD_ID_FIELD);
    entry->id = cursor_bytes(&fields, LONGEST_BUILD_ID);
    uint8_t length = cursor_u8(&fields);
    if (misc & MISC_BUILD_ID_SIZE)
        entry->id = bytes_head(entry->id, length);
    cursor_seek(&fields, BUILD_ID_FIXED_PART);
    entry->path = bytes_before_nul(cursor_rest(&fields));
    if (fields.failed || (misc & MISC_BUILD_ID_SIZE && length > LONGEST_BUILD_ID))
        cursor_fail(cursor);
    return !cursor->failed;
}

void build_id_put(struct buffer *out, const struct build_id_entry *entry)
{
    struct bytes id = bytes_head(entry->id, LONGEST_BUILD_ID);
    struct bytes path = bytes_head(entry->path, LARGEST_RECORD / 2);
    buffer_put_u32(out, 0);
    buffer_put_u16(out, MISC_BUILD_ID_SIZE | (entry->is_kernel ? MODE_KERNEL : MODE_USER));
    buffer_put_u16(out, (uint16_t)(BUILD_ID_FIXED_PART + path.length + padding_after(path)));
    buffer_put_u32(out, ABSENT_ID);
    buffer_put(out, id);
    buffer_put_zeros(out, LONGEST_BUILD_ID - id.length);
    buffer_put_u8(out, (uint8_t)id.length);
    buffer_put_zeros(out, BUILD_ID_FIELD - LONGEST_BUILD_ID - 1);
    buffer_put(out, path);
    buffer_put_zeros(out, padding_after(path));
}

struct described_event {
    struct bytes attr;
    struct bytes name;
    struct bytes ids;
};

static bool take_described(struct cursor *cursor, uint32_t attr_size, struct described_event *event)
{
    event->attr = cursor_bytes(cursor, attr_size);
    uint32_t id_count = cursor_u32(cursor);
    event->name = feature_take_string(cursor);
    event->ids = cursor_items(cursor, id_count, WORD);
    struct perf_attr attr;
    return !cursor->failed && attr_decode(event->attr, cursor->order, &attr) &&
           attr.size <= attr_size;
}

bool events_are_well_formed(struct cursor cursor)
{
    uint32_t count = cursor_u32(&cursor);
    uint32_t attr_size = cursor_u32(&cursor);
    struct described_event event;
    for (uint32_t i = 0; i < count; i++) {
        if (!take_described(&cursor, attr_size, &event))
            return false;
    }
    return count > 0;
}

bool layout_add_described(struct perf_layout *layout, tbt_session *session, struct bytes feature)
{
    struct cursor cursor = cursor_over(feature, layout->order);
    if (!events_are_well_formed(cursor))
        return false;
    uint32_t count = cursor_u32(&cursor);
    uint32_t attr_size = cursor_u32(&cursor);
    for (struct described_event event; count > 0; count--) {
        take_described(&cursor, attr_size, &event);
        if (!layout_add(layout, session, event.attr, event.ids,
                        catalog_intern(session->catalog, event.name)))
            return false;
    }
    return true;
}

void layout_take_names(struct perf_layout *layout, tbt_session *session, struct bytes feature)
{
    struct perf_layout described = {.order = layout->order};
    if (layout_add_described(&described, session, feature) &&
        described.events.count == layout->events.count) {
        for (size_t i = 0; i < layout->events.count; i++)
            layout->events.items[i].name = described.events.items[i].name;
    }
    layout_release(&described);
}

void layout_describe(const struct perf_layout *layout, const struct catalog *catalog,
                     struct buffer *out)
{
    buffer_put_u32(out, (uint32_t)layout->events.count);
    buffer_put_u32(out, layout->events.count ? layout->events.items[0].attr.size : 0);
    ARRAY_EACH(event, &layout->events) {
        attr_encode(&event->attr, out);
        buffer_put_u32(out, (uint32_t)(event->ids.length / WORD));
        feature_put_string(out, catalog_bytes(catalog, event->name));
        buffer_put(out, event->ids);
    }
}
