/* Makes a long perf.data out of a short one, by repeating it with advancing time and new processes.
 * usage: stretch INPUT TIMES [--no-rounds] >OUTPUT
 * The input is a sound, uncompressed, file-mode recording of one event. */
#include <stdio.h>

#include "formats/perf/repair/header_reader.h"
#include "formats/perf/repair/walker.h"
#include "formats/perf/structure/header.h"

struct copy {
    uint64_t delay;
    uint32_t id_shift;
    struct buffer record;
};

static void shift_id(struct copy *copy, size_t position)
{
    struct cursor cursor =
        cursor_over(bytes_after(buffer_bytes(&copy->record), position), copy->record.order);
    uint32_t id = cursor_u32(&cursor);
    if (id != 0 && id != ABSENT_ID)
        buffer_patch_u32(&copy->record, position, id + copy->id_shift);
}

/* A sample and a trailer both have the pid, the tid and the time in a row. */
static void shift_record(struct copy *copy, const struct perf_record *record)
{
    bool is_task = record->type == TYPE_FORK || record->type == TYPE_EXIT;
    bool has_ids =
        record->type == TYPE_MMAP || record->type == TYPE_MMAP2 || record->type == TYPE_COMM;
    for (size_t i = 0; i < (is_task ? 4U : has_ids ? 2U : 0U); i++)
        shift_id(copy, RECORD_HEADER_SIZE + i * sizeof(uint32_t));
    if (record->type >= TYPE_ATTR)
        return;
    size_t position =
        RECORD_HEADER_SIZE + (record->type == TYPE_SAMPLE ? WORD : record->body.length);
    shift_id(copy, position);
    shift_id(copy, position + sizeof(uint32_t));
    if (record->time || copy->delay)
        buffer_patch_u64(&copy->record, position + WORD,
                         record->time ? record->time + copy->delay : 0);
}

struct extent {
    struct time_range time;
    uint32_t least_id;
    uint32_t greatest_id;
    uint64_t size;
};

/* Writes one copy, or only measures it if `copy` is NULL. */
static struct extent pass(struct input *input, const struct perf_header *header, bool keeps_rounds,
                          struct copy *copy)
{
    struct extent extent = {NO_TIME_RANGE, ABSENT_ID, 0, 0};
    struct walker walker = {.input = input, .layout = &header->layout, .end = header->data_end};
    struct perf_record record;
    struct hole hole;
    input_seek(input, header->data_start);
    while (walker_next(&walker, &record, &hole) == WALK_RECORD) {
        if (record.type == TYPE_FINISHED_ROUND && !keeps_rounds)
            continue;
        extent.size += record.length;
        if (record.type == TYPE_SAMPLE) {
            time_range_include(&extent.time, record.time);
            extent.least_id = MIN(extent.least_id, record.sample.tid);
            extent.greatest_id = MAX(extent.greatest_id, record.sample.tid);
        }
        if (!copy)
            continue;
        copy->record.length = 0;
        buffer_put(&copy->record, record.whole);
        shift_record(copy, &record);
        fwrite(copy->record.data, 1, copy->record.length, stdout);
    }
    return extent;
}

static void stretch(struct input *input, const struct perf_header *header, uint64_t times,
                    bool keeps_rounds)
{
    struct extent extent = pass(input, header, keeps_rounds, NULL);
    struct copy copy = {.record = {.order = header->layout.order}};
    buffer_put(&copy.record, input_read_at(input, 0, (size_t)header->data_start));
    buffer_patch_u64(&copy.record, 6 * WORD, extent.size * times);
    for (size_t position = OLD_FILE_HEADER_SIZE; position < FILE_HEADER_SIZE; position += WORD)
        buffer_patch_u64(&copy.record, position, 0);
    fwrite(copy.record.data, 1, copy.record.length, stdout);

    for (uint64_t i = 0; i < times; i++) {
        pass(input, header, keeps_rounds, &copy);
        copy.delay += extent.time.last - extent.time.first + 10000000;
        copy.id_shift += extent.greatest_id - extent.least_id + 1;
    }
    buffer_release(&copy.record);
}

int main(int count, char **arguments)
{
    tbt_session *session = count >= 3 ? tbt_session_new() : NULL;
    tbt_batch *losses = session ? tbt_batch_new(session) : NULL;
    struct input *input = NULL;
    struct perf_header header = {0};
    bool is_usable = losses && input_open(session, arguments[1], &input) == TBT_OK &&
                     header_read(input, NULL, &header, losses) == TBT_OK && !header.is_pipe &&
                     header.layout.events.count == 1;
    if (is_usable)
        stretch(input, &header, strtoull(arguments[2], NULL, 10), count == 3);
    else
        fputs("usage: stretch INPUT TIMES [--no-rounds] >OUTPUT\n", stderr);
    layout_release(&header.layout);
    input_free(input);
    tbt_batch_free(losses);
    tbt_session_free(session);
    return is_usable && fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
