/* Laying out a differential flame graph. Callers have lower numbers, so nothing here recurses. */
#include "libtrace/reports/changes/graph.h"
#include "libtrace/reports/rows.h"

#include <math.h>

/* The width of the whole graph, near enough. */
static const double graph_units = 1e12;

struct graph_node {
    struct change_frame frame;
    uint32_t number;
    uint32_t caller;
};

struct graph_layout {
    const struct ledger *ledger;
    struct map tree;                /* like the ledger's nodes */
    ARRAY(uint32_t) numbers;        /* in `tree`, by node of the ledger */
    uint8_t *sides;                 /* a bit for each side that passes through; likewise */
    ARRAY(struct graph_node) nodes; /* by number in `tree` */
};

static void find_sides(struct graph_layout *layout)
{
    const struct ledger *ledger = layout->ledger;
    uint8_t *sides = layout->sides;
    ARRAY_EACH(run, &ledger->runs) {
        ARRAY_EACH(cell, &run->cells)
            sides[cell->node] |= (uint8_t)((cell->event == run->chosen) << run->is_after);
    }
    for (size_t node = ledger->nodes.entries.count; node > 0; node--)
        sides[ledger->nodes.entries.items[node - 1].first] |= sides[node];
}

/* Folded stacks start with the thread's name as a frame. That goes where the other side has it as
 * a thread, or no stack would meet its like. */
static bool build_tree(struct graph_layout *layout)
{
    const struct ledger *ledger = layout->ledger;
    uint32_t *numbers = layout->numbers.items;
    for (size_t node = 1; node < layout->numbers.count; node++) {
        const struct map_entry *call = &ledger->nodes.entries.items[node - 1];
        uint8_t sides = layout->sides[node];
        bool is_thread = !call->first && sides != layout->sides[0] &&
                         grouping_is_of_frames(ledger->entries.grouping) &&
                         map_find(&ledger->thread_names, call->second, 0);
        if (!sides || is_thread)
            continue;
        numbers[node] = ledger_node(&layout->tree, numbers[call->first], (uint32_t)call->second);
        if (!numbers[node])
            return false;
    }
    if (!ARRAY_EXTEND_TO(&layout->nodes, layout->tree.entries.count + 1))
        return false;
    layout->nodes.items[0].frame.name = "all";
    for (uint32_t number = 1; number < layout->nodes.count; number++) {
        const struct map_entry *call = &layout->tree.entries.items[number - 1];
        struct graph_node *node = &layout->nodes.items[number];
        *node = (struct graph_node){.number = number, .caller = (uint32_t)call->first};
        node->frame.name = catalog_text(ledger->entries.catalog, (uint32_t)call->second);
        node->frame.depth = layout->nodes.items[node->caller].frame.depth + 1;
    }
    return true;
}

/* A function's change may be spread thinly over many stacks, and a stack may gain what another of
 * the same function loses. So either verdict counts. */
static bool weigh_nodes(struct graph_layout *layout, const struct change_rows *rows)
{
    bool *has_changed = change_verdicts(
        layout->ledger, (struct cell_places){layout->numbers.items, layout->nodes.count, true});
    if (!has_changed)
        return false;
    struct graph_node *nodes = layout->nodes.items;
    ARRAY_EACH(run, &layout->ledger->runs) {
        ARRAY_EACH(cell, &run->cells) {
            if (cell->event != run->chosen)
                continue;
            struct change_frame *frame = &nodes[layout->numbers.items[cell->node]].frame;
            double weight = cell->sum.weight * run->scale / (double)rows->runs[run->is_after];
            *(run->is_after ? &frame->after : &frame->before) += weight;
            frame->width += (uint64_t)(weight / (rows->before + rows->after) * graph_units);
            if (has_changed[layout->numbers.items[cell->node]] ||
                rows->of.items[rows->of_entry.items[cell->entry] - 1].is_significant)
                frame->own_change += run->is_after ? weight : -weight;
        }
    }
    for (size_t number = layout->nodes.count - 1; number > 0; number--) {
        struct change_frame *frame = &nodes[number].frame;
        struct change_frame *caller = &nodes[nodes[number].caller].frame;
        frame->most_change = MAX(frame->most_change, fabs(frame->own_change));
        caller->most_change = MAX(caller->most_change, frame->most_change);
        caller->before += frame->before;
        caller->after += frame->after;
        caller->width += frame->width;
    }
    free(has_changed);
    return true;
}

static int compare_callees(const void *left, const void *right)
{
    const struct graph_node *one = left;
    const struct graph_node *other = right;
    int order = COMPARE(one->caller, other->caller);
    order = order ? order : COMPARE(one->frame.depth, other->frame.depth);
    order = order ? order : COMPARE(other->frame.most_change, one->frame.most_change);
    return order ? order : strcmp(one->frame.name, other->frame.name);
}

static int compare_places(const void *left, const void *right)
{
    const struct change_frame *one = left;
    const struct change_frame *other = right;
    int order = COMPARE(one->start, other->start);
    return order ? order : COMPARE(one->depth, other->depth);
}

/* Sorted by caller, a node comes after the one that gives it its start. */
static bool place_frames(struct graph_layout *layout, struct change_graph *graph)
{
    uint64_t *next_starts = calloc(layout->nodes.count, sizeof *next_starts);
    bool has_room = next_starts && ARRAY_RESERVE(&graph->frames, layout->nodes.count);
    ARRAY_SORT(&layout->nodes, compare_callees);
    ARRAY_EACH(node, &layout->nodes) {
        if (!has_room || !node->frame.width)
            continue;
        if (node->number) {
            node->frame.start = next_starts[node->number] = next_starts[node->caller];
            next_starts[node->caller] += node->frame.width;
        }
        graph->frames.items[graph->frames.count++] = node->frame;
    }
    free(next_starts);
    ARRAY_SORT(&graph->frames, compare_places);
    return has_room;
}

bool change_graph_lay_out(struct change_graph *graph, const struct ledger *ledger,
                          const struct change_rows *rows)
{
    struct graph_layout layout = {.ledger = ledger};
    size_t count = ledger->nodes.entries.count + 1;
    layout.sides = calloc(count, sizeof *layout.sides);
    bool has_room = ARRAY_EXTEND_TO(&layout.numbers, count) && layout.sides;
    if (has_room) {
        find_sides(&layout);
        has_room = build_tree(&layout);
    }
    has_room = has_room && weigh_nodes(&layout, rows) && place_frames(&layout, graph);
    map_release(&layout.tree);
    ARRAY_RELEASE(&layout.numbers);
    free(layout.sides);
    ARRAY_RELEASE(&layout.nodes);
    return has_room;
}
