/* Decides which batches a merge can do without for now, and reads them again. */
#include "libtrace/stages/order/second_reading.h"

#include "libtrace/io/file.h"
#include "libtrace/io/mark.h"
#include "libtrace/io/part_name.h"
#include "libtrace/session/scope.h"

enum {
    EARLY_BUDGET = 24 * MIB,
    /* With fewer rows for each event and mapping, reading again costs more than a file does. */
    ROWS_FOR_DESCRIPTION = 2,
};

struct input_read {
    const char *path;
    uint64_t stamp;
};

struct spared_batch {
    uint64_t number; /* among all batches */
    uint64_t digest;
    size_t spooled; /* once it has been read again too early */
};

void second_reading_init(struct second_reading *reading, tbt_session *session, input_opener *open)
{
    /* A damaged file may be one that is still growing. */
    const struct catalog *catalog = session->catalog;
    *reading = (struct second_reading){
        .session = session,
        .open = open,
        .is_possible = catalog->runs.count == 1 && catalog->events.count == 1 &&
                       !session->settings.salvage && !session->settings.metadata,
    };
    spool_init(&reading->early, session, EARLY_BUDGET);
}

/* Gives `to` all of `from` but the runs and events. The two catalogs take turns with the rest. */
static void hand_over(const struct catalog *from, struct catalog *to)
{
    struct catalog handed = *from;
    handed.runs = to->runs;
    handed.events = to->events;
    *to = handed;
}

static void end_reading(struct second_reading *reading)
{
    if (!reading->scope)
        return;
    hand_over(reading->session->catalog, &reading->catalog);
    tbt_reader_free(reading->reader);
    reading->reader = NULL;
    hand_over(&reading->catalog, reading->session->catalog);
    hand_over(&(struct catalog){0}, &reading->catalog);
    catalog_release(&reading->catalog);
    bequest_release(&reading->bequest);
    reading->scope = NULL;
}

void second_reading_release(struct second_reading *reading)
{
    spool_release(&reading->early);
    end_reading(reading);
    ARRAY_RELEASE(&reading->inputs);
    ARRAY_RELEASE(&reading->spared);
}

/* What changes when the file does; 0 unless it is a regular one that nothing is about to remove. */
static uint64_t stamp_of(const char *path)
{
    struct stat file;
    size_t number;
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        bytes_end_with(bytes_of_text(path), DRAFT_ENDING) ||
        (part_name_number(path, &number) && mark_read_facts(path, &file).is_of_ring))
        return 0;
    return hash_pair(hash_pair(file.st_ino, (uint64_t)file.st_size), file_date(file.st_mtim)) | 1;
}

bool second_reading_note_input(struct second_reading *reading, const char *path)
{
    struct input_read input = {path, reading->is_possible ? stamp_of(path) : 0};
    reading->is_possible = input.stamp != 0;
    reading->floor = reading->latest_start;
    return !reading->is_possible || ARRAY_PUSH(&reading->inputs, input);
}

static uint64_t digest_of(const tbt_batch *batch)
{
    uint64_t digest = hash_pair(batch->samples.count, batch->records.count);
    ARRAY_EACH(row, &batch->samples)
        digest += hash_pair(row->time + row->weight, row->event);
    ARRAY_EACH(counter, &batch->counters)
        digest += hash_pair(counter->weight, counter->event);
    ARRAY_EACH(record, &batch->records)
        digest += hash_pair(record->time, record->run);
    return digest;
}

/* When the batch is first due; ABSENT if it has no sample with a time. */
static uint64_t start_of(const tbt_batch *batch)
{
    uint64_t start = batch_time_range(batch).first;
    ARRAY_EACH(record, &batch->records) {
        if (start != ABSENT && record->kind != RECORD_WATERMARK && record->kind != RECORD_RUN)
            start = MIN(start, record->time);
    }
    return start;
}

size_t second_reading_note_batch(struct second_reading *reading, tbt_batch *batch,
                                 bool wants_ticket)
{
    uint64_t number = reading->batches++;
    reading->rows += batch->samples.count;
    ARRAY_EACH(record, &batch->records)
        reading->mappings += record->kind == RECORD_MAPPING;
    uint64_t start = reading->is_possible ? start_of(batch) : ABSENT;
    if (start == ABSENT)
        return 0;
    /* To get at a batch that is due early, all before it would have to be read and held. */
    bool is_in_order = start >= reading->floor && start > 0;
    reading->latest_start = MAX(reading->latest_start, start);
    uint64_t descriptions = reading->session->catalog->events.count + reading->mappings;
    if (!wants_ticket || !is_in_order || reading->rows / ROWS_FOR_DESCRIPTION < descriptions)
        return 0;
    if (ARRAY_PUSH(&reading->spared, (struct spared_batch){number, digest_of(batch), 0}))
        return reading->spared.count;
    batch->failed = true;
    return 0;
}

static tbt_status begin_reading(struct second_reading *reading)
{
    TRY(scope_open(reading->session, SCOPE_TRIAL, &reading->scope));
    struct catalog *catalog = reading->scope->catalog = &reading->catalog;
    return ARRAY_EXTEND_TO(&catalog->runs, 1) && ARRAY_EXTEND_TO(&catalog->events, 1)
               ? TBT_OK
               : session_out_of_memory(reading->session);
}

static tbt_status fail_changed(struct second_reading *reading)
{
    return session_fail(reading->session, TBT_SYSTEM,
                        "%s: changed while it was being read; try again",
                        reading->inputs.items[reading->next_input - 1].path);
}

static tbt_status open_again(struct second_reading *reading)
{
    tbt_reader_free(reading->reader);
    reading->reader = NULL;
    if (reading->next_input == reading->inputs.count)
        return fail_changed(reading);
    const struct input_read *input = &reading->inputs.items[reading->next_input++];
    if (stamp_of(input->path) != input->stamp)
        return fail_changed(reading);
    TRY(reading->open(reading->scope, input->path, &reading->reader));
    return reading->reader ? stage_bind_next_input(&reading->reader, &reading->bequest)
                           : fail_changed(reading);
}

static tbt_status read_next_spared(struct second_reading *reading, tbt_batch **batch)
{
    const struct spared_batch *spared = &reading->spared.items[reading->next_spared++];
    while (reading->batches_again <= spared->number) {
        tbt_batch_free(*batch);
        *batch = NULL;
        if (!reading->reader || reading->reader->ended)
            TRY(open_again(reading));
        TRY(tbt_reader_next(reading->reader, batch));
        reading->batches_again += *batch != NULL;
    }
    if (!*batch || digest_of(*batch) != spared->digest)
        return fail_changed(reading);
    (*batch)->session = reading->session;
    return TBT_OK;
}

tbt_status second_reading_redeem(struct second_reading *reading, size_t ticket, tbt_batch **batch)
{
    *batch = NULL;
    if (ticket <= reading->next_spared)
        return spool_take(&reading->early, reading->spared.items[ticket - 1].spooled, batch);
    if (!reading->scope)
        TRY(begin_reading(reading));
    for (;;) {
        hand_over(reading->session->catalog, &reading->catalog);
        tbt_status status = read_next_spared(reading, batch);
        hand_over(&reading->catalog, reading->session->catalog);
        TRY(status);
        if (reading->next_spared == ticket)
            return session_check(reading->session);
        reading->spared.items[reading->next_spared - 1].spooled = reading->early.entries.count;
        tbt_batch *early = *batch;
        *batch = NULL;
        TRY(spool_put(&reading->early, early));
    }
}
