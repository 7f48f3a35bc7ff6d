/* The records of a data chunk, and its strings and mappings. */
#include "formats/tb/content/data.h"

#include "libtrace/session/session.h"

void data_put_string(struct data_coder *coder, uint32_t string, struct buffer *out)
{
    struct map_entry *entry = string ? map_entry(&coder->string_numbers, string, 0) : NULL;
    out->failed |= string && !entry;
    if (entry && !entry->value) {
        entry->value = coder->string_numbers.entries.count;
        buffer_put_blob(&coder->columns->of[COLUMN_STRINGS],
                        catalog_bytes(coder->dictionary->catalog, string));
    }
    buffer_put_varint(out, entry ? entry->value : 0);
}

uint32_t data_take_string(const struct data_coder *coder, struct cursor *cursor)
{
    return coder->strings.items[cursor_varint_below(cursor, coder->strings.count)];
}

void data_put_mapping(struct data_coder *coder, const struct mapping *mapping, struct buffer *out)
{
    const struct module *module = catalog_module(coder->dictionary->catalog, mapping->module);
    buffer_put_varint(out, dictionary_number_run(coder->dictionary, mapping->run));
    put_optional_id(out, mapping->pid);
    buffer_put_varint(out, mapping->flags);
    data_put_string(coder, module->path, out);
    data_put_string(coder, module->build_id, out);
    buffer_put_varint(out, mapping->start);
    buffer_put_varint(out, mapping->length);
    buffer_put_varint(out, mapping->offset);
    buffer_put_varint(out, mapping->since);
}

struct mapping data_take_mapping(struct data_coder *coder, struct cursor *cursor)
{
    struct mapping mapping = {.run = dictionary_take_run(coder->dictionary, cursor)};
    mapping.pid = take_optional_id(cursor);
    mapping.flags = (uint32_t)cursor_varint(cursor);
    struct module module = {.path = data_take_string(coder, cursor)};
    module.build_id = data_take_string(coder, cursor);
    mapping.module = catalog_intern_module(coder->dictionary->catalog, module);
    mapping.start = cursor_varint(cursor);
    mapping.length = cursor_varint(cursor);
    mapping.offset = cursor_varint(cursor);
    mapping.since = cursor_varint(cursor);
    return mapping;
}

static void put_loss(struct data_coder *coder, const struct loss *loss, struct buffer *out)
{
    buffer_put_varint(out, loss->origin == LOSS_RECORDER);
    buffer_put_varint(out, loss->kind);
    buffer_put_varint(out, loss->estimated);
    put_optional(out, loss->offset);
    put_optional(out, loss->length);
    put_optional(out, loss->samples);
    put_optional(out, loss->end_time);
    data_put_string(coder, loss->origin == LOSS_RECORDER ? 0 : loss->file, out);
    data_put_string(coder, loss->detail, out);
}

static struct loss take_loss(const struct data_coder *coder, struct cursor *cursor)
{
    struct loss loss = {.origin = cursor_varint(cursor) ? LOSS_RECORDER : LOSS_EARLIER};
    uint64_t kind = cursor_varint(cursor);
    loss.kind = (uint8_t)(kind < LOSS_KIND_COUNT ? kind : LOSS_CORRUPT);
    loss.estimated = cursor_varint(cursor) != 0;
    loss.offset = take_optional(cursor);
    loss.length = take_optional(cursor);
    loss.samples = take_optional(cursor);
    loss.end_time = take_optional(cursor);
    loss.file = data_take_string(coder, cursor);
    loss.detail = data_take_string(coder, cursor);
    return loss;
}

static void put_task_change(struct data_coder *coder, const struct task_change *task,
                            struct buffer *out)
{
    put_optional_id(out, task->pid);
    put_optional_id(out, task->tid);
    put_optional_id(out, task->parent_pid);
    put_optional_id(out, task->parent_tid);
    data_put_string(coder, task->name, out);
}

static struct task_change take_task_change(const struct data_coder *coder, struct cursor *cursor)
{
    struct task_change task = {.pid = take_optional_id(cursor)};
    task.tid = take_optional_id(cursor);
    task.parent_pid = take_optional_id(cursor);
    task.parent_tid = take_optional_id(cursor);
    task.name = data_take_string(coder, cursor);
    return task;
}

void records_encode(struct data_coder *coder, const tbt_batch *batch)
{
    struct buffer *out = &coder->columns->of[COLUMN_RECORDS];
    struct buffer *fields = &coder->dictionary->scratch;
    uint32_t position = 0;
    uint64_t time = 0;
    ARRAY_EACH(record, &batch->records) {
        uint32_t run = dictionary_number_run(coder->dictionary, record->run);
        coder->dictionary->may_have_new_runs |= record->kind == RECORD_RUN;
        if (record->kind == RECORD_RUN || (record->kind == RECORD_LOSS && record->loss.repaired))
            continue;
        fields->length = 0;
        if (record->kind == RECORD_LOSS)
            put_loss(coder, &record->loss, fields);
        else if (record->kind == RECORD_MAPPING)
            data_put_mapping(coder, &record->mapping, fields);
        else if (record_is_context(record))
            put_task_change(coder, &record->task, fields);

        buffer_put_varint(out, record->kind);
        buffer_put_varint(out, run);
        buffer_put_varint(out, record->position - position);
        buffer_put_delta(out, record->time - time);
        buffer_put_varint(out, record->source.length);
        buffer_put_blob(out, buffer_bytes(fields));
        buffer_put(&coder->columns->of[COLUMN_RECORD_SOURCES], batch_bytes(batch, record->source));
        position = record->position;
        time = record->time;
    }
    out->failed |= fields->failed;
}

bool records_decode(struct data_coder *coder, tbt_batch *batch)
{
    struct cursor cursor = column_cursor(coder->columns, COLUMN_RECORDS);
    struct cursor sources = column_cursor(coder->columns, COLUMN_RECORD_SOURCES);
    uint32_t position = 0;
    uint64_t time = 0;
    for (size_t count = 0; cursor_left(&cursor) && !batch->failed; count++) {
        uint64_t kind = cursor_varint(&cursor);
        struct record record = {.kind = (enum record_kind)kind,
                                .run = dictionary_take_run(coder->dictionary, &cursor)};
        position += cursor_varint_below(&cursor, batch->samples.count - position + 1);
        record.time = time += cursor_delta(&cursor);
        struct bytes source = cursor_bytes(&sources, cursor_varint(&cursor));
        struct cursor fields = cursor_over(cursor_blob(&cursor), ORDER_LITTLE);
        if (kind >= RECORD_KIND_COUNT) {
            coder->columns->has_unknown = true;
            continue;
        }
        if (kind == RECORD_LOSS)
            record.loss = take_loss(coder, &fields);
        else if (kind == RECORD_MAPPING)
            record.mapping = data_take_mapping(coder, &fields);
        else if (record_is_context(&record))
            record.task = take_task_change(coder, &fields);
        if (fields.failed || kind == RECORD_RUN || count >= MOST_CHUNK_ROWS)
            return false;
        batch_add_record(batch, record, source);
        if (!batch->failed)
            ARRAY_LAST(&batch->records)->position = position;
    }
    return !cursor.failed && !sources.failed;
}
