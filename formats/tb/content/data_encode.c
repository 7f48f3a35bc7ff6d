/* From a batch to the columns of a data chunk.
 *
 * Tasks, nodes, frames and mappings are numbered as they are first used, and are spelt out there.
 * So the first use costs no reference, and what no sample uses is left out. */
#include "formats/tb/content/data.h"

#include <limits.h>

#include "formats/tb/content/steps.h"

/* With fewer rows, what each plane costs outweighs what it saves. */
enum {
    FEWEST_PLANAR_ROWS = 2048
};

void data_coder_release(struct data_coder *coder)
{
    ARRAY_RELEASE(&coder->tasks);
    ARRAY_RELEASE(&coder->last_addresses);
    ARRAY_RELEASE(&coder->strings);
    ARRAY_RELEASE(&coder->node_numbers);
    ARRAY_RELEASE(&coder->frame_numbers);
    ARRAY_RELEASE(&coder->mapping_numbers);
    ARRAY_RELEASE(&coder->path);
    map_release(&coder->string_numbers);
    map_release(&coder->label_set_numbers);
    ARRAY_RELEASE(&coder->label_sets);
    table_release(&coder->task_table);
    for (size_t i = 0; i < PLANAR_COLUMNS; i++)
        ARRAY_RELEASE(&coder->lists[i].of);
}

static inline struct number_list *list_of(struct data_coder *coder, enum column column)
{
    return &coder->lists[(int)column - FIRST_PLANAR_COLUMN];
}

static bool prepare_planes(struct data_coder *coder, const tbt_batch *batch)
{
    for (size_t i = 0; i < PLANAR_COLUMNS; i++) {
        bool is_for_rows = FIRST_PLANAR_COLUMN + i < COLUMN_OLD_FRAMES;
        coder->lists[i].of.count = 0;
        if (!ARRAY_RESERVE(&coder->lists[i].of,
                           is_for_rows ? batch->samples.count : batch->nodes.count))
            return false;
    }
    struct buffer *new_frames = &coder->columns->of[COLUMN_NEW_FRAMES];
    buffer_put_zeros(new_frames, batch->nodes.count / CHAR_BIT + 1);
    return !new_frames->failed;
}

static void put_planes(struct data_coder *coder)
{
    struct columns *columns = coder->columns;
    columns->of[COLUMN_NEW_FRAMES].length = (coder->node_count + CHAR_BIT - 1) / CHAR_BIT;
    steps_number(list_of(coder, COLUMN_STEP_NUMBERS), columns);
    for (size_t i = 0; i < PLANAR_COLUMNS; i++)
        planes_put(&coder->lists[i], &columns->of[FIRST_PLANAR_COLUMN + i]);
}

static bool prepare(struct data_coder *coder, const tbt_batch *batch)
{
    map_clear(&coder->string_numbers);
    table_clear(&coder->task_table);
    coder->tasks.count = coder->last_addresses.count = 0;
    coder->node_numbers.count = coder->frame_numbers.count = coder->mapping_numbers.count = 0;
    coder->node_count = coder->frame_count = coder->mapping_count = 0;
    coder->has_planes =
        batch->samples.count >= FEWEST_PLANAR_ROWS && !(batch->flags & BATCH_TIMELINE);
    return (!coder->has_planes || prepare_planes(coder, batch)) &&
           ARRAY_RESERVE(&coder->tasks, batch->samples.count) &&
           ARRAY_EXTEND_TO(&coder->last_addresses, batch->mappings.count) &&
           ARRAY_EXTEND_TO(&coder->node_numbers, batch->nodes.count) &&
           ARRAY_EXTEND_TO(&coder->frame_numbers, batch->frames.count) &&
           ARRAY_EXTEND_TO(&coder->mapping_numbers, batch->mappings.count) &&
           ARRAY_RESERVE(&coder->path, batch->nodes.count);
}

static uint32_t number_mapping(struct data_coder *coder, const tbt_batch *batch, uint32_t mapping)
{
    uint32_t *number = &coder->mapping_numbers.items[mapping];
    if (mapping && !*number) {
        *number = ++coder->mapping_count;
        coder->last_addresses.items[*number] = batch->mappings.items[mapping].start;
        data_put_mapping(coder, &batch->mappings.items[mapping],
                         &coder->columns->of[COLUMN_MAPPINGS]);
    }
    return *number;
}

static void put_frame(struct data_coder *coder, const tbt_batch *batch, uint32_t index)
{
    struct columns *columns = coder->columns;
    uint32_t *number = &coder->frame_numbers.items[index];
    uint32_t node = coder->node_count - 1;
    if (!coder->has_planes)
        put_split(columns, COLUMN_FRAME_LOW, *number);
    else if (*number)
        number_list_add(list_of(coder, COLUMN_OLD_FRAMES), *number);
    else
        columns->of[COLUMN_NEW_FRAMES].data[node / CHAR_BIT] |= (uint8_t)(1 << node % CHAR_BIT);
    if (*number)
        return;
    *number = ++coder->frame_count;
    const struct frame *frame = &batch->frames.items[index];
    uint64_t mapping = number_mapping(coder, batch, frame->mapping);
    buffer_put_varint(&columns->of[COLUMN_FRAME_CLASS],
                      (mapping << CLASS_FORM_BITS | frame->form) << CLASS_MODE_BITS | frame->mode);
    /* With planes, the last address stays the mapping's start. */
    uint64_t distance = frame->address - coder->last_addresses.items[mapping];
    if (coder->has_planes) {
        number_list_add(list_of(coder, mapping ? COLUMN_MAPPED_VALUES : COLUMN_UNMAPPED_VALUES),
                        distance);
    } else {
        put_split(columns, COLUMN_ADDRESS_LOW, zigzag(distance));
        coder->last_addresses.items[mapping] = frame->address;
    }
    buffer_put_varint(&columns->of[COLUMN_FRAME_SYMBOL],
                      frame->symbol ? dictionary_number_symbol(coder->dictionary, frame->symbol)
                                    : 0);
}

/* A stack is a known one, and the frames by which it has grown. */
static void put_stack(struct data_coder *coder, const tbt_batch *batch, uint32_t node)
{
    uint32_t *numbers = coder->node_numbers.items;
    size_t growth = 0;
    for (; node && !numbers[node]; node = batch_caller_of(batch, node))
        coder->path.items[growth++] = node;
    buffer_put_varint(&coder->columns->of[COLUMN_STACK_GROWTH], growth);
    if (coder->has_planes)
        number_list_add(list_of(coder, growth ? COLUMN_GROWN_STACKS : COLUMN_WHOLE_STACKS),
                        numbers[node]);
    else
        put_split(coder->columns, COLUMN_STACK_LOW, numbers[node]);
    while (growth > 0) {
        node = coder->path.items[--growth];
        numbers[node] = ++coder->node_count;
        put_frame(coder, batch, batch->nodes.items[node].frame);
    }
}

static bool is_task_of(const struct chunk_task *task, const struct sample *sample)
{
    return task->tid == sample->tid && task->event == sample->event && task->pid == sample->pid &&
           task->thread_name == sample->thread_name && task->process_name == sample->process_name &&
           task->process_life == sample->process_life && task->thread_life == sample->thread_life;
}

static struct chunk_task *find_task(struct data_coder *coder, const struct sample *sample)
{
    uint64_t hash = hash_pair((uint64_t)sample->tid << 32 | sample->event,
                              (uint64_t)sample->pid << 32 | sample->thread_name);
    TABLE_EACH_MATCH(id, &coder->task_table, hash) {
        if (is_task_of(&coder->tasks.items[id - 1], sample))
            return &coder->tasks.items[id - 1];
    }
    struct chunk_task *task = &coder->tasks.items[coder->tasks.count++];
    *task = (struct chunk_task){.event = sample->event,
                                .pid = sample->pid,
                                .tid = sample->tid,
                                .thread_name = sample->thread_name,
                                .process_name = sample->process_name,
                                .process_life = sample->process_life,
                                .thread_life = sample->thread_life};

    struct dictionary *dictionary = coder->dictionary;
    struct buffer *out = &coder->columns->of[COLUMN_TASKS];
    out->failed |= !table_insert(&coder->task_table, hash, (uint32_t)coder->tasks.count);
    buffer_put_varint(out, dictionary_number_run(
                               dictionary, catalog_event(dictionary->catalog, sample->event)->run));
    buffer_put_varint(out, dictionary_index_event(dictionary, sample->event));
    put_optional_id(out, sample->pid);
    put_optional_id(out, sample->tid);
    data_put_string(coder, sample->thread_name, out);
    data_put_string(coder, sample->process_name, out);
    if (sample->process_life || sample->thread_life) {
        struct buffer *lives = &coder->columns->of[COLUMN_LIVES];
        buffer_put_varint(lives, coder->tasks.count - 1);
        buffer_put_varint(lives, sample->process_life);
        buffer_put_varint(lives, sample->thread_life);
    }
    return task;
}

static void put_common_columns(struct data_coder *coder, const tbt_batch *batch)
{
    struct columns *columns = coder->columns;
    struct chunk_task *task = NULL;
    uint64_t time = 0;
    ARRAY_EACH(sample, &batch->samples) {
        if (!task || !is_task_of(task, sample))
            task = find_task(coder, sample);
        buffer_put_varint(&columns->of[COLUMN_TASK], (uint64_t)(task - coder->tasks.items));
        uint64_t step = sample->time - (task->last.is_used ? task->last.time : time);
        if (coder->has_planes)
            number_list_add(list_of(coder, COLUMN_STEP_NUMBERS), step);
        else
            put_split(columns, COLUMN_TIME_LOW, zigzag(step));
        buffer_put_delta(&columns->of[COLUMN_WEIGHT], sample->weight - task->last.weight);
        task->last.time = time = sample->time;
        task->last.weight = sample->weight;
        task->last.is_used = true;
        put_stack(coder, batch, sample->stack);
    }
}

static void put_counters(struct data_coder *coder, const tbt_batch *batch, struct span counters)
{
    struct buffer *out = &coder->columns->of[COLUMN_COUNTERS];
    buffer_put_varint(out, counters.length);
    for (uint32_t i = 0; i < counters.length; i++) {
        const struct counter *counter = &batch->counters.items[counters.offset + i];
        buffer_put_varint(out, dictionary_index_event(coder->dictionary, counter->event));
        buffer_put_varint(out, counter->weight);
    }
}

static void put_span(struct columns *columns, enum column lengths, const tbt_batch *batch,
                     struct span span)
{
    buffer_put_varint(&columns->of[lengths], span.length);
    buffer_put(&columns->of[lengths + 1], batch_bytes(batch, span));
}

/* These columns end after the last row that has anything to say in them. */
static void put_rare_columns(struct data_coder *coder, const tbt_batch *batch)
{
    struct columns *columns = coder->columns;
    size_t rows[KNOWN_COLUMNS] = {0};
    size_t last = 0;
    for (size_t i = 0; i < batch->samples.count; i++) {
        const struct sample *sample = &batch->samples.items[i];
        if (sample->count != 1)
            last = rows[COLUMN_COUNT] = i + 1;
        if (sample->cpu != ABSENT_ID)
            last = rows[COLUMN_CPU] = i + 1;
        if (sample->counters.length)
            last = rows[COLUMN_COUNTERS] = i + 1;
        if (sample->source.length)
            last = rows[COLUMN_SOURCES] = i + 1;
        if (sample->detail && row_snapshot(batch, sample).length)
            last = rows[COLUMN_SNAPSHOTS] = i + 1;
    }
    bool needs_all_mappings = false;
    for (size_t i = 0; i < last; i++) {
        const struct sample *sample = &batch->samples.items[i];
        if (i < rows[COLUMN_COUNT])
            buffer_put_varint(&columns->of[COLUMN_COUNT], sample->count - 1);
        if (i < rows[COLUMN_CPU])
            put_optional_id(&columns->of[COLUMN_CPU], sample->cpu);
        if (i < rows[COLUMN_COUNTERS])
            put_counters(coder, batch, sample->counters);
        if (i < rows[COLUMN_SOURCES])
            put_span(columns, COLUMN_SOURCE_LENGTHS, batch, sample->source);
        if (i < rows[COLUMN_SNAPSHOTS])
            put_span(columns, COLUMN_SNAPSHOT_LENGTHS, batch, row_detail(batch, sample)->snapshot);
        needs_all_mappings |= sample_needs_all_mappings(batch, sample);
    }
    for (uint32_t mapping = 1; needs_all_mappings && mapping < batch->mappings.count; mapping++)
        number_mapping(coder, batch, mapping);
}

void data_encode(struct data_coder *coder, const tbt_batch *batch, struct columns *columns)
{
    struct buffer *shape = &columns->of[COLUMN_SHAPE];
    coder->columns = columns;
    columns->sources_are_json = batch->flags & BATCH_TIMELINE;
    if (!prepare(coder, batch)) {
        shape->failed = true;
        return;
    }
    records_encode(coder, batch);
    put_common_columns(coder, batch);
    if (coder->has_planes)
        put_planes(coder);
    put_rare_columns(coder, batch);
    details_encode(coder, batch);

    buffer_put_varint(shape, (batch->flags & BATCH_UNBOUND ? CHUNK_IS_UNBOUND : 0U) |
                                 (batch->flags & BATCH_DETACHED ? CHUNK_IS_DETACHED : 0U) |
                                 (batch->flags & BATCH_UNNAMED ? CHUNK_IS_UNNAMED : 0U));
    buffer_put_varint(shape, batch->samples.count);
    buffer_put_varint(shape, coder->node_count);
    buffer_put_varint(shape, coder->frame_count);
}
