/* Finds whose sample a piece is. */
#include "libtrace/stages/timeline/timed_pieces.h"

#include "libtrace/base/json.h"
#include "libtrace/base/words.h"
#include "libtrace/model/firefox_source.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/trace_source.h"
#include "libtrace/stages/v8/event.h"

bool record_is_timed_piece(const tbt_batch *batch, const struct record *record)
{
    return record->kind == RECORD_NATIVE && record->time != ABSENT &&
           (trace_piece_of(batch, record).kind != PIECE_NONE || record_is_marker(batch, record));
}

bool batch_is_of_timeline(const tbt_batch *batch)
{
    const struct catalog *catalog = batch->session->catalog;
    if (batch->flags & BATCH_TIMELINE || batch->samples.count || !batch->records.count)
        return batch->flags & BATCH_TIMELINE;
    const struct record *record = ARRAY_LAST(&batch->records);
    ARRAY_EACH(event, &catalog_run(catalog, record->run)->events) {
        if (catalog_event(catalog, *event)->flags & EVENT_TIMELINE)
            return true;
    }
    return run_is_trace(catalog, record->run);
}

void thread_owners_release(struct thread_owners *owners)
{
    map_release(&owners->profiled);
    map_release(&owners->pids);
}

bool thread_owners_learn(struct thread_owners *owners, const tbt_batch *batch)
{
    if (!(batch->flags & BATCH_TIMELINE))
        return true;
    const struct catalog *catalog = batch->session->catalog;
    const struct sample *before = NULL;
    ARRAY_EACH(row, &batch->samples) {
        if (v8_kind_of(batch, row) == V8_PROFILE &&
            !map_set(&owners->profiled, v8_profile_of(batch, row), 0, row->tid))
            return false;
        if (before && row->tid == before->tid && row->event == before->event)
            continue;
        before = row;
        uint64_t recording = catalog_run(catalog, catalog_event(catalog, row->event)->run)->id;
        if (row->tid != ABSENT_ID && !map_set(&owners->pids, recording, row->tid, row->pid))
            return false;
    }
    return true;
}

uint32_t row_owning_thread(const struct thread_owners *owners, const tbt_batch *batch,
                           const struct sample *row)
{
    if (!owners->profiled.entries.count || v8_kind_of(batch, row) != V8_CHUNK)
        return row_on_own_thread(batch, *row).tid;
    const struct map_entry *owner = map_find(&owners->profiled, v8_profile_of(batch, row), 0);
    return owner ? (uint32_t)owner->value : row->tid;
}

static uint32_t id_in(struct bytes element, const char *key)
{
    int64_t id;
    bool is_number = json_fixed(json_unquoted(json_member(element, key)), 0, &id) == JSON_EXACT;
    return is_number && id >= 0 && id < ABSENT_ID ? (uint32_t)id : ABSENT_ID;
}

struct sample timed_piece_row(const struct thread_owners *owners, const tbt_batch *batch,
                              const struct record *record)
{
    const struct run *run = catalog_run(batch->session->catalog, record->run);
    struct bytes element = trace_piece_of(batch, record).text;
    struct sample row = BLANK_SAMPLE;
    row.time = record->time;
    row.event = run->events.count ? run->events.items[0] : 0;
    if (record_is_marker(batch, record)) {
        struct marker_head head = marker_head_of(batch, record);
        row.pid = head.pid;
        row.tid = head.tid;
        return row;
    }
    row.pid = id_in(element, "pid");
    row.tid = id_in(element, "tid");
    row.cpu = id_in(element, "cpu");
    const struct map_entry *owner = map_find(&owners->pids, run->id, row.tid);
    if (row.pid == ABSENT_ID && owner)
        row.pid = (uint32_t)owner->value;
    return row;
}
