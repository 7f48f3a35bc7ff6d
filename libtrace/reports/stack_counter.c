/* A row's total is the weight below its outermost nodes, so recursion counts once. In a walk that
 * takes each node before its callees, a subtree is one stretch: a row need only remember where the
 * last one that it counted ends. */
#include "libtrace/reports/stack_counter.h"

#include "libtrace/model/label.h"
#include "libtrace/pipeline/session.h"

void stack_counter_release(struct stack_counter *counter)
{
    ARRAY_RELEASE(&counter->nodes);
    ARRAY_RELEASE(&counter->walk);
    ARRAY_RELEASE(&counter->of_frame);
    ARRAY_RELEASE(&counter->frame_rows);
    ARRAY_RELEASE(&counter->module_paths);
}

bool stack_counter_begin(struct stack_counter *counter, const tbt_batch *batch, uint32_t event)
{
    counter->batch = batch;
    counter->event = event;
    counter->nodes.count = counter->of_frame.count = counter->frame_rows.count = 0;
    return ARRAY_EXTEND_TO(&counter->nodes, batch->nodes.count) &&
           ARRAY_EXTEND_TO(&counter->walk, batch->nodes.count) &&
           ARRAY_EXTEND_TO(&counter->of_frame, batch->frames.count) &&
           ARRAY_EXTEND_TO(&counter->module_paths, batch->session->catalog.modules.count);
}

static uint32_t path_of(struct stack_counter *counter, uint32_t module)
{
    struct catalog *catalog = &counter->batch->session->catalog;
    uint32_t *path = &counter->module_paths.items[module];
    if (!*path && module)
        *path = catalog_intern(catalog, module_path(catalog, module));
    return *path;
}

static struct row *append_row(struct stack_counter *counter, const struct row_key *key)
{
    struct row *row = rows_get(counter->rows, key);
    return row && ARRAY_PUSH(&counter->frame_rows, (uint32_t)(row - counter->rows->of.items))
               ? row
               : NULL;
}

/* Functions of one name, such as overloads, differ in their start. The kernel's offsets are
 * addresses, which change with each boot. */
static bool append_functions(struct stack_counter *counter, const struct frame *frame,
                             struct row_key key)
{
    const struct catalog *catalog = &counter->batch->session->catalog;
    const struct mapping *mapping = &counter->batch->mappings.items[frame->mapping];
    uint64_t base = mapping->flags & MAPPING_KERNEL ? mapping->offset : 0;
    for (uint32_t id = frame->symbol; id;) {
        const struct symbol *symbol = catalog_symbol(catalog, id);
        key.name = symbol->name;
        key.place = symbol->start == ABSENT ? ABSENT : symbol->start - base;
        if (!append_row(counter, &key))
            return false;
        id = symbol->outer;
    }
    return true;
}

static bool append_address(struct stack_counter *counter, const struct frame *frame,
                           struct row_key key)
{
    const struct symbol *symbol = catalog_symbol(&counter->batch->session->catalog, frame->symbol);
    bool has_distance = symbol->name && key.place != ABSENT && symbol->start != ABSENT &&
                        key.place - symbol->start <= UINT32_MAX;
    if (key.place == ABSENT && frame->form == FRAME_ADDRESS &&
        frame != counter->batch->frames.items)
        key.place = frame->address;
    if (key.place == ABSENT)
        key.name = symbol->name;
    struct row *row = append_row(counter, &key);
    if (row && has_distance) {
        row->label = symbol->name;
        row->detail = (uint32_t)(key.place - symbol->start);
    }
    return row != NULL;
}

static bool append_rows(struct stack_counter *counter, const struct frame *frame)
{
    const tbt_batch *batch = counter->batch;
    struct row_key key = {.event = counter->event,
                          .path = path_of(counter, frame_module(batch, frame)),
                          .place = ABSENT};
    if (counter->grouping == TBT_BY_FUNCTION && frame->symbol)
        return append_functions(counter, frame, key);
    if (counter->grouping != TBT_BY_MODULE && key.path)
        key.place = frame_offset(batch, frame);
    return counter->grouping == TBT_BY_ADDRESS ? append_address(counter, frame, key)
                                               : append_row(counter, &key) != NULL;
}

/* The rows of the node's frame; none when out of memory. */
static struct span rows_of(struct stack_counter *counter, uint32_t node)
{
    uint32_t frame = counter->batch->nodes.items[node].frame;
    struct span *span = &counter->of_frame.items[frame];
    if (span->length == 0) {
        span->offset = (uint32_t)counter->frame_rows.count;
        if (append_rows(counter, &counter->batch->frames.items[frame]))
            span->length = (uint32_t)counter->frame_rows.count - span->offset;
    }
    return *span;
}

static struct row *row_at(const struct stack_counter *counter, uint32_t index)
{
    return &counter->rows->of.items[counter->frame_rows.items[index]];
}

static bool count_stackless(struct stack_counter *counter)
{
    const struct counted_node *root = counter->nodes.items;
    if (root->samples == 0)
        return true;
    struct span span = rows_of(counter, 0);
    if (span.length == 0)
        return false;
    struct row *row = row_at(counter, span.offset);
    row->samples += root->samples;
    row->self += root->self;
    row->total += root->self;
    return true;
}

/* Callers have lower numbers, so one pass downwards sums the subtrees, and one upwards lays them
 * out. Gives the length of the walk. */
static uint32_t plan_walk(struct stack_counter *counter)
{
    const tbt_batch *batch = counter->batch;
    struct counted_node *nodes = counter->nodes.items;
    for (uint32_t id = (uint32_t)batch->nodes.count - 1; id > 0; id--) {
        struct counted_node *caller = &nodes[batch_caller_of(batch, id)];
        nodes[id].size += nodes[id].size || nodes[id].samples;
        nodes[id].total += nodes[id].self;
        caller->size += nodes[id].size;
        caller->total += nodes[id].total;
    }
    for (uint32_t id = 1; id < batch->nodes.count; id++) {
        if (nodes[id].size == 0)
            continue;
        struct counted_node *caller = &nodes[batch_caller_of(batch, id)];
        counter->walk.items[caller->next] = id;
        nodes[id].next = caller->next + 1;
        caller->next += nodes[id].size;
    }
    return nodes[0].size;
}

bool stack_counter_end(struct stack_counter *counter)
{
    if (!count_stackless(counter))
        return false;
    uint32_t length = plan_walk(counter);
    for (uint32_t step = 0; step < length; step++, counter->walked++) {
        const struct counted_node *node = &counter->nodes.items[counter->walk.items[step]];
        struct span span = rows_of(counter, counter->walk.items[step]);
        if (span.length == 0)
            return false;
        row_at(counter, span.offset)->samples += node->samples;
        row_at(counter, span.offset)->self += node->self;
        for (uint32_t i = 0; i < span.length; i++) {
            struct row *row = row_at(counter, span.offset + i);
            if (row->mark > counter->walked)
                continue;
            row->total += node->total;
            row->mark = counter->walked + node->size;
        }
    }
    return true;
}
