/* The events of a .tb6. A sample names its event by the id in the event's counter block, which is
 * not the event's place in the table. */
#include "formats/vtune/file.h"

enum {
    TABLE_HEADER_SIZE = 16,
    EVENT_BASED_SAMPLING = 2023,
};

struct vtune_event {
    struct bytes name;
    uint32_t id;
    uint32_t period;
    uint32_t period_copy;
    uint8_t group; /* 0: always counting */
    bool is_sampled;
};

bool tb6_starts_events(struct bytes bytes)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    uint32_t count = cursor_u32(&cursor);
    if (count == 0 || count > TB6_EVENT_IDS || cursor_u32(&cursor) != 1 || cursor_u64(&cursor) != 0)
        return false;
    cursor_skip(&cursor, 44);
    return cursor_u32(&cursor) == EVENT_BASED_SAMPLING;
}

static bool decode_event(struct bytes table, size_t index, struct vtune_event *event)
{
    struct cursor cursor =
        cursor_over(bytes_after(table, TABLE_HEADER_SIZE + index * TB6_EVENT_SIZE), ORDER_LITTLE);
    uint32_t name = cursor_u32(&cursor);
    uint32_t name_size = cursor_u32(&cursor);
    cursor_seek(&cursor, 36);
    uint32_t block = cursor_u32(&cursor);
    cursor_seek(&cursor, 44);
    event->is_sampled = cursor_u32(&cursor) == EVENT_BASED_SAMPLING;
    cursor_seek(&cursor, 53);
    event->group = cursor_u8(&cursor);
    cursor_seek(&cursor, 56);
    event->period = cursor_u32(&cursor);
    event->name = tb6_text(bytes_after(table, name));

    struct cursor counter = cursor_over(bytes_after(table, block), ORDER_LITTLE);
    cursor_seek(&counter, 4);
    event->id = cursor_u32(&counter);
    cursor_seek(&counter, 16);
    event->period_copy = cursor_u32(&counter);
    return !cursor.failed && !counter.failed && block >= TABLE_HEADER_SIZE && event->name.length &&
           event->name.length + 1 == name_size && event->id < TB6_EVENT_IDS && event->period &&
           event->period == event->period_copy;
}

/* The sample files of one result share their events. */
static uint32_t add_event(struct tb6_file *file, struct event event)
{
    struct catalog *catalog = file->session->catalog;
    ARRAY_EACH(number, &catalog_run(catalog, file->run)->events) {
        const struct event *known = catalog_event(catalog, *number);
        if (known->name == event.name && known->period == event.period)
            return *number;
    }
    event.run = file->run;
    return catalog_add_event(catalog, event);
}

void tb6_guess_event(struct tb6_file *file, uint8_t id)
{
    struct buffer name = {0};
    buffer_printf(&name, "event-%u", id);
    struct catalog *catalog = file->session->catalog;
    struct event event = {.name = catalog_intern(catalog, buffer_bytes(&name)),
                          .flags = EVENT_NAME_GUESSED,
                          .period = file->common_period};
    catalog->failed |= name.failed;
    buffer_release(&name);
    file->events[id] = (struct tb6_event){add_event(file, event), 1};
}

static void decode_events(struct tb6_file *file, struct bytes table)
{
    /* The directory has a second copy of the count. */
    struct cursor cursor = cursor_over(table, ORDER_LITTLE);
    uint64_t count = cursor_u32(&cursor);
    bool is_sound = count > 0 && count <= TB6_EVENT_IDS;
    count =
        MIN(MAX(is_sound ? count : 0, file->sections[TB6_EVENTS].count), (uint64_t)TB6_EVENT_IDS);

    struct vtune_event event;
    uint32_t groups = 1;
    for (size_t i = 0; i < count; i++) {
        if (decode_event(table, i, &event))
            groups = MAX(groups, event.group);
        /* Names and ids stand apart from the records, and can be lost without them. */
        bool agrees =
            event.is_sampled && event.group == 0 && (i == 0 || event.period == file->common_period);
        file->common_period = agrees ? event.period : 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (!decode_event(table, i, &event) || file->events[event.id].number) {
            is_sound = false;
            continue;
        }
        /* The groups take turns, so each of their events counted for that share of the time. */
        uint32_t name = catalog_intern(file->session->catalog, event.name);
        file->events[event.id] = (struct tb6_event){
            add_event(file, (struct event){.name = name, .period = event.period}),
            event.group ? groups : 1};
    }
    if (!is_sound)
        tb6_report_table(file, TB6_EVENTS, false, "the table of events is damaged");
}

tbt_status tb6_load_events(struct tb6_file *file)
{
    struct buffer table = {0};
    tbt_status status = tb6_read_section(file, TB6_EVENTS, &table);
    if (status == TBT_OK)
        decode_events(file, buffer_bytes(&table));
    buffer_release(&table);
    return status;
}
