/* Copying between batches. */
#include "libtrace/model/copier.h"

#include "libtrace/session/session.h"

void copier_begin(struct copier *copier, const tbt_batch *from, tbt_batch *to)
{
    copier->from = from;
    copier->to = to;
    copier->complete_pid = ABSENT_ID;
    copier->nodes.count = 0;
    copier->frames.count = 0;
    copier->mappings.count = 0;
    to->flags |= from->flags & BATCH_INHERITED;
    to->failed |= !ARRAY_EXTEND_TO(&copier->nodes, from->nodes.count) ||
                  !ARRAY_EXTEND_TO(&copier->frames, from->frames.count) ||
                  !ARRAY_EXTEND_TO(&copier->mappings, from->mappings.count);
}

void copier_release(struct copier *copier)
{
    ARRAY_RELEASE(&copier->nodes);
    ARRAY_RELEASE(&copier->frames);
    ARRAY_RELEASE(&copier->mappings);
    ARRAY_RELEASE(&copier->path);
}

static uint32_t copy_mapping(struct copier *copier, uint32_t mapping)
{
    uint32_t *copy = &copier->mappings.items[mapping];
    if (mapping && !*copy)
        *copy = batch_add_mapping(copier->to, &copier->from->mappings.items[mapping]);
    return *copy;
}

static uint32_t copy_frame(struct copier *copier, uint32_t frame)
{
    uint32_t *copy = &copier->frames.items[frame];
    if (!*copy) {
        struct frame value = copier->from->frames.items[frame];
        value.mapping = copy_mapping(copier, value.mapping);
        *copy = batch_add_frame(copier->to, &value);
    }
    return *copy;
}

static uint32_t copy_stack(struct copier *copier, uint32_t node)
{
    copier->path.count = 0;
    for (; node && !copier->nodes.items[node]; node = batch_caller_of(copier->from, node))
        copier->to->failed |= !ARRAY_PUSH(&copier->path, node);

    uint32_t copy = copier->nodes.items[node];
    while (copier->path.count) {
        node = copier->path.items[--copier->path.count];
        uint32_t frame = copy_frame(copier, copier->from->nodes.items[node].frame);
        copy = batch_add_node(copier->to, copy, frame);
        copier->nodes.items[node] = copy;
    }
    return copy;
}

/* Stack memory and branch records can point into any mapping, not only those of the frames. */
static void copy_process_mappings(struct copier *copier, uint32_t pid)
{
    if (pid == copier->complete_pid)
        return;
    for (uint32_t id = 1; id < copier->from->mappings.count; id++) {
        const struct mapping *mapping = &copier->from->mappings.items[id];
        if (mapping->pid == pid || mapping->flags & MAPPING_KERNEL)
            copy_mapping(copier, id);
    }
    copier->complete_pid = pid;
}

static void copy_detail(const tbt_batch *from, const struct sample *sample, tbt_batch *to,
                        struct sample *copy)
{
    struct row_detail detail = *row_detail(from, sample);
    size_t label_count = detail.labels.length;
    detail.labels = (struct span){0};
    detail.snapshot = batch_add_bytes(to, row_snapshot(from, sample));
    copy->detail = 0;
    *batch_own_detail(to, copy) = detail;
    for (size_t i = 0; i < label_count; i++)
        batch_add_label(to, copy, *row_label(from, sample, i));
}

_Static_assert(BATCH_ARRAY_COUNT == 8, "a row's entries in a new array have to be copied here");

void copier_copy_sample(struct copier *copier, const struct sample *sample)
{
    const tbt_batch *from = copier->from;
    tbt_batch *to = copier->to;
    if (to->failed)
        return;

    struct sample copy = *sample;
    copy.stack = copy_stack(copier, sample->stack);
    copy.counters = (struct span){0};
    for (uint32_t i = 0; i < sample->counters.length; i++)
        batch_add_counter(to, &copy, from->counters.items[sample->counters.offset + i]);
    if (sample->source.length || sample->detail) {
        copy.source = batch_add_bytes(to, batch_bytes(from, sample->source));
        if (sample->detail)
            copy_detail(from, sample, to, &copy);
        if (sample_needs_all_mappings(from, sample))
            copy_process_mappings(copier, sample->pid);
    }
    batch_add_sample(to, &copy);
}

void copier_copy_record(struct copier *copier, const struct record *record)
{
    batch_add_record(copier->to, *record, batch_bytes(copier->from, record->source));
}

void copier_copy_next(struct copier *copier, struct batch_place *place)
{
    if (batch_place_at_record(copier->from, *place))
        copier_copy_record(copier, &copier->from->records.items[place->record++]);
    else
        copier_copy_sample(copier, &copier->from->samples.items[place->sample++]);
}
