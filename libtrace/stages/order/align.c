/* Works on the rows' columns. What the source bytes repeat of those is left to placement.c. */
#include "libtrace/stages/order/align.h"

#include <inttypes.h>

#include "libtrace/model/timeline.h"

enum {
    /* Above any pid that a system gives, and round, so that the old pid can still be read. */
    PID_STEP = 10000000,
    /* Ids may be read as doubles, which are exact up to this many bits. */
    SALT_BITS = 52,
};

void aligner_release(struct aligner *aligner)
{
    map_release(&aligner->recordings);
    map_release(&aligner->pids);
    ARRAY_RELEASE(&aligner->runs);
    thread_owners_release(&aligner->owners);
}

static bool note_run(struct aligner *aligner, struct catalog *catalog, uint32_t run,
                     const char *name)
{
    if (!run || (run < aligner->runs.count && aligner->runs.items[run].is_known))
        return true;
    struct map_entry *recording = map_entry(&aligner->recordings, catalog_run(catalog, run)->id, 0);
    if (!recording || !ARRAY_EXTEND_TO(&aligner->runs, (size_t)run + 1))
        return false;
    if (!recording->value)
        recording->value = catalog_intern_text(catalog, name);
    aligner->runs.items[run].is_known = true;
    return true;
}

/* Viewers show an event without a pid in the process 0. */
static uint32_t shown_pid(const struct sample *row)
{
    return row->pid == ABSENT_ID ? 0 : row->pid;
}

void aligner_learn(struct aligner *aligner, tbt_batch *batch, const char *name)
{
    struct catalog *catalog = batch->session->catalog;
    bool has_room = thread_owners_learn(&aligner->owners, batch);
    const struct sample *before = NULL;
    ARRAY_EACH(row, &batch->samples) {
        if (before && before->pid == row->pid && before->event == row->event)
            continue;
        before = row;
        has_room &=
            note_run(aligner, catalog, catalog_event(catalog, row->event)->run, name) &&
            map_set(&aligner->pids, row_recording(batch, row), shown_pid(row), shown_pid(row));
    }
    ARRAY_EACH(record, &batch->records)
        has_room &= note_run(aligner, catalog, record->run, name);
    batch->failed |= !has_room;
}

static size_t rank_of(const struct aligner *aligner, uint64_t recording)
{
    return (size_t)(map_find(&aligner->recordings, recording, 0) -
                    aligner->recordings.entries.items);
}

/* `taken` has each pid's first recording. */
static bool part_pids(struct aligner *aligner, tbt_session *session, struct map *taken)
{
    ARRAY_EACH(pid, &aligner->pids.entries) {
        if (!map_find(taken, pid->second, 0) && !map_set(taken, pid->second, 0, pid->first))
            return false;
    }
    uint64_t spare = INT32_MAX;
    bool has_told = false;
    ARRAY_EACH(pid, &aligner->pids.entries) {
        if (map_get(taken, pid->second, 0) == pid->first)
            continue;
        pid->value = rank_of(aligner, pid->first) * PID_STEP + pid->second % PID_STEP;
        while (pid->value > INT32_MAX || map_find(taken, pid->value, 0))
            pid->value = spare--;
        if (!map_set(taken, pid->value, 0, pid->first))
            return false;
        if (!has_told)
            session_note(session,
                         "pids that an earlier input has too are replaced: in %s, %" PRIu64
                         " becomes %" PRIu64,
                         catalog_text(session->catalog,
                                      (uint32_t)map_get(&aligner->recordings, pid->first, 0)),
                         pid->second, pid->value);
        has_told = true;
    }
    return true;
}

/* The wall clock at what the file calls time 0, or ABSENT. */
static uint64_t origin_of(const struct catalog *catalog, uint32_t run)
{
    if (!run_bytes(catalog, run, PROPERTY_WALL_OFFSET).length)
        return ABSENT;
    return run_number(catalog, run, PROPERTY_WALL_OFFSET) +
           run_number(catalog, run, PROPERTY_TIME_BIAS);
}

static void place_run(struct aligner *aligner, tbt_session *session, uint32_t run, uint64_t origin,
                      uint64_t bias)
{
    struct catalog *catalog = session->catalog;
    struct run_placement *placement = &aligner->runs.items[run];
    uint64_t id = catalog_run(catalog, run)->id;
    uint64_t own_origin = origin_of(catalog, run);
    placement->origin = origin;
    placement->delay = own_origin == ABSENT ? 0 : own_origin - origin;
    placement->shift = placement->delay + bias - run_number(catalog, run, PROPERTY_TIME_BIAS);
    placement->salt = rank_of(aligner, id) ? hash_pair(id, 0) >> (64 - SALT_BITS) | 1 : 0;
    if (bias)
        run_set_number(catalog, run, PROPERTY_TIME_BIAS, bias);
    if (own_origin != ABSENT)
        run_set_number(catalog, run, PROPERTY_WALL_OFFSET, origin - bias);
    else if (origin != ABSENT)
        session_warn(session,
                     "%s: does not say when its times start, so it is not aligned with the others",
                     catalog_text(catalog, (uint32_t)map_get(&aligner->recordings, id, 0)));
}

tbt_status aligner_settle(struct aligner *aligner, tbt_session *session)
{
    uint64_t origin = ABSENT, bias = 0;
    for (uint32_t run = 1; run < aligner->runs.count; run++) {
        if (!aligner->runs.items[run].is_known)
            continue;
        origin = MIN(origin, origin_of(session->catalog, run));
        bias = MAX(bias, run_number(session->catalog, run, PROPERTY_TIME_BIAS));
    }
    for (uint32_t run = 1; run < aligner->runs.count; run++) {
        if (aligner->runs.items[run].is_known)
            place_run(aligner, session, run, origin, bias);
    }
    struct map taken = {0};
    bool has_room = part_pids(aligner, session, &taken);
    map_release(&taken);
    return has_room ? session_check(session) : session_out_of_memory(session);
}

static void shift_time(uint64_t *time, uint64_t shift)
{
    *time += *time == ABSENT ? 0 : MIN(shift, ABSENT - 1 - *time);
}

static uint32_t new_pid(const struct aligner *aligner, const tbt_batch *batch,
                        const struct sample *row)
{
    const struct map_entry *pid =
        map_find(&aligner->pids, row_recording(batch, row), shown_pid(row));
    return pid && pid->value != pid->second ? (uint32_t)pid->value : row->pid;
}

static void move_row(const struct aligner *aligner, tbt_batch *batch, struct sample *row,
                     struct buffer *scratch)
{
    const struct run_placement *placement =
        &aligner->runs.items[catalog_event(batch->session->catalog, row->event)->run];
    shift_time(&row->time, placement->shift);
    if (row->marks & MARK_TRUE_TIMES) {
        shift_time(&batch_own_detail(batch, row)->true_start, placement->shift);
        shift_time(&batch_own_detail(batch, row)->true_end, placement->shift);
    }
    if (!placement->salt)
        return;
    row->pid = new_pid(aligner, batch, row);
    if (row->marks & MARK_GLOBAL_ID)
        batch_own_detail(batch, row)->id ^= placement->salt;
    placement_rewrite_row(placement, batch, row, scratch);
}

void aligner_apply(const struct aligner *aligner, tbt_batch *batch)
{
    struct buffer scratch = {0};
    ARRAY_EACH(row, &batch->samples)
        move_row(aligner, batch, row, &scratch);
    ARRAY_EACH(record, &batch->records) {
        if (!record->run || aligner->recordings.entries.count < 2)
            continue;
        const struct run_placement *placement = &aligner->runs.items[record->run];
        uint32_t pid = ABSENT_ID;
        if (record_is_timed_piece(batch, record)) {
            struct sample row = timed_piece_row(&aligner->owners, batch, record);
            pid = row.pid == ABSENT_ID ? ABSENT_ID : new_pid(aligner, batch, &row);
        }
        placement_rewrite_record(placement, batch, record, pid, &scratch);
        shift_time(&record->time, placement->shift);
    }
    batch->failed |= scratch.failed;
    buffer_release(&scratch);
}
