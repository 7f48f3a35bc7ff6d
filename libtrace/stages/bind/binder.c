/* Binds the samples of one batch.
 *
 * A frame is looked up once for each epoch that uses it. The first gives it its mapping in place.
 * Only where another finds a different one, as in a forked child, are frames and nodes added. */
#include "libtrace/stages/bind/binder.h"

#include "libtrace/session/session.h"

/* What is needed of the catalog, which may grow while a batch is bound. */
struct bound_event {
    uint32_t run;
    unsigned flags;
};

struct moment {
    const struct process_table *table;
    struct task_view view;
    uint64_t time;
};

void binder_release(struct binder *binder)
{
    ARRAY_RELEASE(&binder->events);
    ARRAY_RELEASE(&binder->nodes);
    ARRAY_RELEASE(&binder->frames);
    ARRAY_RELEASE(&binder->path);
    map_release(&binder->added_frames);
    map_release(&binder->added_nodes);
    map_release(&binder->completed);
}

static uint32_t add_frame(struct binder *binder, uint32_t original, uint32_t mapping,
                          tbt_batch *batch)
{
    struct frame frame = batch->frames.items[original];
    frame.mapping = mapping;
    frame.symbol = 0;
    struct map_entry *added = map_entry(&binder->added_frames, original, mapping);
    if (added && !added->value && ARRAY_PUSH(&batch->frames, frame))
        added->value = batch->frames.count - 1;
    batch->failed |= !added || !added->value;
    return added ? (uint32_t)added->value : 0;
}

static uint32_t add_node(struct binder *binder, uint32_t caller, uint32_t frame, tbt_batch *batch)
{
    struct map_entry *added = map_entry(&binder->added_nodes, caller, frame);
    if (added && !added->value)
        added->value = batch_push_node(batch, caller, frame);
    batch->failed |= !added;
    return added ? (uint32_t)added->value : 0;
}

static uint32_t find_mapping(struct binder *binder, const struct moment *moment,
                             const struct frame *frame, tbt_batch *batch)
{
    for (size_t i = 0; i < BOUND_STRETCHES; i++) {
        const struct bound_stretch *known = &binder->recent[i];
        if (frame->address - known->first <= known->last - known->first &&
            known->epoch == moment->view.epoch && known->mode == frame->mode)
            return known->mapping;
    }
    struct mapped_piece found;
    bool is_found = moment->view.space &&
                    (frame->mode == MODE_USER || frame->mode == MODE_UNKNOWN) &&
                    space_find(moment->view.space, frame->address, moment->time, &found);
    if (!is_found && (frame->mode == MODE_KERNEL || frame->mode == MODE_UNKNOWN))
        is_found = space_find(&moment->table->kernel, frame->address, moment->time, &found);
    if (!is_found)
        return 0;
    uint32_t mapping = batch_add_mapping(batch, &found.mapping);
    /* Without a mode, the process may have a mapping inside one of the kernel's. */
    if (frame->mode != MODE_UNKNOWN)
        binder->recent[binder->lookups++ % BOUND_STRETCHES] = (struct bound_stretch){
            moment->view.epoch, found.first, found.last, mapping, frame->mode};
    return mapping;
}

static uint32_t bind_frame(struct binder *binder, const struct moment *moment, uint32_t number,
                           tbt_batch *batch)
{
    struct bound_entry *binding = &binder->frames.items[number];
    struct frame frame = batch->frames.items[number];
    if (binding->epoch == moment->view.epoch)
        return binding->result;
    if (frame.form != FRAME_ADDRESS || (frame.mapping && !binding->is_claimed))
        return number;

    frame.mapping = find_mapping(binder, moment, &frame, batch);
    if (!binding->is_claimed)
        batch->frames.items[number].mapping = frame.mapping;
    bool is_same = batch->frames.items[number].mapping == frame.mapping;
    *binding = (struct bound_entry){
        moment->view.epoch, is_same ? number : add_frame(binder, number, frame.mapping, batch),
        true};
    return binding->result;
}

static uint32_t bind_stack(struct binder *binder, const struct moment *moment, uint32_t node,
                           tbt_batch *batch)
{
    struct bound_entry *bindings = binder->nodes.items;
    size_t depth = 0;
    for (; node && bindings[node].epoch != moment->view.epoch; node = batch_caller_of(batch, node))
        binder->path.items[depth++] = node;

    uint32_t result = bindings[node].result;
    while (depth > 0) {
        node = binder->path.items[--depth];
        struct stack_node old = batch->nodes.items[node];
        uint32_t frame = bind_frame(binder, moment, old.frame, batch);
        result = old.caller == result && old.frame == frame
                     ? node
                     : add_node(binder, result, frame, batch);
        bindings[node] = (struct bound_entry){.epoch = moment->view.epoch, .result = result};
    }
    return result;
}

/* An exec leaves the old mappings in place, since the kernel is sampled for a while with the old
 * program as its caller. But code that runs at such an address is the new program's. */
static uint32_t unbind_stale_leaf(struct binder *binder, const struct moment *moment, uint32_t node,
                                  tbt_batch *batch)
{
    struct frame leaf = *batch_frame_of(batch, node);
    const struct mapping *mapping = &batch->mappings.items[leaf.mapping];
    if (!leaf.mapping || mapping->flags & MAPPING_KERNEL ||
        mapping->since >= moment->view.exec_time)
        return node;
    return add_node(binder, batch_caller_of(batch, node),
                    add_frame(binder, batch->nodes.items[node].frame, 0, batch), batch);
}

static void complete_mappings(struct binder *binder, const struct moment *moment, tbt_batch *batch)
{
    struct map_entry *done = map_entry(&binder->completed, moment->view.epoch, 0);
    batch->failed |= !done;
    if (!done || done->value++)
        return;
    if (moment->view.space)
        space_list(moment->view.space, moment->time, batch);
}

void binder_prepare(struct binder *binder, const struct process_table *table, uint32_t run,
                    tbt_batch *batch)
{
    binder->table = table;
    binder->batch = batch;
    const struct catalog *catalog = batch->session->catalog;
    batch->failed |= !ARRAY_EXTEND_TO(&binder->events, catalog->events.count);
    binder->run = run;
    if (batch->failed)
        return;
    ARRAY_EACH(id, &catalog_run(catalog, run)->events)
        binder->events.items[*id] = (struct bound_event){run, catalog_event(catalog, *id)->flags};
}

void binder_bind(struct binder *binder)
{
    const struct process_table *table = binder->table;
    tbt_batch *batch = binder->batch;
    binder->nodes.count = binder->frames.count = 0;
    memset(binder->recent, 0, sizeof binder->recent);
    map_clear(&binder->added_frames);
    map_clear(&binder->added_nodes);
    map_clear(&binder->completed);
    batch->failed |= !ARRAY_EXTEND_TO(&binder->nodes, batch->nodes.count) ||
                     !ARRAY_EXTEND_TO(&binder->frames, batch->frames.count) ||
                     !ARRAY_RESERVE(&binder->path, batch->nodes.count);

    struct moment moment = {.table = table};
    const struct sample *viewed = NULL;
    ARRAY_EACH(sample, &batch->samples) {
        if (batch->failed)
            return;
        struct bound_event event = binder->events.items[sample->event];
        if (event.run != binder->run)
            continue;
        moment.time = sample->time;
        if (!viewed || viewed->tid != sample->tid || viewed->pid != sample->pid ||
            sample->time < moment.view.valid.first || sample->time > moment.view.valid.last)
            moment.view = process_table_view(table, sample->pid, sample->tid, sample->time);
        viewed = sample;

        sample->stack = unbind_stale_leaf(binder, &moment,
                                          bind_stack(binder, &moment, sample->stack, batch), batch);
        sample->thread_name = sample->thread_name ? sample->thread_name : moment.view.thread_name;
        sample->process_name =
            sample->process_name ? sample->process_name : moment.view.process_name;
        sample->process_life = moment.view.process_life & (unsigned)LIFE_MASK;
        sample->thread_life = moment.view.thread_life & (unsigned)LIFE_MASK;
        if (row_needs_all_mappings(batch, sample, event.flags))
            complete_mappings(binder, &moment, batch);
    }
}
