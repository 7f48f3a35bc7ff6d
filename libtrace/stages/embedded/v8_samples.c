/* The samples of V8's profiles; stages/v8/event.h says how they are written. */
#include "libtrace/base/json.h"
#include "libtrace/stages/embedded/decoder.h"
#include "libtrace/stages/embedded/v8_nodes.h"
#include "libtrace/stages/v8/event.h"

struct v8_profile {
    uint64_t tree;   /* the owner of its nodes; 0 until it has begun */
    uint64_t time;   /* of the last sample */
    uint64_t latest; /* of any sample, since some go back in time */
    uint32_t tid;    /* chunks come from another thread than the one that is profiled */
};

static void step_time(struct v8_profile *profile, struct bytes delta, struct sample *sample)
{
    uint64_t step;
    v8_read_time(delta, &step);
    /* A step that would lead out of the range of times is not taken. */
    profile->time += profile->time + step <= INT64_MAX ? step : 0;
    sample->time = profile->time;
    sample->weight = profile->time - MIN(profile->time, profile->latest);
    profile->latest += sample->weight;
}

static void decode_chunk(struct frame_tree *tree, struct v8_profile *profile, struct bytes data,
                         struct sample sample)
{
    struct bytes content = json_member(data, "cpuProfile");
    struct json nodes = json_over(json_member(content, "nodes"));
    for (struct bytes node; json_next_element(&nodes, &node);)
        v8_define_node(tree, profile->tree, node);

    struct json ids = json_over(json_member(content, "samples"));
    struct json deltas = json_over(json_member(data, "timeDeltas"));
    struct json lines = json_over(json_member(data, "lines"));
    for (struct bytes id, delta, line; json_next_element(&ids, &id);) {
        step_time(profile, json_next_element(&deltas, &delta) ? delta : bytes_of_text("0"),
                  &sample);
        sample.stack =
            frame_tree_place(tree, frame_tree_find(tree, profile->tree, id),
                             json_next_element(&lines, &line) ? v8_read_position(line, 0) : 0);
        batch_add_sample(tree->out, &sample);
    }
}

/* NULL when out of memory. */
static struct v8_profile *find_profile(struct embedded_decoder *decoder, uint64_t key)
{
    struct map_entry *entry = map_entry(&decoder->profile_numbers, key, 0);
    if (entry && !entry->value && ARRAY_PUSH(&decoder->profiles, (struct v8_profile){0}))
        entry->value = decoder->profiles.count;
    return entry && entry->value ? &decoder->profiles.items[entry->value - 1] : NULL;
}

void decode_v8_row(struct embedded_decoder *decoder, const tbt_batch *batch,
                   const struct sample *row)
{
    struct catalog *catalog = batch->session->catalog;
    uint32_t run = catalog_event(catalog, row->event)->run;
    struct v8_profile *profile = find_profile(decoder, v8_profile_of(batch, row));
    decoder->tree.out->failed |= !profile;
    if (!profile)
        return;
    struct bytes data = v8_data_of(batch, row);
    bool is_chunk = v8_kind_of(batch, row) == V8_CHUNK;
    if (!is_chunk || !profile->tree) {
        uint64_t start;
        bool has_start = v8_read_time(json_member(data, "startTime"), &start);
        start += run_number(catalog, run, PROPERTY_TIME_BIAS);
        start = has_start && start <= INT64_MAX ? start : row->time;
        *profile = (struct v8_profile){++decoder->trees, start, start, row->tid};
        decoder->has_lost_start |= is_chunk;
    }
    if (!is_chunk)
        return;
    struct sample sample = BLANK_SAMPLE;
    sample.event = embedded_decoder_event(decoder, run, catalog_intern_text(catalog, V8_EVENT),
                                          catalog_intern_text(catalog, "nanoseconds"));
    sample.pid = row->pid;
    sample.tid = profile->tid;
    decode_chunk(&decoder->tree, profile, data, sample);
    /* The next profile may have the same id, and may have lost its start. */
    if (json_member(data, "endTime").length)
        profile->tree = 0;
}
