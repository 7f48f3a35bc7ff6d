/* Builds a batch's stacks from the database's calls. */
#include "formats/vtune_database/tables.h"

/* Where the process had the segment, or all processes had it; ABSENT if that is not certain. */
static uint64_t start_of(const struct dicer_tables *tables, int64_t segment, int64_t process)
{
    const struct map_entry *load = map_find(&tables->loads, (uint64_t)segment, (uint64_t)process);
    if (!load)
        load = map_find(&tables->loads, (uint64_t)segment, (uint64_t)NO_ROW);
    return load ? load->value : ABSENT;
}

/* `address` is ABSENT if it is unknown. */
static uint32_t add_frame(struct dicer_tables *tables, tbt_batch *batch, uint32_t run, uint32_t pid,
                          const struct dicer_frame *found, uint64_t address)
{
    struct mapping mapping = tables_segment(tables, found->segment);
    struct frame frame = {.address = address, .symbol = found->symbol};
    bool is_kernel = address != ABSENT && address > INT64_MAX;
    if (address != ABSENT)
        frame.mode = is_kernel ? MODE_KERNEL : MODE_USER;
    if (!mapping.module) {
        if (address == ABSENT)
            frame = (struct frame){.symbol = found->symbol, .form = FRAME_NAME};
        return batch_add_frame(batch, &frame);
    }
    mapping.run = run;
    mapping.pid = is_kernel ? ABSENT_ID : pid;
    mapping.flags = is_kernel ? MAPPING_KERNEL : 0;
    if (address == ABSENT) {
        frame.form = FRAME_OFFSET;
        frame.address = found->place + mapping.offset;
    }
    mapping.start = address - found->place;
    if (address == ABSENT || found->place >= mapping.length || found->place > address ||
        mapping.length > ABSENT - mapping.start)
        mapping.start = mapping.length = mapping.offset = 0;
    frame.mapping = batch_add_mapping(batch, &mapping);
    return batch_add_frame(batch, &frame);
}

/* Lists the calls from `call` outwards that have no node yet, and gives the node where they end. */
static uint32_t trace_path(struct dicer_tables *tables, int64_t call, int64_t process)
{
    tables->path.count = 0;
    for (; call > 0; call = tables_frame(tables, call).caller) {
        struct map_entry *known = map_find(&tables->nodes, (uint64_t)call, (uint64_t)process);
        if (known && known->value)
            return (uint32_t)known->value;
        if (known || tables->path.count == LIMIT_STACK_DEPTH - 1) {
            store_mark_damage(&tables->store, "its calls go round in a circle");
            break;
        }
        if (!map_set(&tables->nodes, (uint64_t)call, (uint64_t)process, 0) ||
            !ARRAY_PUSH(&tables->path, call)) {
            tables->store.session->catalog->failed = true;
            break;
        }
    }
    return 0;
}

uint32_t tables_callers(struct dicer_tables *tables, tbt_batch *batch, uint32_t run,
                        const struct dicer_thread *thread, int64_t call)
{
    uint32_t node = trace_path(tables, tables_frame(tables, call).caller, thread->process);
    for (size_t i = tables->path.count; i > 0; i--) {
        int64_t caller = tables->path.items[i - 1];
        struct dicer_frame found = tables_frame(tables, caller);
        uint64_t start = start_of(tables, found.segment, thread->process);
        uint64_t address =
            start == ABSENT || found.segment == NO_ROW ? ABSENT : start + found.place;
        node = batch_add_node(batch, node,
                              add_frame(tables, batch, run, thread->pid, &found, address));
        batch->failed |=
            !map_set(&tables->nodes, (uint64_t)caller, (uint64_t)thread->process, node);
    }
    return node;
}

uint32_t tables_stack(struct dicer_tables *tables, tbt_batch *batch, uint32_t run,
                      const struct dicer_thread *thread, const struct dicer_site *site)
{
    struct dicer_frame found = tables_frame(tables, site->call);
    uint32_t callers = tables_callers(tables, batch, run, thread, site->call);
    uint64_t address = site->address ? site->address : ABSENT;
    if (address == ABSENT && !found.symbol && found.segment == NO_ROW)
        return callers;
    return batch_add_node(batch, callers,
                          add_frame(tables, batch, run, thread->pid, &found, address));
}
