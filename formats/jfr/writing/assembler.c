/* The JDK's parser takes a file for the work of one JVM. It keeps the first chunk's clock, and the
 * last chunk's value for an equal key. So a chunk from elsewhere gets that clock, and an empty
 * chunk goes before it. */
#include "formats/jfr/writing/assembler.h"

#include "formats/jfr/writing/prune.h"
#include "libtrace/model/weighing.h"

/* How the events of a chunk are changed. */
struct jfr_rewrite {
    struct jfr_clock from;
    struct jfr_clock to;
    bool retimes;
    uint64_t shift;
    const struct jfr_field *setting_id; /* which holds the id of a type */
};

void jfr_assembler_release(struct jfr_assembler *assembler)
{
    buffer_release(&assembler->chunk);
    jfr_schema_release(&assembler->schema);
    jfr_pools_release(&assembler->pools);
    map_release(&assembler->layouts.of_id);
    buffer_release(&assembler->body);
}

static bool load_metadata(struct jfr_assembler *assembler, const struct jfr_basis *basis)
{
    struct cursor tables = cursor_over(basis->tables, ORDER_BIG);
    uint64_t offset;
    for (struct bytes record; jfr_basis_next_table(&tables, &offset, &record);) {
        if (offset == basis->header.metadata)
            return jfr_schema_parse(&assembler->schema, record);
    }
    return false;
}

static bool load_constants(struct jfr_assembler *assembler, const struct jfr_basis *basis)
{
    struct cursor tables = cursor_over(basis->tables, ORDER_BIG);
    uint64_t offset;
    for (struct bytes bytes; jfr_basis_next_table(&tables, &offset, &bytes);) {
        struct jfr_record record = jfr_record_at(bytes, 0);
        if (record.type == JFR_CHECKPOINT &&
            !jfr_take_checkpoint(&assembler->pools, &assembler->schema, &record.fields))
            return false;
    }
    jfr_pools_index(&assembler->pools, 0);
    return true;
}

/* Puts the tables back among the events, and sees whether that gives the original. */
static bool copy_chunk(struct buffer *out, const struct jfr_basis *basis,
                       const struct jfr_bundle *bundle)
{
    struct cursor events = cursor_over(buffer_bytes(&bundle->events), ORDER_BIG);
    struct cursor tables = cursor_over(basis->tables, ORDER_BIG);
    jfr_header_put(out, &basis->header);
    uint64_t offset;
    for (struct bytes record; jfr_basis_next_table(&tables, &offset, &record);) {
        buffer_put(out, cursor_bytes(&events, offset - out->length));
        buffer_put(out, record);
    }
    buffer_put(out, cursor_rest(&events));
    if (hash_bytes(0, buffer_bytes(out)) != bundle->basis)
        out->length = 0;
    return out->length > 0;
}

static uint64_t new_ticks(const struct jfr_rewrite *rewrite, uint64_t ticks)
{
    return rewrite->retimes ? rewrite->to.start_ticks +
                                  jfr_rescale(ticks - rewrite->from.start_ticks,
                                              rewrite->from.frequency, rewrite->to.frequency)
                            : ticks;
}

static void put_event(struct jfr_assembler *assembler, const struct jfr_rewrite *rewrite,
                      const struct jfr_type *type, struct jfr_record record)
{
    if (!rewrite->retimes && !rewrite->shift) {
        buffer_put(&assembler->chunk, jfr_record_bytes(&record));
        return;
    }
    struct buffer *body = &assembler->body;
    struct cursor *cursor = &record.fields;
    jfr_put_integer(body, type->id + rewrite->shift);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct jfr_field *field = &type->fields[i];
        size_t start = cursor->position;
        if (field->form != JFR_FORM_INTEGER || field->is_array) {
            jfr_walk_field(cursor, field, NULL);
            buffer_put(body, bytes_after(bytes_of(cursor->data, cursor->position), start));
            continue;
        }
        uint64_t value = jfr_integer(cursor);
        /* The extremes stand for "none" and "forever". */
        bool is_number = value != (uint64_t)INT64_MIN && value != INT64_MAX;
        if (i == 0 || (field->meaning == JFR_TICKS_AT && is_number))
            value = new_ticks(rewrite, value);
        else if (field->meaning == JFR_TICKS_LONG && is_number)
            value = jfr_rescale(value, rewrite->from.frequency, rewrite->to.frequency);
        else if (field == rewrite->setting_id)
            value += rewrite->shift;
        jfr_put_integer(body, value);
    }
    buffer_put(body, cursor_rest(cursor));
    jfr_put_record(&assembler->chunk, body);
}

static struct buffer *begin_own_event(struct jfr_assembler *assembler, uint64_t id, uint64_t ticks)
{
    assembler->body.order = ORDER_BIG;
    jfr_put_integer(&assembler->body, id);
    jfr_put_integer(&assembler->body, ticks);
    return &assembler->body;
}

static bool put_events(struct jfr_assembler *assembler, const struct jfr_rewrite *rewrite,
                       const struct jfr_bundle *bundle, struct jfr_pruner *pruner)
{
    ARRAY_EACH(number, &bundle->thinned) {
        const struct event *event = catalog_event(assembler->catalog, *number);
        struct buffer *body = begin_own_event(assembler, JFR_ID_THINNING, rewrite->to.start_ticks);
        jfr_put_string(body, catalog_bytes(assembler->catalog, event->name));
        buffer_put_double(body, event_factor(event));
        jfr_put_integer(body, event->weighing.has_samples ? event_sample_weight(event)
                                                          : event->weighing.stated);
        jfr_put_record(&assembler->chunk, body);
    }
    size_t weighed = 0;
    for (size_t offset = 0; offset < bundle->events.length;) {
        struct jfr_record record = jfr_record_at(buffer_bytes(&bundle->events), offset);
        const struct jfr_type *type = jfr_type_of(&assembler->schema, record.type);
        if (!record.is_whole || !type || !type->is_event)
            return false;
        if (weighed < bundle->weights.count && bundle->weights.items[weighed].offset == offset) {
            struct cursor fields = record.fields;
            struct buffer *body =
                begin_own_event(assembler, JFR_ID_WEIGHT, new_ticks(rewrite, jfr_integer(&fields)));
            jfr_put_integer(body, bundle->weights.items[weighed++].weight);
            jfr_put_record(&assembler->chunk, body);
        }
        jfr_pruner_follow(pruner, type, record.fields);
        put_event(assembler, rewrite, type, record);
        offset += (size_t)record.size;
    }
    return true;
}

/* Leaves room for the header, and gives where. */
static size_t begin_chunk(struct jfr_assembler *assembler, const struct jfr_schema *schema,
                          const struct jfr_rewrite *rewrite, bool adds_own_types)
{
    size_t start = assembler->chunk.length;
    buffer_put_zeros(&assembler->chunk, JFR_HEADER_SIZE);
    jfr_put_metadata(&assembler->chunk, schema, rewrite->shift, adds_own_types,
                     rewrite->to.start_ticks);
    return start;
}

static void end_chunk(struct jfr_assembler *assembler, size_t start, struct jfr_header header,
                      uint64_t shift, struct bytes losses)
{
    struct buffer *out = &assembler->chunk;
    if (losses.length) {
        struct buffer *body = begin_own_event(assembler, JFR_ID_LOSSES, header.clock.start_ticks);
        buffer_put_u8(body, JFR_STRING_UTF8);
        jfr_put_integer(body, 2 * losses.length);
        buffer_put_hex_bytes(body, losses);
        jfr_put_record(out, body);
    }
    header.metadata = JFR_HEADER_SIZE;
    header.last_checkpoint = out->length - start;
    jfr_put_checkpoint(out, &assembler->pools, true, header.clock.start_ticks, shift);
    jfr_pools_clear(&assembler->pools);
    header.size = out->length - start;
    header.state = 0;
    header.flags = JFR_COMPRESSED_INTEGERS;
    jfr_header_put(&assembler->body, &header);
    out->failed |= assembler->body.failed || assembler->pools.failed || assembler->layouts.failed;
    if (!out->failed)
        memcpy(out->data + start, assembler->body.data, JFR_HEADER_SIZE);
    assembler->body.length = 0;
}

static void put_empty_chunk(struct jfr_assembler *assembler, struct jfr_clock clock,
                            struct bytes losses)
{
    size_t start =
        begin_chunk(assembler, &(struct jfr_schema){0}, &(struct jfr_rewrite){.to = clock}, true);
    end_chunk(assembler, start, (struct jfr_header){.major = 2, .clock = clock}, 0, losses);
}

static struct jfr_clock first_clock_at(const struct jfr_assembler *assembler, uint64_t time)
{
    return (struct jfr_clock){time, jfr_ticks_of(&assembler->clock, time),
                              assembler->clock.frequency};
}

static bool rebuild_chunk(struct jfr_assembler *assembler, const struct jfr_basis *basis,
                          const struct jfr_bundle *bundle, uint64_t shift, struct bytes losses)
{
    struct jfr_header header = basis->header;
    bool goes_on = bundle->basis == assembler->last_id ||
                   (basis->previous == assembler->last_id &&
                    jfr_header_follows(&header, &assembler->last.header));
    struct jfr_rewrite rewrite = {
        .from = header.clock,
        .to = header.clock,
        .shift = shift,
        .setting_id =
            jfr_field_named(jfr_type_named(&assembler->schema, "jdk.ActiveSetting"), "id"),
    };
    if (assembler->has_begun && (!goes_on || assembler->last_was_retimed))
        rewrite.to = header.clock = first_clock_at(assembler, header.clock.start);
    rewrite.retimes = rewrite.to.start_ticks != rewrite.from.start_ticks ||
                      rewrite.to.frequency != rewrite.from.frequency;
    /* The stand-ins for lost names must not be kept either. */
    if (assembler->has_begun && assembler->last.events && bundle->count &&
        (!goes_on || assembler->last.flags & JFR_BASIS_DAMAGED))
        put_empty_chunk(assembler, header.clock, bytes_of(NULL, 0));
    assembler->has_rebuilt = true;
    assembler->last_was_retimed = rewrite.retimes;

    struct jfr_pruner pruner = {.schema = &assembler->schema,
                                .pools = &assembler->pools,
                                .supplies_names = basis->flags & JFR_BASIS_DAMAGED};
    size_t start = begin_chunk(assembler, &assembler->schema, &rewrite,
                               bundle->weights.count || losses.length);
    bool makes_sense =
        load_constants(assembler, basis) && put_events(assembler, &rewrite, bundle, &pruner);
    end_chunk(assembler, start, header, shift, losses);
    jfr_pruner_release(&pruner);
    return makes_sense;
}

bool jfr_assemble(struct jfr_assembler *assembler, struct bytes bytes,
                  const struct jfr_bundle *bundle, struct bytes losses)
{
    struct jfr_basis basis;
    assembler->chunk.length = 0;
    bool makes_sense = jfr_basis_parse(bytes, &basis) && load_metadata(assembler, &basis);
    assembler->chunk.failed |= assembler->schema.failed;
    if (!makes_sense)
        return false;
    if (!assembler->has_begun)
        assembler->clock = basis.header.clock;
    uint64_t shift = jfr_layouts_admit(&assembler->layouts, &assembler->schema);
    bool may_copy = bundle->count == bundle->whole_count && !bundle->weights.count &&
                    !losses.length && !assembler->has_rebuilt &&
                    (!assembler->has_begun || basis.previous == assembler->last_id);
    if (!may_copy || !copy_chunk(&assembler->chunk, &basis, bundle))
        makes_sense = rebuild_chunk(assembler, &basis, bundle, shift, losses);
    assembler->has_begun = true;
    assembler->last_id = bundle->basis;
    assembler->last = basis;
    assembler->last.events = bundle->count;
    assembler->last.tables = bytes_of(NULL, 0);
    return makes_sense;
}

void jfr_assemble_empty(struct jfr_assembler *assembler, struct bytes losses)
{
    const struct jfr_header *last = &assembler->last.header;
    struct jfr_clock clock = {.frequency = JFR_NS_PER_SECOND};
    if (assembler->has_begun)
        clock =
            first_clock_at(assembler, MIN(last->clock.start + last->duration, (uint64_t)INT64_MAX));
    assembler->chunk.length = 0;
    put_empty_chunk(assembler, clock, losses);
}
