/* From the columns of a data chunk to a batch. */
#include "formats/tb/data.h"

struct decoder {
    struct data_coder *coder;
    tbt_batch *batch;
    struct cursor of[KNOWN_COLUMNS];
    size_t node_room;
    size_t frame_room;
};

static bool out_of_memory(tbt_batch *batch)
{
    batch->failed = true;
    return false;
}

static bool take_strings(struct decoder *decoder)
{
    struct data_coder *coder = decoder->coder;
    struct cursor *cursor = &decoder->of[COLUMN_STRINGS];
    coder->strings.count = 0;
    for (uint32_t string = 0;;
         string = catalog_intern(coder->dictionary->catalog, cursor_blob(cursor))) {
        if (!ARRAY_PUSH(&coder->strings, string))
            return out_of_memory(decoder->batch);
        if (cursor_left(cursor) == 0 || coder->strings.count > MOST_CHUNK_NODES)
            return true;
    }
}

static bool take_mappings(struct decoder *decoder)
{
    struct data_coder *coder = decoder->coder;
    struct cursor *cursor = &decoder->of[COLUMN_MAPPINGS];
    coder->last_addresses.count = 0;
    if (!ARRAY_PUSH(&coder->last_addresses, 0))
        return out_of_memory(decoder->batch);
    while (cursor_left(cursor) && coder->last_addresses.count <= MOST_CHUNK_NODES) {
        struct mapping mapping = data_take_mapping(coder, cursor);
        if (!ARRAY_PUSH(&decoder->batch->mappings, mapping) ||
            !ARRAY_PUSH(&coder->last_addresses, mapping.start))
            return out_of_memory(decoder->batch);
    }
    return true;
}

static bool take_tasks(struct decoder *decoder)
{
    struct data_coder *coder = decoder->coder;
    struct cursor *cursor = &decoder->of[COLUMN_TASKS];
    for (coder->tasks.count = 0; cursor_left(cursor) && coder->tasks.count < MOST_CHUNK_ROWS;) {
        uint32_t run = dictionary_take_run(coder->dictionary, cursor);
        struct chunk_task task = {.event = dictionary_take_event(coder->dictionary, run, cursor)};
        task.pid = take_optional_id(cursor);
        task.tid = take_optional_id(cursor);
        task.thread_name = data_take_string(coder, cursor);
        task.process_name = data_take_string(coder, cursor);
        if (!ARRAY_PUSH(&coder->tasks, task))
            return out_of_memory(decoder->batch);
    }
    return !cursor->failed;
}

/* 0 if it is malformed. */
static inline uint32_t take_frame(struct decoder *decoder)
{
    tbt_batch *batch = decoder->batch;
    uint64_t number = take_split(&decoder->of[COLUMN_FRAME_LOW]);
    if (number)
        return number < batch->frames.count ? (uint32_t)number : 0;

    uint64_t class = cursor_varint(&decoder->of[COLUMN_FRAME_CLASS]);
    uint64_t mapping = class >> (CLASS_MODE_BITS + CLASS_FORM_BITS);
    struct frame frame = {
        .mapping = (uint32_t)mapping,
        .form = class >> CLASS_MODE_BITS & ((1 << CLASS_FORM_BITS) - 1),
        .mode = class & ((1 << CLASS_MODE_BITS) - 1),
    };
    if (batch->frames.count == decoder->frame_room || mapping >= batch->mappings.count ||
        frame.form > FRAME_NAME || frame.mode >= MODE_COUNT)
        return 0;
    frame.address = decoder->coder->last_addresses.items[mapping] +=
        unzigzag(take_split(&decoder->of[COLUMN_ADDRESS_LOW]));

    const struct dictionary *dictionary = decoder->coder->dictionary;
    uint64_t symbol = cursor_varint(&decoder->of[COLUMN_FRAME_SYMBOL]);
    frame.symbol =
        symbol && symbol <= dictionary->symbols.count ? dictionary->symbols.items[symbol - 1] : 0;
    if (symbol && !frame.symbol)
        batch->flags |= BATCH_UNNAMED;
    batch->frames.items[batch->frames.count] = frame;
    return (uint32_t)batch->frames.count++;
}

static inline bool take_stack(struct decoder *decoder, uint32_t *stack)
{
    tbt_batch *batch = decoder->batch;
    uint64_t growth = cursor_varint(&decoder->of[COLUMN_STACK_GROWTH]);
    uint64_t node = take_split(&decoder->of[COLUMN_STACK_LOW]);
    if (node >= batch->nodes.count || growth > decoder->node_room - batch->nodes.count)
        return false;
    for (; growth > 0; growth--) {
        uint32_t frame = take_frame(decoder);
        if (!frame)
            return false;
        batch->nodes.items[batch->nodes.count] = (struct stack_node){(uint32_t)node, frame};
        node = batch->nodes.count++;
    }
    *stack = (uint32_t)node;
    return true;
}

static bool take_common_columns(struct decoder *decoder, size_t rows)
{
    struct data_coder *coder = decoder->coder;
    tbt_batch *batch = decoder->batch;
    uint64_t time = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t index = cursor_varint(&decoder->of[COLUMN_TASK]);
        uint32_t stack;
        if (index >= coder->tasks.count || !take_stack(decoder, &stack))
            return false;
        struct chunk_task *task = &coder->tasks.items[index];
        task->time = time = (task->is_used ? task->time : time) +
                            unzigzag(take_split(&decoder->of[COLUMN_TIME_LOW]));
        task->weight += cursor_delta(&decoder->of[COLUMN_WEIGHT]);
        task->is_used = true;
        batch->samples.items[batch->samples.count++] =
            (struct sample){.time = time,
                            .weight = task->weight,
                            .count = 1,
                            .event = task->event,
                            .pid = task->pid,
                            .tid = task->tid,
                            .cpu = ABSENT_ID,
                            .stack = stack,
                            .thread_name = task->thread_name,
                            .process_name = task->process_name};
    }
    return true;
}

static void take_counters(struct decoder *decoder, struct sample *sample)
{
    struct dictionary *dictionary = decoder->coder->dictionary;
    struct cursor *cursor = &decoder->of[COLUMN_COUNTERS];
    uint32_t run = catalog_event(dictionary->catalog, sample->event)->run;
    uint32_t count = cursor_varint_below(cursor, MOST_CHUNK_NODES - decoder->batch->counters.count);
    for (; count > 0 && !cursor->failed; count--) {
        struct counter counter = {.event = dictionary_take_event(dictionary, run, cursor)};
        counter.weight = cursor_varint(cursor);
        batch_add_counter(decoder->batch, sample, counter);
    }
}

static struct span take_span(struct decoder *decoder, enum column lengths)
{
    return batch_add_bytes(decoder->batch, cursor_bytes(&decoder->of[lengths + 1],
                                                        cursor_varint(&decoder->of[lengths])));
}

static void take_rare_columns(struct decoder *decoder)
{
    struct cursor *of = decoder->of;
    struct sample *samples = decoder->batch->samples.items;
    size_t rows = decoder->batch->samples.count;
    for (size_t i = 0; i < rows && cursor_left(&of[COLUMN_COUNT]); i++) {
        samples[i].count += cursor_varint(&of[COLUMN_COUNT]);
        of[COLUMN_COUNT].failed |= samples[i].count == 0;
    }
    for (size_t i = 0; i < rows && cursor_left(&of[COLUMN_CPU]); i++)
        samples[i].cpu = take_optional_id(&of[COLUMN_CPU]);
    for (size_t i = 0; i < rows && cursor_left(&of[COLUMN_COUNTERS]); i++)
        take_counters(decoder, &samples[i]);
    for (size_t i = 0; i < rows && cursor_left(&of[COLUMN_SOURCE_LENGTHS]); i++)
        samples[i].source = take_span(decoder, COLUMN_SOURCE_LENGTHS);
    for (size_t i = 0; i < rows && cursor_left(&of[COLUMN_SNAPSHOT_LENGTHS]); i++)
        samples[i].snapshot = take_span(decoder, COLUMN_SNAPSHOT_LENGTHS);
}

bool data_decode(struct data_coder *coder, struct columns *columns, tbt_batch *batch)
{
    struct decoder decoder = {.coder = coder, .batch = batch};
    coder->columns = columns;
    for (enum column column = 0; column < KNOWN_COLUMNS; column++)
        decoder.of[column] = column_cursor(columns, column);

    struct cursor *shape = &decoder.of[COLUMN_SHAPE];
    uint64_t flags = cursor_varint(shape);
    batch->flags |= (flags & SHAPE_UNBOUND ? BATCH_UNBOUND : 0U) |
                    (flags & SHAPE_DETACHED ? BATCH_DETACHED : 0U) |
                    (flags & SHAPE_UNNAMED ? BATCH_UNNAMED : 0U);
    size_t rows = cursor_varint_below(shape, MOST_CHUNK_ROWS + 1);
    decoder.node_room = 1 + (size_t)cursor_varint_below(shape, MOST_CHUNK_NODES);
    decoder.frame_room = 1 + (size_t)cursor_varint_below(shape, MOST_CHUNK_NODES);
    if (!ARRAY_RESERVE(&batch->samples, rows) || !ARRAY_RESERVE(&batch->nodes, decoder.node_room) ||
        !ARRAY_RESERVE(&batch->frames, decoder.frame_room))
        return out_of_memory(batch);
    if (!take_strings(&decoder) || !take_mappings(&decoder) || !take_tasks(&decoder) ||
        !take_common_columns(&decoder, rows))
        return false;
    take_rare_columns(&decoder);
    for (enum column column = 0; column < KNOWN_COLUMNS; column++) {
        if (decoder.of[column].failed)
            return false;
    }
    return records_decode(coder, batch);
}
