/* Completes a data chunk's rows with all that refers to the catalog. */
#include "formats/tb/content/data.h"

static bool out_of_memory(tbt_batch *batch)
{
    batch->failed = true;
    return false;
}

static bool take_strings(struct data_coder *coder, tbt_batch *batch)
{
    struct cursor cursor = column_cursor(coder->columns, COLUMN_STRINGS);
    coder->strings.count = 0;
    for (uint32_t string = 0;;
         string = catalog_intern(coder->dictionary->catalog, cursor_blob(&cursor))) {
        if (!ARRAY_PUSH(&coder->strings, string))
            return out_of_memory(batch);
        if (cursor_left(&cursor) == 0 || coder->strings.count > MOST_CHUNK_NODES)
            return !cursor.failed;
    }
}

static bool take_mappings(struct data_coder *coder, tbt_batch *batch)
{
    struct cursor cursor = column_cursor(coder->columns, COLUMN_MAPPINGS);
    while (cursor_left(&cursor) && batch->mappings.count <= MOST_CHUNK_NODES) {
        if (!ARRAY_PUSH(&batch->mappings, data_take_mapping(coder, &cursor)))
            return out_of_memory(batch);
    }
    return !cursor.failed;
}

static bool take_tasks(struct data_coder *coder, tbt_batch *batch)
{
    struct cursor cursor = column_cursor(coder->columns, COLUMN_TASKS);
    for (coder->tasks.count = 0; cursor_left(&cursor) && coder->tasks.count < MOST_CHUNK_ROWS;) {
        uint32_t run = dictionary_take_run(coder->dictionary, &cursor);
        struct chunk_task task = {.event = dictionary_take_event(coder->dictionary, run, &cursor)};
        task.pid = take_optional_id(&cursor);
        task.tid = take_optional_id(&cursor);
        task.thread_name = data_take_string(coder, &cursor);
        task.process_name = data_take_string(coder, &cursor);
        if (!ARRAY_PUSH(&coder->tasks, task))
            return out_of_memory(batch);
    }
    return !cursor.failed;
}

static bool take_lives(struct data_coder *coder)
{
    struct cursor cursor = column_cursor(coder->columns, COLUMN_LIVES);
    while (cursor_left(&cursor)) {
        uint64_t index = cursor_varint(&cursor);
        if (index >= coder->tasks.count)
            return false;
        coder->tasks.items[index].process_life = (uint16_t)cursor_varint(&cursor);
        coder->tasks.items[index].thread_life = (uint16_t)cursor_varint(&cursor);
    }
    return !cursor.failed;
}

static bool complete_frames(const struct dictionary *dictionary, tbt_batch *batch)
{
    bool lacks_symbols = false;
    ARRAY_EACH(frame, &batch->frames) {
        if (frame->mapping >= batch->mappings.count)
            return false;
        frame->address += batch->mappings.items[frame->mapping].start;
        uint32_t number = frame->symbol;
        frame->symbol = number && number <= dictionary->symbols.count
                            ? dictionary->symbols.items[number - 1]
                            : 0;
        lacks_symbols |= number && !frame->symbol;
    }
    batch->flags |= lacks_symbols ? BATCH_UNNAMED : 0;
    return true;
}

static bool complete_samples(const struct data_coder *coder, tbt_batch *batch)
{
    ARRAY_EACH(sample, &batch->samples) {
        if (sample->event >= coder->tasks.count)
            return false;
        const struct chunk_task *task = &coder->tasks.items[sample->event];
        sample->event = task->event;
        sample->pid = task->pid;
        sample->tid = task->tid;
        sample->thread_name = task->thread_name;
        sample->process_name = task->process_name;
        sample->process_life = task->process_life & (unsigned)LIFE_MASK;
        sample->thread_life = task->thread_life & (unsigned)LIFE_MASK;
    }
    return true;
}

static bool take_counters(struct data_coder *coder, tbt_batch *batch)
{
    struct dictionary *dictionary = coder->dictionary;
    struct cursor cursor = column_cursor(coder->columns, COLUMN_COUNTERS);
    for (size_t i = 0; i < batch->samples.count && cursor_left(&cursor); i++) {
        struct sample *sample = &batch->samples.items[i];
        uint32_t run = catalog_event(dictionary->catalog, sample->event)->run;
        uint32_t count = cursor_varint_below(&cursor, MOST_CHUNK_NODES - batch->counters.count);
        for (; count > 0 && !cursor.failed; count--) {
            struct counter counter = {.event = dictionary_take_event(dictionary, run, &cursor)};
            counter.weight = cursor_varint(&cursor);
            batch_add_counter(batch, sample, counter);
        }
    }
    return !cursor.failed;
}

bool data_decode(struct data_coder *coder, struct columns *columns, tbt_batch *batch)
{
    coder->columns = columns;
    return take_strings(coder, batch) && take_mappings(coder, batch) && take_tasks(coder, batch) &&
           take_lives(coder) && complete_frames(coder->dictionary, batch) &&
           complete_samples(coder, batch) && take_counters(coder, batch) &&
           labels_decode(coder, batch) && records_decode(coder, batch);
}
