/* Collects each profile's nodes as text, and adds up the times between its samples. */
#include "libtrace/stages/v8/state.h"

#include "libtrace/base/json.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/trace_source.h"
#include "libtrace/stages/v8/event.h"

struct v8_held_profile {
    size_t start_row; /* among the state's rows, plus 1; 0 if there has been none */
    size_t chunk_row;
    uint64_t sample_time; /* of the last sample, as V8 counts */
    uint64_t row_time;    /* of the last recorded row */
    struct buffer nodes;  /* with commas between them */
};

void v8_state_release(struct v8_state *state)
{
    ARRAY_EACH(profile, &state->profiles)
        buffer_release(&profile->nodes);
    ARRAY_RELEASE(&state->profiles);
    map_release(&state->numbers);
    tbt_batch_free(state->rows);
    copier_release(&state->copier);
    *state = (struct v8_state){0};
}

static void forget(struct v8_held_profile *profile)
{
    buffer_release(&profile->nodes);
    *profile = (struct v8_held_profile){0};
}

/* Gives the copy's number, from 1. */
static size_t keep_row(struct v8_state *state, const tbt_batch *batch, const struct sample *row)
{
    copier_begin(&state->copier, batch, state->rows);
    copier_copy_sample(&state->copier, row);
    return state->rows->failed ? 0 : state->rows->samples.count;
}

static void follow_chunk(struct v8_held_profile *profile, struct bytes data)
{
    struct bytes value;
    struct json nodes = json_over(json_member(json_member(data, "cpuProfile"), "nodes"));
    while (json_next_element(&nodes, &value)) {
        buffer_put_text(&profile->nodes, profile->nodes.length ? "," : "");
        buffer_put(&profile->nodes, value);
    }
    struct json deltas = json_over(json_member(data, "timeDeltas"));
    for (uint64_t delta; json_next_element(&deltas, &value) && v8_read_time(value, &delta);)
        profile->sample_time += delta;
    if (json_member(data, "endTime").length)
        forget(profile);
}

static bool follow_row(struct v8_state *state, const tbt_batch *batch, const struct sample *row,
                       enum v8_kind kind)
{
    if (!state->rows)
        state->rows = tbt_batch_new(batch->session);
    struct map_entry *entry = map_entry(&state->numbers, v8_profile_of(batch, row), 0);
    if (entry && !entry->value && ARRAY_PUSH(&state->profiles, (struct v8_held_profile){0}))
        entry->value = state->profiles.count;
    if (!state->rows || !entry || !entry->value)
        return false;
    struct v8_held_profile *profile = &state->profiles.items[entry->value - 1];
    struct bytes data = v8_data_of(batch, row);
    if (kind == V8_PROFILE) {
        forget(profile);
        profile->start_row = keep_row(state, batch, row);
        v8_read_time(json_member(data, "startTime"), &profile->sample_time);
    } else {
        profile->chunk_row = profile->chunk_row ? profile->chunk_row : keep_row(state, batch, row);
        follow_chunk(profile, data);
    }
    profile->row_time = row_uncut(batch, row).first;
    return !profile->nodes.failed && !batch_failed(state->rows);
}

bool v8_state_follow(struct v8_state *state, const tbt_batch *batch, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const struct sample *row = &batch->samples.items[i];
        enum v8_kind kind = row->shape == SHAPE_INSTANT ? v8_kind_of(batch, row) : V8_NONE;
        if (kind != V8_NONE && !follow_row(state, batch, row, kind))
            return false;
    }
    return true;
}

static void put_start(const struct v8_held_profile *profile, struct buffer *out)
{
    bool is_negative = profile->sample_time > INT64_MAX;
    buffer_put_text(out, is_negative ? "\"startTime\":-" : "\"startTime\":");
    buffer_put_fixed(out, is_negative ? -profile->sample_time : profile->sample_time, 1000);
}

static void put_nodes(const struct v8_held_profile *profile, struct buffer *out)
{
    buffer_put_text(out, "\"cpuProfile\":{\"nodes\":[");
    buffer_put(out, buffer_bytes(&profile->nodes));
    buffer_put_text(out, "],\"samples\":[]},\"timeDeltas\":[]");
}

/* DevTools tells the profiles of different recorders apart by their `source`. */
static void put_arguments(const struct v8_state *state, const struct v8_held_profile *profile,
                          const struct sample *row, struct buffer *out)
{
    buffer_put_text(out, "{\"data\":{");
    if (v8_kind_of(state->rows, row) == V8_PROFILE)
        put_start(profile, out);
    else
        put_nodes(profile, out);
    struct bytes source = json_member(v8_data_of(state->rows, row), "source");
    buffer_put_text(out, source.length ? ",\"source\":" : "");
    buffer_put(out, source);
    buffer_put_text(out, "}}");
}

static void restate_row(struct v8_state *state, const struct v8_held_profile *profile,
                        size_t number, uint64_t time)
{
    tbt_batch *out = state->copier.to;
    struct sample row = state->rows->samples.items[number - 1];
    struct trace_source source = trace_source_of(state->rows, &row);
    struct buffer arguments = {0};
    put_arguments(state, profile, &row, &arguments);
    source.arguments = buffer_bytes(&arguments);
    row.source = (struct span){0};
    row.marks &= (uint16_t)~MARK_TRUE_TIMES;
    row.time = profile->row_time;
    copier_copy_sample(&state->copier, &row);
    out->failed |= arguments.failed;
    if (!out->failed) {
        ARRAY_LAST(&out->samples)->source = trace_source_add(out, &source);
        row_clip_start(out, ARRAY_LAST(&out->samples), time);
    }
    buffer_release(&arguments);
}

void v8_state_restate(struct v8_state *state, uint64_t time, tbt_batch *out)
{
    if (!state->rows)
        return;
    copier_begin(&state->copier, state->rows, out);
    ARRAY_EACH(profile, &state->profiles) {
        if (profile->start_row)
            restate_row(state, profile, profile->start_row, time);
        if (profile->chunk_row && profile->nodes.length)
            restate_row(state, profile, profile->chunk_row, time);
    }
}
