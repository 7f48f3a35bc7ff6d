/* Each sample weighs 1, as in Perfetto's flame graphs. Its running count stays in its packet. */
#include "formats/perfetto/reading/perf_sample.h"

#include "libtrace/stages/symbols/demangle.h"

enum {
    DEFAULTS_TIMEBASE = 1,
    TIMEBASE_COUNTER = 4,
    TIMEBASE_NAME = 10,
};

static uint32_t event_of(struct perfetto_reader *reader)
{
    static const char *const counters[] = {
        [1] = "cpu-clock", "page-faults", "task-clock", [10] = "cycles", "instructions"};
    struct catalog *catalog = catalog_of(reader);
    struct bytes timebase =
        wire_find(wire_find(buffer_bytes(&reader->sequence->defaults), DEFAULTS_PERF).bytes,
                  DEFAULTS_TIMEBASE)
            .bytes;
    uint64_t counter = wire_find(timebase, TIMEBASE_COUNTER).value;
    struct bytes text = bytes_head(wire_find(timebase, TIMEBASE_NAME).bytes, LIMIT_NAME_LENGTH);
    if (!text.length || reader->sample_events.entries.count >= LIMIT_EVENTS / 2)
        text = bytes_of_text(counter < COUNT_OF(counters) && counters[counter] ? counters[counter]
                                                                               : "samples");
    uint32_t name = catalog_intern(catalog, text);
    struct map_entry *event = map_entry(&reader->sample_events, name, 0);
    reader->batch->failed |= !event;
    if (event && !event->value) {
        event->value =
            catalog_add_event(catalog, (struct event){.run = reader->names.run, .name = name});
        batch_announce_run(reader->batch, reader->names.run);
    }
    return event ? (uint32_t)event->value : 0;
}

/* A copy, since looking up what an entry refers to may move it. The caller releases it. */
static struct buffer copy_of(struct perfetto_reader *reader, const struct interned_entry *entry)
{
    struct buffer copy = {0};
    buffer_put(&copy, sequence_entry_fields(reader->sequence, entry));
    reader->batch->failed |= copy.failed;
    return copy;
}

static uint32_t module_of(struct perfetto_reader *reader, uint64_t id)
{
    struct catalog *catalog = catalog_of(reader);
    struct sequence *sequence = reader->sequence;
    struct interned_entry *entry = sequence_entry(sequence, TABLE_MAPPINGS, id);
    if (!entry || entry->meaning)
        return entry ? entry->meaning : 0;
    struct buffer mapping = copy_of(reader, entry);
    struct buffer *path = &reader->text;
    path->length = 0;
    WIRE_EACH(field, buffer_bytes(&mapping)) {
        for (uint64_t part; field->number == MAPPED_PATH && path->length < LIMIT_NAME_LENGTH &&
                            wire_take_value(field, &part);) {
            struct bytes text =
                catalog_bytes(catalog, sequence_string(sequence, catalog, TABLE_PATHS, part));
            buffer_put_text(path, !path->length && bytes_start_with(text, "[") ? "" : "/");
            buffer_put(path, text);
        }
    }
    struct module module = {
        catalog_intern(catalog, buffer_bytes(path)),
        sequence_string(sequence, catalog, TABLE_BUILD_IDS,
                        wire_find(buffer_bytes(&mapping), MAPPED_BUILD_ID).value)};
    buffer_release(&mapping);
    entry = sequence_entry(sequence, TABLE_MAPPINGS, id);
    return entry && module.path ? (entry->meaning = catalog_intern_module(catalog, module)) : 0;
}

static uint32_t symbol_of(struct perfetto_reader *reader, uint64_t id)
{
    struct catalog *catalog = catalog_of(reader);
    uint32_t name = sequence_string(reader->sequence, catalog, TABLE_FUNCTION_NAMES, id);
    if (!name)
        return 0;
    uint32_t plain = demangle_and_intern(catalog, catalog_text(catalog, name));
    return catalog_intern_symbol(
        catalog,
        (struct symbol){.start = ABSENT, .name = plain, .system_name = plain == name ? 0 : name});
}

static struct frame frame_of(struct perfetto_reader *reader, uint64_t id)
{
    struct sequence *sequence = reader->sequence;
    struct interned_entry *entry = sequence_entry(sequence, TABLE_FRAMES, id);
    struct wire_numbers numbers = {0};
    WIRE_EACH(field, sequence_entry_fields(sequence, entry)) {
        if (field->number < WIRE_FIELDS)
            numbers.of[field->number] = field->value;
    }
    uint32_t symbol =
        entry && entry->meaning ? entry->meaning : symbol_of(reader, numbers.of[STACK_FRAME_NAME]);
    struct mapping mapping = {.module = module_of(reader, numbers.of[STACK_FRAME_MAPPING]),
                              .run = reader->names.run,
                              .pid = ABSENT_ID};
    if ((entry = sequence_entry(sequence, TABLE_FRAMES, id)))
        entry->meaning = symbol;
    return (struct frame){numbers.of[STACK_FRAME_OFFSET],
                          mapping.module ? batch_add_mapping(reader->batch, &mapping) : 0, symbol,
                          mapping.module ? FRAME_OFFSET
                          : symbol       ? FRAME_NAME
                                         : FRAME_ADDRESS,
                          MODE_UNKNOWN};
}

static uint32_t stack_of(struct perfetto_reader *reader, uint64_t id)
{
    struct interned_entry *entry = sequence_entry(reader->sequence, TABLE_STACKS, id);
    if (!entry || entry->meaning_in == reader->names.batches)
        return entry ? entry->meaning : 0;
    struct buffer stack = copy_of(reader, entry);
    uint32_t node = 0;
    size_t depth = 0;
    WIRE_EACH(field, buffer_bytes(&stack)) {
        for (uint64_t frame_id; field->number == STACK_FRAMES && depth < LIMIT_STACK_DEPTH &&
                                wire_take_value(field, &frame_id);
             depth++) {
            struct frame frame = frame_of(reader, frame_id);
            node = batch_add_node(reader->batch, node, batch_add_frame(reader->batch, &frame));
        }
    }
    buffer_release(&stack);
    if ((entry = sequence_entry(reader->sequence, TABLE_STACKS, id))) {
        entry->meaning = node;
        entry->meaning_in = reader->names.batches;
    }
    return node;
}

bool take_perf_sample(struct perfetto_reader *reader, uint64_t time)
{
    struct sample row = BLANK_SAMPLE;
    uint64_t stack = 0;
    WIRE_EACH(field, reader->packet.parts[PART_PAYLOAD]) {
        if (field->number >= PERF_SAMPLE_LOST_FIELD && field->number <= PERF_SAMPLE_NOTICE_FIELD)
            return false;
        row.cpu = field->number == PERF_SAMPLE_CPU_FIELD ? (uint32_t)field->value : row.cpu;
        row.pid = field->number == PERF_SAMPLE_PID_FIELD ? (uint32_t)field->value : row.pid;
        row.tid = field->number == PERF_SAMPLE_TID_FIELD ? (uint32_t)field->value : row.tid;
        stack = field->number == PERF_SAMPLE_STACK_FIELD ? field->value : stack;
    }
    row.time = time;
    row.weight = 1;
    row.event = event_of(reader);
    const struct kernel_thread *thread =
        reader->only_counts ? NULL : reader_thread(reader, row.tid);
    if (thread) {
        row.thread_name = thread->name;
        row.stack = stack_of(reader, stack);
    }
    row_add_packet(reader, &row, &(struct packet_source){0});
    return true;
}
