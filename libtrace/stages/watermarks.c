/* Watermarks, each of which speaks for its own run only. */
#include "libtrace/stages/watermarks.h"

#include "libtrace/session/session.h"

void watermarks_release(struct watermarks *watermarks)
{
    map_release(&watermarks->of_run);
}

bool watermarks_follow(struct watermarks *watermarks, const tbt_batch *batch)
{
    ARRAY_EACH(record, &batch->records) {
        if (record->kind != RECORD_RUN && record->kind != RECORD_WATERMARK)
            continue;
        struct map_entry *entry = map_entry(&watermarks->of_run, record->run, 0);
        if (!entry)
            return false;
        if (record->kind == RECORD_WATERMARK && record->time != ABSENT)
            entry->value = MAX(entry->value, record->time);
    }
    return true;
}

uint64_t watermarks_passed(const struct watermarks *watermarks)
{
    uint64_t passed = watermarks->of_run.entries.count ? ABSENT : 0;
    ARRAY_EACH(entry, &watermarks->of_run.entries)
        passed = MIN(passed, entry->value);
    return passed;
}

void watermarks_append(tbt_batch *batch)
{
    struct map latest = {0};
    uint32_t event = 0;
    for (size_t row = batch->samples.count; row-- > 0;) {
        const struct sample *sample = &batch->samples.items[row];
        if (sample->event == event || sample->time == ABSENT)
            continue;
        event = sample->event;
        uint32_t run = catalog_event(batch->session->catalog, event)->run;
        struct map_entry *entry = map_entry(&latest, run, 0);
        batch->failed |= !entry;
        if (entry)
            entry->value = MAX(entry->value, sample->time);
    }
    ARRAY_EACH(entry, &latest.entries) {
        struct record record = {
            .kind = RECORD_WATERMARK, .time = entry->value, .run = (uint32_t)entry->first};
        batch_add_record(batch, record, bytes_of(NULL, 0));
    }
    map_release(&latest);
}

void watermarks_drop(tbt_batch *batch)
{
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        if (record->kind != RECORD_WATERMARK)
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
}
