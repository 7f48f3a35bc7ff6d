/* Building the tree of a stream's stacks. */
#include "libtrace/reports/call_tree.h"

#include "libtrace/model/label.h"

bool call_tree_init(struct call_tree *tree, struct catalog *catalog, enum call_detail detail)
{
    *tree = (struct call_tree){.catalog = catalog, .detail = detail};
    return ARRAY_EXTEND_TO(&tree->sites, 1) && ARRAY_EXTEND_TO(&tree->nodes, 1) &&
           ARRAY_EXTEND_TO(&tree->mappings, 1);
}

void call_tree_release(struct call_tree *tree)
{
    ARRAY_RELEASE(&tree->sites);
    ARRAY_RELEASE(&tree->nodes);
    ARRAY_RELEASE(&tree->mappings);
    ARRAY_RELEASE(&tree->label_sites);
    ARRAY_RELEASE(&tree->frame_sites);
    ARRAY_RELEASE(&tree->placed);
    ARRAY_RELEASE(&tree->path);
    ARRAY_RELEASE(&tree->inlined);
    table_release(&tree->site_table);
    table_release(&tree->node_table);
    map_release(&tree->mapping_numbers);
    buffer_release(&tree->label);
}

bool call_tree_start_batch(struct call_tree *tree, const tbt_batch *batch)
{
    tree->frame_sites.count = 0;
    tree->placed.count = 0;
    return ARRAY_EXTEND_TO(&tree->frame_sites, batch->frames.count) &&
           ARRAY_EXTEND_TO(&tree->placed, batch->nodes.count);
}

static uint32_t out_of_memory(struct call_tree *tree)
{
    tree->failed = true;
    return 0;
}

/* Where the label is all there is to a site, it needs no hash. */
static uint32_t add_label(struct call_tree *tree, uint32_t label)
{
    if (!ARRAY_EXTEND_TO(&tree->label_sites, (size_t)label + 1))
        return out_of_memory(tree);
    uint32_t *id = &tree->label_sites.items[label];
    if (!*id && ARRAY_PUSH(&tree->sites, (struct call_site){.label = label}))
        *id = (uint32_t)tree->sites.count - 1;
    return *id ? *id : out_of_memory(tree);
}

static inline uint32_t add_site(struct call_tree *tree, struct call_site site)
{
    if (tree->detail == CALL_LABEL)
        return add_label(tree, site.label);
    uint64_t hash =
        hash_pair(site.address ^ site.mapping, (uint64_t)site.label << 32 | site.module);
    TABLE_EACH_MATCH(id, &tree->site_table, hash) {
        if (memcmp(&tree->sites.items[id], &site, sizeof site) == 0)
            return id;
    }
    uint32_t id = (uint32_t)tree->sites.count;
    if (!ARRAY_PUSH(&tree->sites, site) || !table_insert(&tree->site_table, hash, id))
        return out_of_memory(tree);
    return id;
}

static inline uint32_t add_call(struct call_tree *tree, struct call_node call)
{
    /* Most nodes come right after their caller. They are found there, and stay out of the table. */
    uint32_t next = call.caller + 1;
    if (next == tree->nodes.count)
        return ARRAY_PUSH(&tree->nodes, call) ? next : out_of_memory(tree);
    if (memcmp(&tree->nodes.items[next], &call, sizeof call) == 0)
        return next;

    uint64_t hash = hash_pair(call.caller, call.site);
    TABLE_EACH_MATCH(id, &tree->node_table, hash) {
        if (memcmp(&tree->nodes.items[id], &call, sizeof call) == 0)
            return id;
    }
    uint32_t id = (uint32_t)tree->nodes.count;
    if (!ARRAY_PUSH(&tree->nodes, call) || !table_insert(&tree->node_table, hash, id))
        return out_of_memory(tree);
    return id;
}

/* Sets the site's mapping, and its address as it is in that one. */
static void locate(struct call_tree *tree, const tbt_batch *batch, const struct frame *frame,
                   struct call_site *site)
{
    struct mapping mapping = batch->mappings.items[frame->mapping];
    if (frame->form == FRAME_OFFSET)
        mapping = (struct mapping){.length = ABSENT, .module = mapping.module};
    else if (frame->form == FRAME_NAME || mapping.length == 0)
        mapping = (struct mapping){.module = mapping.module};
    /* An address outside all known modules is what a broken frame pointer led to. There are as many
     * of those as there are samples. */
    bool is_noise = !mapping.module && !frame->symbol && batch->mappings.count > 1;
    site->address = frame->form == FRAME_NAME || is_noise ? 0 : frame->address;
    if (!mapping.module)
        return;

    struct map_entry *entry = map_entry(&tree->mapping_numbers, mapping.module,
                                        hash_pair(mapping.offset, mapping.length));
    if (entry && !entry->value && ARRAY_PUSH(&tree->mappings, mapping))
        entry->value = tree->mappings.count - 1;
    site->mapping = entry && entry->value ? (uint32_t)entry->value : out_of_memory(tree);
    site->address += tree->mappings.items[site->mapping].start - mapping.start;
}

/* `symbol` is the frame's, or one that it is inlined in. */
static uint32_t site_of(struct call_tree *tree, const tbt_batch *batch, const struct frame *frame,
                        uint32_t symbol)
{
    const struct symbol *function = catalog_symbol(tree->catalog, symbol);
    struct call_site site = {.label = function->name};
    if (!site.label) {
        struct frame unnamed = *frame;
        unnamed.symbol = 0;
        tree->label.length = 0;
        frame_put_label(batch, &unnamed, &tree->label);
        site.label = catalog_intern(tree->catalog, buffer_bytes(&tree->label));
        tree->failed |= tree->label.failed || !site.label;
    }
    if (tree->detail >= CALL_FUNCTION) {
        site.module = frame_module(batch, frame);
        site.file = function->file;
        site.is_kernel = frame->mode == MODE_KERNEL || frame->mode == MODE_GUEST_KERNEL;
    }
    if (tree->detail == CALL_ADDRESS) {
        site.symbol = symbol;
        locate(tree, batch, frame, &site);
    }
    return add_site(tree, site);
}

/* Adds the functions that the frame's own is inlined in, outermost first. */
static uint32_t add_inliners(struct call_tree *tree, const tbt_batch *batch,
                             const struct frame *frame, uint32_t caller)
{
    uint32_t symbol = frame->symbol;
    while ((symbol = catalog_symbol(tree->catalog, symbol)->outer) != 0)
        tree->failed |= !ARRAY_PUSH(&tree->inlined, symbol);
    while (tree->inlined.count) {
        uint32_t site = site_of(tree, batch, frame, tree->inlined.items[--tree->inlined.count]);
        caller = add_call(tree, (struct call_node){caller, site});
    }
    return caller;
}

static uint32_t add_frame(struct call_tree *tree, const tbt_batch *batch, uint32_t caller,
                          uint32_t number)
{
    const struct frame *frame = &batch->frames.items[number];
    uint32_t *site = &tree->frame_sites.items[number];
    if (!*site)
        *site = site_of(tree, batch, frame, frame->symbol);
    if (tree->detail != CALL_ADDRESS)
        caller = add_inliners(tree, batch, frame, caller);
    return add_call(tree, (struct call_node){caller, *site});
}

static uint32_t node_of_thread(struct call_tree *tree, uint32_t name)
{
    if (name != tree->thread_name) {
        struct call_site site = {.label = name, .is_thread = tree->detail != CALL_LABEL};
        tree->thread_name = name;
        tree->thread_node = name ? add_call(tree, (struct call_node){0, add_site(tree, site)}) : 0;
    }
    return tree->thread_node;
}

uint32_t call_tree_add(struct call_tree *tree, const tbt_batch *batch, const struct sample *sample,
                       bool below_thread)
{
    uint32_t root = below_thread ? node_of_thread(tree, sample->thread_name) : 0;
    if (!sample->stack)
        return add_frame(tree, batch, root, 0);

    /* Climb to the first caller that is in the tree, and add the calls from there down. */
    struct placed_node *placed = tree->placed.items;
    uint32_t step = sample->stack;
    for (; step && !(placed[step].node && placed[step].root == root);
         step = batch_caller_of(batch, step))
        tree->failed |= !ARRAY_PUSH(&tree->path, step);
    uint32_t node = step ? placed[step].node : root;
    while (tree->path.count) {
        step = tree->path.items[--tree->path.count];
        node = add_frame(tree, batch, node, batch->nodes.items[step].frame);
        placed[step] = (struct placed_node){root, node};
    }
    return node;
}
