/* From a row's columns and its packet's state to the batch. */
#include "formats/perfetto/reading/rows.h"

#include "formats/perfetto/structure/own.h"
#include "libtrace/model/timeline.h"

enum {
    /* Machines have pids of their own, which are set apart as a merge does it. */
    MACHINE_PID_STEP = 10000000,
    MACHINES_APART = 200,
};

struct sequence *reader_sequence(struct perfetto_reader *reader, struct clock_scope scope)
{
    struct map_entry *number = map_entry(&reader->sequence_numbers, scope.machine, scope.sequence);
    if (number && number->value)
        return reader->sequences.items[number->value - 1];
    struct sequence *sequence = number ? calloc(1, sizeof *sequence) : NULL;
    if (!sequence || !ARRAY_PUSH(&reader->sequences, sequence)) {
        free(sequence);
        reader->batch->failed = true;
        return NULL;
    }
    number->value = reader->sequences.count;
    sequence->scope = scope;
    return sequence;
}

struct kernel_thread *reader_thread(struct perfetto_reader *reader, uint32_t tid)
{
    struct map_entry *number = map_entry(&reader->threads, reader->packet.machine, tid);
    if (!number || (!number->value && !ARRAY_PUSH(&reader->kernel_threads,
                                                  (struct kernel_thread){.pid = ABSENT_ID}))) {
        reader->batch->failed = true;
        return NULL;
    }
    number->value = number->value ? number->value : reader->kernel_threads.count;
    return &reader->kernel_threads.items[number->value - 1];
}

void reader_hold_packet(struct perfetto_reader *reader)
{
    if (reader->packet.framed.data == reader->held.data)
        return;
    reader->held.length = 0;
    buffer_put(&reader->held, reader->packet.framed);
    if (packet_take(buffer_bytes(&reader->held), &reader->packet))
        return;
    reader->packet = (struct packet){0};
    reader->batch->failed = true;
}

void row_set_name(struct perfetto_reader *reader, struct sample *row, struct bytes name)
{
    if (!reader->only_counts)
        row->stack = timeline_node(
            &reader->names, catalog_intern(catalog_of(reader), bytes_head(name, LIMIT_NAME_LENGTH)),
            reader->batch);
}

void row_set_category(struct perfetto_reader *reader, struct sample *row, uint32_t category)
{
    if (category)
        batch_add_label(reader->batch, row,
                        (struct label){.key = reader->category_key, .text = category});
}

void row_set_id(struct perfetto_reader *reader, struct sample *row, uint64_t id)
{
    if (reader->only_counts)
        return;
    row->marks |= MARK_GLOBAL_ID;
    batch_own_detail(reader->batch, row)->id =
        reader->sequence->scope.machine ? hash_pair(id, reader->sequence->scope.machine) : id;
}

uint32_t row_pair(struct perfetto_reader *reader, struct sample *row, uint32_t category)
{
    tbt_batch *batch = reader->batch;
    if (reader->only_counts)
        return 0;
    struct begun_slice span = {row_name(batch, row), category, row->pid, 0};
    uint64_t chain = row_detail(batch, row)->id;
    if (row->shape == SHAPE_ASYNC_BEGIN)
        open_spans_begin(&reader->open_spans, chain, span);
    if (row->shape != SHAPE_ASYNC_END)
        return category;
    open_spans_end(&reader->open_spans, chain, &span);
    row->stack = timeline_node(&reader->names, span.name, batch);
    row->pid = span.pid;
    return span.category;
}

void source_complete(struct perfetto_reader *reader, struct packet_source *source,
                     struct buffer *out)
{
    const struct sequence *sequence = reader->sequence;
    source->machine = sequence->scope.machine;
    source->sequence = sequence->scope.sequence;
    source->clock = clocks_trace_clock(&reader->clocks, source->machine);
    packet_source_pack(source, out);
}

void row_add(struct perfetto_reader *reader, struct sample *row, struct packet_source *source)
{
    tbt_batch *batch = reader->batch;
    uint32_t machine = reader->sequence->scope.machine;
    if (row->time != ABSENT)
        reader->latest = MAX(reader->latest, row->time);
    if (machine && row->pid != ABSENT_ID)
        row->pid += machine % MACHINES_APART * MACHINE_PID_STEP;
    if (packet_has(&reader->packet, PART_OWN))
        changes_restore(reader->packet.parts[PART_OWN], batch, row);
    if (!reader->only_counts) {
        size_t start = batch->bytes.length;
        source_complete(reader, source, &batch->bytes);
        row->source = (struct span){(uint32_t)start, (uint32_t)(batch->bytes.length - start)};
    }
    batch_add_sample(batch, row);
}

void row_add_packet(struct perfetto_reader *reader, struct sample *row,
                    struct packet_source *source)
{
    const struct packet *packet = &reader->packet;
    reader->packet_is_row = true;
    if (!reader->only_counts) {
        sequence_gather(reader->sequence, packet->payload_field, packet->parts[PART_PAYLOAD],
                        &reader->gathered);
        source->holds = HOLDS_PACKET;
        source->flags |= PACKET_IS_ORIGINAL | (packet->has_timestamp ? PACKET_HAS_TIME : 0);
        source->defaults = buffer_bytes(&reader->sequence->defaults);
        source->entries = buffer_bytes(&reader->gathered.entries);
        source->argument_entries = buffer_bytes(&reader->gathered.argument_entries);
        source->arguments_size += (uint32_t)source->argument_entries.length;
        source->content = packet->fields;
    }
    row_add(reader, row, source);
}

bool reader_is_news(struct perfetto_reader *reader, uint64_t subject, struct bytes content)
{
    struct map_entry *stated = map_entry(&reader->stated, reader->sequence->scope.machine, subject);
    uint64_t hash = hash_bytes(0, content) | 1;
    reader->batch->failed |= !stated;
    if (!stated || stated->value == hash)
        return false;
    stated->value = hash;
    return true;
}
