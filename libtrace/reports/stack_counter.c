/* A row's total is the weight below its outermost nodes, so recursion counts once. In a walk that
 * takes each node before its callees, a subtree is one stretch: a row need only remember where the
 * last one that it counted ends. */
#include "libtrace/reports/stack_counter.h"

#include "libtrace/model/label.h"
#include "libtrace/session/session.h"

void stack_counter_release(struct stack_counter *counter)
{
    ARRAY_RELEASE(&counter->nodes);
    ARRAY_RELEASE(&counter->frames);
    ARRAY_RELEASE(&counter->requests);
    ARRAY_RELEASE(&counter->walk);
    ARRAY_RELEASE(&counter->module_paths);
}

bool stack_counter_begin(struct stack_counter *counter, const tbt_batch *batch, uint32_t event)
{
    counter->batch = batch;
    counter->event = event;
    counter->nodes.count = counter->frames.count = counter->requests.count = 0;
    return ARRAY_EXTEND_TO(&counter->nodes, batch->nodes.count) &&
           ARRAY_EXTEND_TO(&counter->walk, batch->nodes.count) &&
           ARRAY_EXTEND_TO(&counter->frames, batch->frames.count) &&
           ARRAY_EXTEND_TO(&counter->module_paths, batch->session->catalog->modules.count);
}

static uint32_t path_of(struct stack_counter *counter, uint32_t module)
{
    struct catalog *catalog = counter->batch->session->catalog;
    uint32_t *path = &counter->module_paths.items[module];
    if (!*path && module)
        *path = catalog_intern(catalog, module_path(catalog, module));
    return *path;
}

/* Functions of one name, such as overloads, differ in their start. The kernel's offsets are
 * addresses, which change with each boot. */
static bool request_functions(struct stack_counter *counter, const struct frame *frame,
                              struct row_request request)
{
    const struct catalog *catalog = counter->batch->session->catalog;
    const struct mapping *mapping = &counter->batch->mappings.items[frame->mapping];
    uint64_t base = mapping->flags & MAPPING_KERNEL ? mapping->offset : 0;
    for (uint32_t id = frame->symbol; id;) {
        const struct symbol *symbol = catalog_symbol(catalog, id);
        request.key.name = symbol->name;
        request.key.place = symbol->start == ABSENT ? ABSENT : symbol->start - base;
        if (!ARRAY_PUSH(&counter->requests, request))
            return false;
        id = symbol->outer;
    }
    return true;
}

static void describe_address(const tbt_batch *batch, const struct frame *frame,
                             struct row_request *request)
{
    const struct symbol *symbol = catalog_symbol(batch->session->catalog, frame->symbol);
    uint64_t offset = request->key.place;
    if (offset == ABSENT && frame->form == FRAME_ADDRESS && frame != batch->frames.items) {
        request->key.place = frame->address;
    } else if (offset == ABSENT) {
        request->key.name = symbol->name;
    } else if (symbol->start != ABSENT && offset - symbol->start <= UINT32_MAX) {
        request->label = symbol->name;
        request->detail = (uint32_t)(offset - symbol->start);
    }
}

static bool request_rows(struct stack_counter *counter, const struct frame *frame)
{
    const tbt_batch *batch = counter->batch;
    struct row_request request = {.key = {.event = counter->event,
                                          .path = path_of(counter, frame_module(batch, frame)),
                                          .place = ABSENT}};
    if (counter->grouping == TBT_BY_FUNCTION && frame->symbol)
        return request_functions(counter, frame, request);
    if (counter->grouping != TBT_BY_MODULE && request.key.path)
        request.key.place = frame_offset(batch, frame);
    if (counter->grouping == TBT_BY_ADDRESS)
        describe_address(batch, frame, &request);
    return ARRAY_PUSH(&counter->requests, request);
}

/* Finds the rows of the frames in use, and gives the innermost what ended there. */
static bool count_frames(struct stack_counter *counter)
{
    const tbt_batch *batch = counter->batch;
    /* Broken frame pointers give many frames of which nothing is known, and they share a row. */
    struct span unknown = {0};
    for (size_t id = 0; id < batch->frames.count; id++) {
        const struct frame *frame = &batch->frames.items[id];
        struct counted_frame *counted = &counter->frames.items[id];
        bool is_unknown = !frame->mapping && !frame->symbol && counter->grouping != TBT_BY_ADDRESS;
        if (!counted->is_used)
            continue;
        if (is_unknown && unknown.length) {
            counted->requests = unknown;
            continue;
        }
        uint32_t first = (uint32_t)counter->requests.count;
        if (!request_rows(counter, frame))
            return false;
        counted->requests = (struct span){first, (uint32_t)counter->requests.count - first};
        unknown = is_unknown ? counted->requests : unknown;
    }
    if (!rows_get_all(counter->rows, counter->requests.items, counter->requests.count))
        return false;

    ARRAY_EACH(frame, &counter->frames) {
        if (!frame->is_used)
            continue;
        frame->row = counter->requests.items[frame->requests.offset].index;
        counter->rows->of.items[frame->row].samples += frame->samples;
        counter->rows->of.items[frame->row].self += frame->self;
    }
    return true;
}

static void credit_frame(struct counted_frame *frame, const struct counted_node *node, bool is_used)
{
    frame->self += node->self;
    frame->samples += node->samples;
    frame->is_used |= is_used;
}

/* Callers have lower numbers, so one pass downwards sums the subtrees, and one upwards lays them
 * out. Gives the length of the walk. */
static uint32_t plan_walk(struct stack_counter *counter)
{
    const struct stack_node *tree = counter->batch->nodes.items;
    uint32_t count = (uint32_t)counter->batch->nodes.count;
    struct counted_node *nodes = counter->nodes.items;
    for (uint32_t id = count - 1; id > 0; id--) {
        struct counted_node *node = &nodes[id];
        node->size += (node->size | node->samples) != 0;
        node->total += node->self;
        nodes[tree[id].caller].size += node->size;
        nodes[tree[id].caller].total += node->total;
        credit_frame(&counter->frames.items[tree[id].frame], node, node->size > 0);
    }
    for (uint32_t id = 1; id < count; id++) {
        struct counted_node *node = &nodes[id];
        if (node->size == 0)
            continue;
        struct counted_node *caller = &nodes[tree[id].caller];
        counter->walk.items[caller->next] = (struct visit){node->total, node->size, tree[id].frame};
        node->next = caller->next + 1;
        caller->next += node->size;
    }
    return nodes[0].size;
}

/* Without a branch, which recursion would make unpredictable. */
static inline void count_total(struct row *row, const struct visit *visit, uint64_t position)
{
    uint64_t is_outermost = row->mark <= position;
    row->total += is_outermost * visit->total;
    row->mark = MAX(row->mark, position + visit->size);
}

bool stack_counter_end(struct stack_counter *counter)
{
    /* Samples without a stack are at the root, whose frame is the zeroed one. */
    const struct counted_node *root = counter->nodes.items;
    credit_frame(counter->frames.items, root, root->samples > 0);
    uint32_t length = plan_walk(counter);
    if (!count_frames(counter))
        return false;

    struct row *rows = counter->rows->of.items;
    if (root->samples)
        rows[counter->frames.items[0].row].total += root->self;
    for (uint32_t step = 0; step < length; step++) {
        const struct visit *visit = &counter->walk.items[step];
        const struct counted_frame *frame = &counter->frames.items[visit->frame];
        count_total(&rows[frame->row], visit, counter->walked + step);
        for (uint32_t i = 1; i < frame->requests.length; i++)
            count_total(&rows[counter->requests.items[frame->requests.offset + i].index], visit,
                        counter->walked + step);
    }
    counter->walked += length;
    return true;
}
