/* Notes who is mentioned, and matches states against that. */
#include "libtrace/stages/split/members.h"

#include "libtrace/base/json.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/trace_source.h"

void members_release(struct members *members)
{
    map_release(&members->tasks);
    map_release(&members->frames);
}

static uint64_t task_key(uint32_t pid, uint32_t tid)
{
    return (uint64_t)pid << 32 | tid;
}

bool members_note_row(struct members *members, const tbt_batch *batch, const struct sample *row)
{
    uint64_t recording = row_recording(batch, row);
    if (row_is_lasting_state(row) ||
        map_find(&members->tasks, recording, task_key(row->pid, row->tid)))
        return true;
    return map_entry(&members->tasks, recording, task_key(row->pid, row->tid)) &&
           map_entry(&members->tasks, recording, task_key(row->pid, ABSENT_ID));
}

bool members_need_state(const struct members *members, enum state_reach reach,
                        const tbt_batch *batch, const struct sample *state)
{
    return reach == REACH_ALL || state->pid == ABSENT_ID ||
           map_find(&members->tasks, row_recording(batch, state),
                    task_key(state->pid, reach == REACH_THREAD ? state->tid : ABSENT_ID));
}

uint64_t frame_id_hash(struct bytes id)
{
    return hash_bytes(0, json_unquoted(id));
}

/* An event gives its stack in `sf`, and the stack at its end in `esf`. */
static bool note_frames_in(struct members *members, uint64_t recording, struct bytes text)
{
    static const char key[] = "sf\":";
    const uint8_t *found;
    while (text.length && (found = memmem(text.data, text.length, key, strlen(key)))) {
        text = bytes_after(text, (size_t)(found - text.data) + strlen(key));
        struct json json = json_over(text);
        if (!map_entry(&members->frames, recording, frame_id_hash(json_value(&json))))
            return false;
    }
    return true;
}

bool members_note_frames(struct members *members, const tbt_batch *batch)
{
    bool has_room = true;
    ARRAY_EACH(row, &batch->samples)
        has_room &=
            note_frames_in(members, row_recording(batch, row), trace_source_of(batch, row).members);
    ARRAY_EACH(record, &batch->records) {
        if (record->time != ABSENT)
            has_room &=
                note_frames_in(members, catalog_run(batch->session->catalog, record->run)->id,
                               trace_piece_of(batch, record).text);
    }
    return has_room;
}
