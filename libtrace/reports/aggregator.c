/* Taking a batch's stacks into the tree, or folding them into rows. */
#include "libtrace/reports/aggregator.h"

enum {
    SHARED_FRAMES = 4096
};

/* The sites of a frame of the current batch, found when they are first needed. */
struct frame_sites {
    uint32_t own;
    struct span requests; /* for its own site, and then for those that it is inlined in */
};

/* Where a node of the current batch is in the tree, below the first root that needed it. */
struct placed_node {
    uint32_t root;
    uint32_t node;
};

struct weighed_frame {
    uint64_t self;
    uint64_t samples;
    bool is_used;
};

/* A node of the current batch, at its place in the walk. */
struct walk_step {
    uint64_t total;
    uint32_t size;
    uint32_t frame;
};

bool aggregator_init(struct aggregator *stacks, struct catalog *catalog, enum site_detail detail)
{
    *stacks = (struct aggregator){0};
    return sites_init(&stacks->sites, catalog, detail) && ARRAY_EXTEND_TO(&stacks->nodes, 1);
}

void aggregator_release(struct aggregator *stacks)
{
    sites_release(&stacks->sites);
    ARRAY_RELEASE(&stacks->nodes);
    ARRAY_RELEASE(&stacks->rows);
    ARRAY_RELEASE(&stacks->frames);
    table_release(&stacks->node_table);
    ARRAY_RELEASE(&stacks->placed);
    map_release(&stacks->placed_again);
    map_release(&stacks->thread_nodes);
    ARRAY_RELEASE(&stacks->path);
    ARRAY_RELEASE(&stacks->weighed);
    ARRAY_RELEASE(&stacks->weighed_frames);
    ARRAY_RELEASE(&stacks->walk);
}

bool aggregator_start_batch(struct aggregator *stacks, const tbt_batch *batch)
{
    stacks->batch = batch;
    stacks->sites.requests.count = 0;
    if (stacks->only_lists) {
        stacks->nodes.count = 1;
        stacks->thread_name = stacks->thread_node = 0;
        map_clear(&stacks->thread_nodes);
    }
    if (!site_detail_is_for_rows(stacks->sites.detail)) {
        stacks->frames.count = stacks->placed.count = 0;
        map_clear(&stacks->placed_again);
        return ARRAY_EXTEND_TO(&stacks->frames, batch->frames.count) &&
               ARRAY_EXTEND_TO(&stacks->placed, batch->nodes.count);
    }
    /* Folding writes `frames` and `walk` before it reads them, so those need no clearing. */
    stacks->weighed.count = stacks->weighed_frames.count = 0;
    return ARRAY_EXTEND_TO(&stacks->weighed, batch->nodes.count) &&
           ARRAY_EXTEND_TO(&stacks->frames, batch->frames.count) &&
           ARRAY_EXTEND_TO(&stacks->walk, batch->nodes.count) &&
           ARRAY_EXTEND_TO(&stacks->weighed_frames, batch->frames.count);
}

static uint32_t out_of_memory(struct aggregator *stacks)
{
    stacks->sites.failed = true;
    return 0;
}

static struct site_request *request_of(const struct aggregator *stacks,
                                       const struct frame_sites *frame, uint32_t index)
{
    return &stacks->sites.requests.items[frame->requests.offset + index];
}

static inline uint32_t add_call(struct aggregator *stacks, struct call_node call)
{
    /* Most nodes come right after their caller. They are found there, and stay out of the table. */
    uint32_t next = stacks->only_lists ? (uint32_t)stacks->nodes.count : call.caller + 1;
    if (next == stacks->nodes.count)
        return ARRAY_PUSH(&stacks->nodes, call) ? next : out_of_memory(stacks);
    if (memcmp(&stacks->nodes.items[next], &call, sizeof call) == 0)
        return next;

    uint64_t hash = hash_pair(call.caller, call.site);
    TABLE_EACH_MATCH(id, &stacks->node_table, hash) {
        if (memcmp(&stacks->nodes.items[id], &call, sizeof call) == 0)
            return id;
    }
    uint32_t id = (uint32_t)stacks->nodes.count;
    if (!ARRAY_PUSH(&stacks->nodes, call) || !table_insert(&stacks->node_table, hash, id))
        return out_of_memory(stacks);
    return id;
}

uint32_t aggregator_add_call(struct aggregator *stacks, struct call_node call)
{
    return add_call(stacks, call);
}

/* Sites are found as the samples come, since writers list them in that order. */
static uint32_t add_frame(struct aggregator *stacks, uint32_t caller, uint32_t number)
{
    struct sites *sites = &stacks->sites;
    /* All frames of which nothing is known have the label of the zeroed one. */
    const struct frame *called = &stacks->batch->frames.items[number];
    if (sites->detail == CALL_LABEL && !called->mapping && !called->symbol)
        number = 0;
    struct frame_sites *frame = &stacks->frames.items[number];
    if (!frame->own) {
        frame->requests =
            sites_request(sites, stacks->batch, &stacks->batch->frames.items[number], 0);
        if (sites->failed)
            return 0;
        frame->own = sites_find(sites, &request_of(stacks, frame, 0)->site);
    }
    for (uint32_t i = frame->requests.length - 1; i > 0; i--) {
        struct site_request *inliner = request_of(stacks, frame, i);
        if (!inliner->id)
            inliner->id = sites_find(sites, &inliner->site);
        caller = add_call(stacks, (struct call_node){caller, inliner->id});
    }
    return add_call(stacks, (struct call_node){caller, frame->own});
}

static uint32_t node_of_thread(struct aggregator *stacks, uint32_t name)
{
    if (name == stacks->thread_name)
        return stacks->thread_node;
    struct map_entry *known = map_entry(&stacks->thread_nodes, name, 0);
    if (!known)
        return out_of_memory(stacks);
    if (name && !known->value) {
        struct call_site site = {.label = name, .is_thread = stacks->sites.detail != CALL_LABEL};
        known->value = add_call(stacks, (struct call_node){0, sites_find(&stacks->sites, &site)});
    }
    stacks->thread_name = name;
    stacks->thread_node = (uint32_t)known->value;
    return stacks->thread_node;
}

/* 0 if that node of the batch is not yet below this root. */
static inline uint32_t place_of(const struct aggregator *stacks, uint32_t step, uint32_t root)
{
    struct placed_node first = stacks->placed.items[step];
    return !first.node || first.root == root ? first.node
                                             : (uint32_t)map_get(&stacks->placed_again, step, root);
}

uint32_t aggregator_place(struct aggregator *stacks, const struct sample *sample, bool below_thread)
{
    const tbt_batch *batch = stacks->batch;
    uint32_t root = below_thread ? node_of_thread(stacks, sample->thread_name) : 0;
    if (!sample->stack)
        return add_frame(stacks, root, 0);

    /* Climb to the first caller that is in the tree, and add the calls from there down. */
    uint32_t node = 0;
    uint32_t step = sample->stack;
    for (; step && !(node = place_of(stacks, step, root)); step = batch_caller_of(batch, step))
        stacks->sites.failed |= !ARRAY_PUSH(&stacks->path, step);
    node = step ? node : root;
    while (stacks->path.count) {
        step = stacks->path.items[--stacks->path.count];
        node = add_frame(stacks, node, batch->nodes.items[step].frame);
        if (!stacks->placed.items[step].node)
            stacks->placed.items[step] = (struct placed_node){root, node};
        else
            stacks->sites.failed |= !map_set(&stacks->placed_again, step, root, node);
    }
    return node;
}

struct row *aggregator_row(struct aggregator *stacks, const struct call_site *site)
{
    uint32_t id = sites_find(&stacks->sites, site);
    return id && ARRAY_EXTEND_TO(&stacks->rows, (size_t)id + 1) ? &stacks->rows.items[id] : NULL;
}

struct span aggregator_sites_of(const struct aggregator *stacks, uint32_t frame)
{
    return stacks->frames.items[frame].requests;
}

/* Whether the frame's symbol and mapping decide on its rows. So it is for the many frames of one
 * function, and for those that broken frame pointers give, of which nothing is known. */
static bool ignores_address(const struct sites *sites, const struct frame *frame)
{
    return sites->detail != ROW_ADDRESS && (frame->symbol || !frame->mapping);
}

static bool find_used_sites(struct aggregator *stacks, uint32_t event)
{
    const tbt_batch *batch = stacks->batch;
    struct sites *sites = &stacks->sites;
    /* By symbol: an earlier frame whose requests may be shared. Frame 0 stands for none. */
    uint32_t earlier[SHARED_FRAMES];
    size_t mask = batch->frames.count < SHARED_FRAMES / 8 ? 0 : SHARED_FRAMES - 1;
    memset(earlier, 0, (mask + 1) * sizeof *earlier);
    for (uint32_t id = 0; id < batch->frames.count; id++) {
        if (!stacks->weighed_frames.items[id].is_used)
            continue;
        const struct frame *frame = &batch->frames.items[id];
        if (ignores_address(sites, frame)) {
            uint32_t *like = &earlier[frame->symbol & mask];
            const struct frame *other = &batch->frames.items[*like];
            if (*like && other->symbol == frame->symbol && other->mapping == frame->mapping) {
                stacks->frames.items[id].requests = stacks->frames.items[*like].requests;
                continue;
            }
            *like = id;
        }
        stacks->frames.items[id].requests = sites_request(sites, batch, frame, event);
    }
    sites_answer(sites);
    return !sites->failed && ARRAY_EXTEND_TO(&stacks->rows, sites->of.count);
}

/* Notes the function around an address, so that the row can be called name+distance. */
static void label_address(const struct aggregator *stacks, const struct frame *frame, uint32_t id)
{
    const struct call_site *site = &stacks->sites.of.items[id];
    const struct symbol *function = catalog_symbol(stacks->sites.catalog, frame->symbol);
    if (!function->name || !site->path || function->start == ABSENT)
        return;
    uint64_t offset = frame_offset(stacks->batch, frame);
    if (offset != ABSENT && offset - function->start <= UINT32_MAX) {
        stacks->rows.items[id].label = function->name;
        stacks->rows.items[id].detail = (uint32_t)(offset - function->start);
    }
}

uint32_t aggregator_own_site(struct aggregator *stacks, const tbt_batch *batch,
                             const struct frame *frame)
{
    struct sites *sites = &stacks->sites;
    stacks->batch = batch;
    sites->requests.count = 0;
    sites_request(sites, batch, frame, 0);
    struct row *row = sites->failed ? NULL : aggregator_row(stacks, &sites->requests.items->site);
    uint32_t id = row ? (uint32_t)(row - stacks->rows.items) : 0;
    if (id && sites->detail == ROW_ADDRESS)
        label_address(stacks, frame, id);
    return id;
}

/* Gives each frame's own row the samples that ended there. */
static void count_selves(struct aggregator *stacks)
{
    for (size_t id = 0; id < stacks->weighed_frames.count; id++) {
        const struct weighed_frame *weighed = &stacks->weighed_frames.items[id];
        struct frame_sites *frame = &stacks->frames.items[id];
        if (!weighed->is_used)
            continue;
        frame->own = request_of(stacks, frame, 0)->id;
        if (weighed->samples | weighed->self) {
            stacks->rows.items[frame->own].samples += weighed->samples;
            stacks->rows.items[frame->own].self += weighed->self;
        }
        if (stacks->sites.detail == ROW_ADDRESS)
            label_address(stacks, &stacks->batch->frames.items[id], frame->own);
    }
}

static void credit_frame(struct weighed_frame *frame, const struct weighed_node *node, bool is_used)
{
    frame->self += node->self;
    frame->samples += node->samples;
    frame->is_used |= is_used;
}

/* Callers have lower numbers, so one pass downwards sums the subtrees, and one upwards lays them
 * out. Gives the length of the walk. */
static uint32_t plan_walk(struct aggregator *stacks)
{
    const struct stack_node *tree = stacks->batch->nodes.items;
    uint32_t count = (uint32_t)stacks->batch->nodes.count;
    struct weighed_node *nodes = stacks->weighed.items;
    for (uint32_t id = count - 1; id > 0; id--) {
        struct weighed_node *node = &nodes[id];
        node->size += (node->size | node->samples | node->self) != 0;
        node->total += node->self;
        nodes[tree[id].caller].size += node->size;
        nodes[tree[id].caller].total += node->total;
        credit_frame(&stacks->weighed_frames.items[tree[id].frame], node, node->size > 0);
    }
    for (uint32_t id = 1; id < count; id++) {
        struct weighed_node *node = &nodes[id];
        if (node->size == 0)
            continue;
        struct weighed_node *caller = &nodes[tree[id].caller];
        stacks->walk.items[caller->next] =
            (struct walk_step){node->total, node->size, tree[id].frame};
        node->next = caller->next + 1;
        caller->next += node->size;
    }
    return nodes[0].size;
}

/* A row's total is the weight below its outermost nodes, so recursion counts once. In a walk that
 * takes each node before its callees, a subtree is one stretch: a row need only remember where the
 * last one that it counted ends. There is no branch, which recursion would make unpredictable. */
static inline void count_total(struct row *row, const struct walk_step *step, uint64_t position)
{
    uint64_t is_outermost = row->mark <= position;
    row->total += is_outermost * step->total;
    row->mark = MAX(row->mark, position + step->size);
}

bool aggregator_fold(struct aggregator *stacks, uint32_t event)
{
    /* Samples without a stack are at the root, whose frame is the zeroed one. */
    const struct weighed_node *root = stacks->weighed.items;
    credit_frame(stacks->weighed_frames.items, root, root->samples || root->self);
    uint32_t length = plan_walk(stacks);
    if (!find_used_sites(stacks, event))
        return false;
    count_selves(stacks);

    struct row *rows = stacks->rows.items;
    const struct frame_sites *frames = stacks->frames.items;
    if (root->samples || root->self)
        rows[frames[0].own].total += root->self;
    const struct walk_step *step = stacks->walk.items;
    uint64_t end = stacks->walked + length;
    for (uint64_t position = stacks->walked; position < end; position++, step++) {
        const struct frame_sites *frame = &frames[step->frame];
        count_total(&rows[frame->own], step, position);
        for (uint32_t i = 1; i < frame->requests.length; i++)
            count_total(&rows[request_of(stacks, frame, i)->id], step, position);
    }
    stacks->walked = end;
    return true;
}
