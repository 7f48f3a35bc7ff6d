/* Entries are kept as the file has them, so that a row can take them along. */
#include "formats/perfetto/reading/sequence.h"

#include <inttypes.h>

#include "formats/perfetto/structure/schema.h"
#include "libtrace/base/limits.h"

enum {
    /* What a placeholder refers to, which then gets a placeholder in turn. */
    UNKNOWN_ID = INT32_MAX
};

void sequence_free(struct sequence *sequence)
{
    if (!sequence)
        return;
    buffer_release(&sequence->defaults);
    ARRAY_RELEASE(&sequence->extra_tracks);
    map_release(&sequence->running);
    buffer_release(&sequence->thread.descriptor);
    map_release(&sequence->numbers);
    ARRAY_RELEASE(&sequence->entries);
    buffer_release(&sequence->bytes);
    free(sequence);
}

bool sequence_has_failed(const struct sequence *sequence)
{
    return sequence->failed || sequence->defaults.failed || sequence->bytes.failed ||
           sequence->thread.descriptor.failed;
}

void sequence_forget_entries(struct sequence *sequence)
{
    map_clear(&sequence->numbers);
    sequence->entries.count = sequence->bytes.length = 0;
}

void sequence_reset(struct sequence *sequence)
{
    sequence_forget_entries(sequence);
    sequence_take_defaults(sequence, bytes_of(NULL, 0));
    map_clear(&sequence->running);
    sequence->standing = STANDING_SOUND;
}

void sequence_take_defaults(struct sequence *sequence, struct bytes defaults)
{
    sequence->has_defaults = true;
    sequence->lacks_defaults = false;
    sequence->defaults.length = sequence->extra_tracks.count = 0;
    sequence->clock = (uint32_t)wire_find(defaults, DEFAULTS_CLOCK).value;
    WIRE_EACH(field, defaults) {
        if (field->number != DEFAULTS_CLOCK)
            buffer_put(&sequence->defaults, field->whole);
    }
    struct bytes of_events = wire_find(defaults, DEFAULTS_TRACK_EVENT).bytes;
    sequence->track = wire_find(of_events, EVENT_TRACK).value;
    WIRE_EACH(field, of_events) {
        for (uint64_t track; field->number == EVENT_EXTRA_TRACKS && wire_take_value(field, &track);)
            sequence->failed |= !ARRAY_PUSH(&sequence->extra_tracks, track);
    }
}

void sequence_take_unknown_track(struct sequence *sequence)
{
    sequence->track = hash_pair(sequence->scope.sequence, UNKNOWN_ID);
    size_t start = wire_open(&sequence->defaults, DEFAULTS_TRACK_EVENT);
    wire_put_varint(&sequence->defaults, EVENT_TRACK, sequence->track);
    wire_close(&sequence->defaults, start);
}

void sequence_take_thread(struct sequence *sequence, struct bytes descriptor)
{
    struct old_thread *thread = &sequence->thread;
    thread->descriptor.length = 0;
    thread->pid = (uint32_t)wire_find(descriptor, TASK_PID).value;
    thread->tid = (uint32_t)wire_find(descriptor, THREAD_TID).value;
    thread->time_us = wire_find(descriptor, THREAD_TIME_US).value;
    thread->cpu_time_us = wire_find(descriptor, THREAD_CPU_TIME_US).value;
    thread->instructions = wire_find(descriptor, THREAD_INSTRUCTIONS).value;
    WIRE_EACH(field, descriptor) {
        if (field->number < THREAD_TIME_US || field->number > THREAD_INSTRUCTIONS)
            buffer_put(&thread->descriptor, field->whole);
    }
}

static struct bytes whole_of(const struct sequence *sequence, const struct interned_entry *entry)
{
    return bytes_of(sequence->bytes.data + entry->offset, entry->length);
}

static inline struct interned_entry *find(const struct sequence *sequence, unsigned table,
                                          uint64_t id)
{
    uint64_t number = map_get(&sequence->numbers, table, id);
    return number ? &sequence->entries.items[number - 1] : NULL;
}

/* Makes an entry of the bytes from `start` on. */
static struct interned_entry *add(struct sequence *sequence, unsigned table, uint64_t id,
                                  size_t start)
{
    struct interned_entry entry = {(uint32_t)start, (uint32_t)(sequence->bytes.length - start), 0,
                                   0, 0};
    sequence->failed |= sequence->bytes.failed || sequence->bytes.length > UINT32_MAX ||
                        !ARRAY_RESERVE(&sequence->entries, 1) ||
                        !map_set(&sequence->numbers, table, id, sequence->entries.count + 1);
    if (sequence->failed || !sequence->entries.items)
        return NULL;
    sequence->entries.items[sequence->entries.count++] = entry;
    return ARRAY_LAST(&sequence->entries);
}

void sequence_define(struct sequence *sequence, const struct wire_field *entry)
{
    uint64_t id = wire_find(entry->bytes, ENTRY_ID).value;
    const struct interned_entry *known = find(sequence, entry->number, id);
    if (known && bytes_equal(whole_of(sequence, known), entry->whole))
        return;
    size_t start = sequence->bytes.length;
    buffer_put(&sequence->bytes, entry->whole);
    add(sequence, entry->number, id, start);
}

bool sequence_contradicts(const struct sequence *sequence, const struct wire_field *entry)
{
    const struct interned_entry *known =
        find(sequence, entry->number, wire_find(entry->bytes, ENTRY_ID).value);
    return known && !bytes_equal(sequence_entry_fields(sequence, known), entry->bytes);
}

static struct interned_entry *add_placeholder(struct sequence *sequence, enum interned_table table,
                                              uint64_t id)
{
    struct buffer *out = &sequence->bytes;
    size_t start = out->length;
    size_t entry = wire_open(out, table);
    wire_put_varint(out, ENTRY_ID, id);
    if (table == TABLE_STACKS) {
        wire_put_varint(out, STACK_FRAMES, UNKNOWN_ID);
    } else if (table == TABLE_FRAMES) {
        wire_put_varint(out, STACK_FRAME_NAME, UNKNOWN_ID);
        wire_put_varint(out, STACK_FRAME_MAPPING, UNKNOWN_ID);
    } else if (table == TABLE_MAPPINGS) {
        wire_put_varint(out, MAPPED_BUILD_ID, UNKNOWN_ID);
        wire_put_varint(out, MAPPED_PATH, UNKNOWN_ID);
    } else if (table == TABLE_EVENT_NAMES || table == TABLE_ARGUMENT_NAMES) {
        size_t text = wire_open(out, ENTRY_TEXT);
        buffer_printf(out, "[unknown %" PRIu32 ".%" PRIu64 "]", sequence->scope.sequence, id);
        wire_close(out, text);
    } else if (table != TABLE_RAW_LOCATIONS) {
        wire_put_bytes(out, ENTRY_TEXT, bytes_of_text(table == TABLE_BUILD_IDS ? "" : "[unknown]"));
    }
    wire_close(out, entry);
    return add(sequence, table, id, start);
}

struct interned_entry *sequence_entry(struct sequence *sequence, enum interned_table table,
                                      uint64_t id)
{
    struct interned_entry *entry = find(sequence, table, id);
    return entry || !id ? entry : add_placeholder(sequence, table, id);
}

struct bytes sequence_entry_fields(const struct sequence *sequence,
                                   const struct interned_entry *entry)
{
    struct cursor cursor =
        cursor_over(entry ? whole_of(sequence, entry) : bytes_of(NULL, 0), ORDER_LITTLE);
    cursor_varint(&cursor);
    return cursor_blob(&cursor);
}

uint32_t sequence_string(struct sequence *sequence, struct catalog *catalog,
                         enum interned_table table, uint64_t id)
{
    struct interned_entry *entry = sequence_entry(sequence, table, id);
    if (entry && !entry->meaning)
        entry->meaning = catalog_intern(
            catalog, bytes_head(wire_find(sequence_entry_fields(sequence, entry), ENTRY_TEXT).bytes,
                                LIMIT_NAME_LENGTH));
    return entry ? entry->meaning : 0;
}

struct entry_gathering {
    struct sequence *sequence;
    struct gathered *gathered;
};

static void gather_entry(void *context, enum interned_table table, uint64_t id, bool is_of_argument)
{
    const struct entry_gathering *gathering = context;
    struct sequence *sequence = gathering->sequence;
    struct interned_entry *entry = sequence_entry(sequence, table, id);
    if (!entry || entry->gathered == sequence->gatherings)
        return;
    entry->gathered = sequence->gatherings;
    buffer_put(is_of_argument ? &gathering->gathered->argument_entries
                              : &gathering->gathered->entries,
               whole_of(sequence, entry));
}

/* The entries that have been gathered refer to further ones, which are appended to them. */
static void gather_further(struct entry_gathering *gathering)
{
    struct buffer *entries = &gathering->gathered->entries;
    struct buffer copy = {0};
    for (size_t done = 0; done < entries->length && !entries->failed;) {
        struct cursor cursor = cursor_over(bytes_after(buffer_bytes(entries), done), ORDER_LITTLE);
        struct wire_field entry;
        if (!wire_take(&cursor, &entry))
            break;
        done += entry.whole.length;
        if (!table_refers_on(entry.number))
            continue;
        copy.length = 0;
        buffer_put(&copy, entry.bytes);
        entry_visit_references(entry.number, buffer_bytes(&copy),
                               (struct reference_visitor){gather_entry, gathering});
    }
    entries->failed |= copy.failed;
    buffer_release(&copy);
}

void sequence_gather(struct sequence *sequence, unsigned packet_field, struct bytes payload,
                     struct gathered *gathered)
{
    struct entry_gathering gathering = {sequence, gathered};
    gathered->entries.length = gathered->argument_entries.length = 0;
    sequence->gatherings++;
    payload_visit_references(packet_field, payload,
                             (struct reference_visitor){gather_entry, &gathering});
    gather_further(&gathering);
}
