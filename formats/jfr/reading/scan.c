/* Walks a chunk's records. Nothing has a checksum, so a record counts as sound if its fields fill
 * it, and after damage the walk goes on where several in a row do. */
#include "formats/jfr/reading/chunk.h"

enum {
    RECORDS_IN_A_ROW = 3,
    CONVINCING_TABLE = 64, /* bytes */
    EFFORT_PER_BYTE = 256,
    MOST_SECONDS_AWAY = 30 * 24 * 3600,
};

struct jfr_scanner {
    struct jfr_chunk *chunk;
    struct jfr_schema other;     /* metadata that is only checked */
    const struct jfr_type *type; /* of the last event that was looked at */
    size_t previous;             /* the offset of the last record that was taken */
    int64_t effort;
};

static const struct jfr_type *event_type(struct jfr_scanner *scanner, uint64_t id)
{
    if (!scanner->type || scanner->type->id != id)
        scanner->type = jfr_type_of(&scanner->chunk->schema, id);
    return scanner->type && scanner->type->is_event ? scanner->type : NULL;
}

/* Adds a checkpoint's constants unless `pools` is NULL. */
static bool is_sound(struct jfr_scanner *scanner, struct jfr_record record, struct jfr_pools *pools)
{
    const struct jfr_schema *schema = &scanner->chunk->schema;
    if (!record.is_whole)
        return false;
    if (record.type == JFR_METADATA) {
        if (bytes_equal(jfr_record_bytes(&record), buffer_bytes(&schema->record)))
            return true;
        bool parses = jfr_schema_parse(&scanner->other, jfr_record_bytes(&record));
        scanner->effort -= (int64_t)scanner->other.effort;
        return parses;
    }
    const struct jfr_type *type = event_type(scanner, record.type);
    bool fits = false;
    if (record.type == JFR_CHECKPOINT) {
        fits = jfr_take_checkpoint(pools, schema, &record.fields);
    } else if (type) {
        jfr_walk_value(&record.fields, type, NULL);
        fits = !record.fields.failed && !cursor_left(&record.fields);
    } else {
        return false;
    }
    /* A failed cursor is at its end, though most fail early. */
    scanner->effort -=
        (int64_t)record.fields.position / (record.fields.failed ? EFFORT_PER_BYTE : 1);
    return fits;
}

static bool has_likely_time(const struct jfr_chunk *chunk, struct jfr_record record)
{
    const struct jfr_clock *clock = &chunk->header.clock;
    uint64_t ticks = jfr_integer(&record.fields);
    if (chunk->header_source == JFR_HEADER_LOST)
        return ticks > 0;
    uint64_t distance = MIN(ticks - clock->start_ticks, clock->start_ticks - ticks);
    return ticks > 0 && distance / clock->frequency < MOST_SECONDS_AWAY;
}

static bool records_start_at(struct jfr_scanner *scanner, size_t offset)
{
    struct bytes bytes = scanner->chunk->bytes;
    for (int i = 0; i < RECORDS_IN_A_ROW && offset < bytes.length; i++) {
        struct jfr_record record = jfr_record_at(bytes, offset);
        if (!is_sound(scanner, record, NULL) ||
            (i == 0 && record.type != JFR_METADATA && !has_likely_time(scanner->chunk, record)))
            return false;
        if (record.type <= JFR_CHECKPOINT && record.size >= CONVINCING_TABLE)
            break;
        offset += (size_t)record.size;
    }
    return true;
}

/* Some recorders put more into an event than they declare. */
static bool is_padded_event(struct jfr_scanner *scanner, struct jfr_record record, size_t offset)
{
    const struct jfr_type *type = record.is_whole ? event_type(scanner, record.type) : NULL;
    if (!type || type->is_flat || !has_likely_time(scanner->chunk, record))
        return false;
    jfr_walk_value(&record.fields, type, NULL);
    return !record.fields.failed && cursor_left(&record.fields) <= sizeof(uint64_t) &&
           records_start_at(scanner, offset + (size_t)record.size);
}

static void take_event(struct jfr_scanner *scanner, const struct jfr_record *record,
                       struct span span)
{
    struct jfr_chunk *chunk = scanner->chunk;
    INVARIANT(chunk->events.items || (!chunk->events.capacity && !chunk->events.count));
    struct span *last = chunk->events.count ? ARRAY_LAST(&chunk->events) : NULL;
    if (last && last->offset + last->length == span.offset)
        last->length += span.length;
    else
        chunk->failed |= !ARRAY_PUSH(&chunk->events, span);
    struct span *first =
        &chunk->firsts.items[jfr_type_index(&chunk->schema, event_type(scanner, record->type))];
    if (!first->length)
        *first = span;
    struct cursor fields = record->fields;
    int64_t ticks = (int64_t)jfr_integer(&fields);
    chunk->first_ticks = MIN(chunk->first_ticks, ticks);
    chunk->last_ticks = MAX(chunk->last_ticks, ticks);
    chunk->event_count++;
}

/* Most records are events of integers only, of the same type as the last. */
static inline bool is_flat_and_sound(const struct jfr_type *type, const struct jfr_record *record)
{
    if (!type || type->id != record->type || !type->is_event || !type->is_flat ||
        !record->is_whole || record->type <= JFR_CHECKPOINT)
        return false;
    struct cursor fields = record->fields;
    for (size_t i = 0; i < type->field_count && !fields.failed; i++)
        jfr_integer(&fields);
    return type->field_count && !fields.failed && !cursor_left(&fields);
}

static bool take_record(struct jfr_scanner *scanner, const struct jfr_record *record, size_t offset)
{
    struct jfr_chunk *chunk = scanner->chunk;
    if (!is_flat_and_sound(scanner->type, record) && !is_sound(scanner, *record, &chunk->pools) &&
        !is_padded_event(scanner, *record, offset)) {
        jfr_drop_constants_after(chunk, offset);
        return false;
    }
    struct span span = {(uint32_t)offset, (uint32_t)record->size};
    scanner->previous = offset;
    if (record->type > JFR_CHECKPOINT) {
        take_event(scanner, record, span);
        return true;
    }
    chunk->failed |= !ARRAY_PUSH(&chunk->tables, span);
    if (record->type == JFR_CHECKPOINT) {
        struct cursor fields = record->fields;
        uint64_t distance = jfr_take_checkpoint_head(&fields).distance;
        chunk->has_broken_chain |=
            distance != (chunk->last_checkpoint ? chunk->last_checkpoint - (uint64_t)offset : 0);
        chunk->last_checkpoint = offset;
    }
    return true;
}

/* Damage may have begun in the last fields of the record before a gap, and left it well formed. */
static void doubt_previous(struct jfr_scanner *scanner, struct jfr_gap *gap)
{
    struct jfr_chunk *chunk = scanner->chunk;
    struct jfr_record record = jfr_record_at(chunk->bytes, scanner->previous);
    if (scanner->previous + record.size != gap->offset || record.type == JFR_METADATA)
        return;
    size_t start = gap->offset;
    if (chunk->bytes.data[start])
        start--;
    else
        while (start > scanner->previous && !chunk->bytes.data[start - 1])
            start--;
    if (record.type == JFR_CHECKPOINT) {
        jfr_drop_constants_after(chunk, start);
    } else if (start < gap->offset && chunk->events.count) {
        ARRAY_LAST(&chunk->events)->length -= (uint32_t)record.size;
        chunk->event_count--;
        gap->offset = scanner->previous;
        gap->length += (size_t)record.size;
    }
}

/* The ids of events that are defined in Java vary from run to run, so borrowed metadata may lack
 * some. Their sizes still lead to the next event, even one that stands alone among them. Gives its
 * offset, which is at most `end`, or else 0. */
static size_t pass_undeclared(struct jfr_scanner *scanner, size_t start, size_t end)
{
    const struct jfr_chunk *chunk = scanner->chunk;
    size_t offset = start;
    while (offset < end) {
        struct jfr_record record = jfr_record_at(chunk->bytes, offset);
        if (!record.is_whole || record.type <= JFR_CHECKPOINT || !has_likely_time(chunk, record))
            break;
        if (event_type(scanner, record.type))
            return offset > start && is_sound(scanner, record, NULL) ? offset : 0;
        if (jfr_integer(&record.fields) < chunk->header.clock.start_ticks)
            break;
        offset += (size_t)record.size;
    }
    return offset == end ? end : 0;
}

/* Gives the offset of the next record. */
static size_t take_gap(struct jfr_scanner *scanner, struct jfr_record record, size_t offset)
{
    struct jfr_chunk *chunk = scanner->chunk;
    size_t end = offset + 1;
    while (end < chunk->bytes.length && !(scanner->effort > 0 && records_start_at(scanner, end)))
        end++;
    size_t after_undeclared = pass_undeclared(scanner, offset, end);
    if (after_undeclared)
        end = after_undeclared;
    struct bytes bytes = bytes_head(chunk->bytes, end);
    bool is_table = record.size && record.type <= JFR_CHECKPOINT;
    bool has_start = is_table || (record.size && event_type(scanner, record.type));
    bool has_hole = jfr_find_hole(bytes, offset) < end;
    struct jfr_gap gap = {offset, end - offset, has_hole ? LOSS_ZEROED : LOSS_CORRUPT,
                          .cause = has_hole ? "zeros have replaced records"
                                            : "bytes that are no records"};
    if (end == chunk->bytes.length && end != chunk->header.size && !record.is_whole &&
        (has_start || record.fields.failed)) {
        gap.kind = LOSS_TRUNCATED;
        gap.cause = "the chunk ends in the middle of a record";
    } else if (is_table && record.size == gap.length && record.size >= CONVINCING_TABLE) {
        gap.is_in_table = true;
        gap.cause = record.type == JFR_METADATA
                        ? "a record of metadata is damaged"
                        : "constants are damaged, so some names are unknown";
    } else if (after_undeclared) {
        gap.cause = "events of a type that the metadata does not have";
    } else if (!has_start || !bytes.data[offset]) {
        doubt_previous(scanner, &gap);
    }
    jfr_rescue_constants(chunk, &gap, &scanner->effort);
    chunk->failed |= !ARRAY_PUSH(&chunk->gaps, gap);
    return end;
}

/* Where the header is not the chunk's own, the chunk's start may be missing too. */
static size_t first_offset(struct jfr_scanner *scanner)
{
    const struct jfr_chunk *chunk = scanner->chunk;
    if (chunk->header_source == JFR_HEADER_OWN)
        return JFR_HEADER_SIZE;
    return chunk->bytes.length > JFR_HEADER_SIZE && !records_start_at(scanner, 0) &&
                   records_start_at(scanner, JFR_HEADER_SIZE) &&
                   (chunk->header_source == JFR_HEADER_LOST ||
                    chunk->header.size <= chunk->bytes.length)
               ? JFR_HEADER_SIZE
               : 0;
}

void jfr_scan(struct jfr_chunk *chunk)
{
    jfr_pools_clear(&chunk->pools);
    chunk->events.count = chunk->tables.count = chunk->gaps.count = chunk->firsts.count = 0;
    chunk->event_count = chunk->last_checkpoint = 0;
    chunk->first_ticks = INT64_MAX;
    chunk->last_ticks = INT64_MIN;
    chunk->has_broken_chain = false;
    chunk->failed |= !ARRAY_EXTEND_TO(&chunk->firsts, chunk->schema.types.count);
    struct jfr_scanner scanner = {.chunk = chunk,
                                  .previous = chunk->bytes.length,
                                  .effort = (int64_t)chunk->bytes.length * EFFORT_PER_BYTE};
    size_t offset = first_offset(&scanner);
    while (offset < chunk->bytes.length && !chunk->failed) {
        struct jfr_record record;
        jfr_find_record(chunk->bytes, offset, &record);
        bool may_start = offset > 0 || records_start_at(&scanner, 0);
        offset = may_start && take_record(&scanner, &record, offset)
                     ? offset + (size_t)record.size
                     : take_gap(&scanner, record, offset);
    }
    jfr_pools_index(&chunk->pools, 0);
    if (chunk->gaps.count)
        jfr_drop_garbled_stacks(chunk);
    jfr_rescue_strays(chunk, &scanner.effort);
    chunk->failed |= scanner.other.failed || chunk->pools.failed || chunk->schema.failed;
    jfr_schema_release(&scanner.other);
}
