/* Builds each batch's stacks anew, from frames that have their inlined calls, files and lines. */
#include "libtrace/stages/lines/lines.h"

#include "libtrace/io/spool.h"
#include "libtrace/model/firefox_source.h"
#include "libtrace/model/module_facts.h"
#include "libtrace/model/trace_source.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/lines/debugged.h"
#include "libtrace/stages/symbols/absentees.h"
#include "libtrace/stages/symbols/name.h"

enum {
    /* So much is read on while other threads read debug information. */
    WAITING_BUDGET = 16 * MIB,
};

/* Why an address is in a stack. After a call it belongs to what follows, perhaps another line or
 * function, so the byte before it is looked up. */
enum frame_role {
    ROLE_INTERRUPTED,
    ROLE_RETURNED_TO,
    ROLE_COUNT,
};

/* The new numbers of an old node or frame; 0 for a role that it does not have. */
struct role_numbers {
    uint32_t as[ROLE_COUNT];
};

struct liner {
    tbt_reader base;
    struct debugged_modules *modules; /* an earlier stage's */
    struct map answers;               /* by debugged module and offset: 1 + the symbol */
    struct map sourced;               /* modules of which the input itself has lines */
    struct spool waiting;             /* batches */
    size_t next_waiting;

    /* For the batch in hand. */
    ARRAY(uint32_t) of_mapping; /* debugged modules */
    ARRAY(struct stack_node) old_nodes;
    ARRAY(struct frame) old_frames;
    ARRAY(struct role_numbers) nodes;
    ARRAY(struct role_numbers) frames;
};

/* Other recorders that step back do so by one byte, and a second is still in the call. Perfetto
 * goes back to the call's first. */
static bool steps_back(const struct catalog *catalog, const struct mapping *mapping,
                       enum frame_role role)
{
    return role == ROLE_RETURNED_TO && !run_is_of(catalog, mapping->run, PERFETTO_FORMAT);
}

static uint32_t find_symbol(struct liner *liner, const tbt_batch *batch, const struct frame *frame,
                            enum frame_role role)
{
    struct catalog *catalog = batch->session->catalog;
    const struct mapping *mapping = &batch->mappings.items[frame->mapping];
    if (!frame_lacks_source(batch, frame)) {
        if (catalog_symbol(catalog, frame->symbol)->file)
            catalog->failed |= !map_entry(&liner->sourced, mapping->module, 0);
        return frame->symbol;
    }
    uint32_t *number = &liner->of_mapping.items[frame->mapping];
    *number = *number ? *number : debugged_number(liner->modules, mapping);
    catalog->failed |= !*number;
    if (!*number || liner->modules->of.items[*number].has_none)
        return frame->symbol;

    uint64_t offset = frame_offset(batch, frame) - steps_back(catalog, mapping, role);
    uint64_t answer = map_get(&liner->answers, *number, offset);
    struct debug_info *info = answer ? NULL : debugged_open(liner->modules, *number, mapping);
    if (info) {
        answer = 1 + (uint64_t)debug_info_resolve(info, offset, frame->symbol);
        catalog->failed |= !map_set(&liner->answers, *number, offset, answer);
    }
    return answer > 1 ? (uint32_t)(answer - 1) : frame->symbol;
}

/* Where a stack passes from the kernel to a program, that was interrupted too. */
static enum frame_role role_of_caller(const struct liner *liner, struct stack_node node)
{
    const struct frame *frames = liner->old_frames.items;
    uint8_t mode = frames[liner->old_nodes.items[node.caller].frame].mode;
    return mode == frames[node.frame].mode || mode == MODE_UNKNOWN ||
                   frames[node.frame].mode == MODE_UNKNOWN
               ? ROLE_RETURNED_TO
               : ROLE_INTERRUPTED;
}

/* Leaves the batch without nodes and frames, and marks the roles that each node has. */
static bool set_aside(struct liner *liner, tbt_batch *batch)
{
    liner->of_mapping.count = liner->nodes.count = liner->frames.count = 0;
    if (!ARRAY_EXTEND_TO(&liner->of_mapping, batch->mappings.count) ||
        !ARRAY_EXTEND_TO(&liner->old_nodes, batch->nodes.count) ||
        !ARRAY_EXTEND_TO(&liner->old_frames, batch->frames.count) ||
        !ARRAY_EXTEND_TO(&liner->nodes, batch->nodes.count) ||
        !ARRAY_EXTEND_TO(&liner->frames, batch->frames.count))
        return false;
    memcpy(liner->old_nodes.items, batch->nodes.items,
           batch->nodes.count * sizeof(struct stack_node));
    memcpy(liner->old_frames.items, batch->frames.items,
           batch->frames.count * sizeof(struct frame));
    batch->nodes.count = batch->frames.count = 1;
    batch_index_release(&batch->index);

    ARRAY_EACH(sample, &batch->samples)
        liner->nodes.items[sample->stack].as[ROLE_INTERRUPTED] = 1;
    for (size_t i = liner->nodes.count - 1; i > 0; i--) {
        struct stack_node node = liner->old_nodes.items[i];
        const uint32_t *roles = liner->nodes.items[i].as;
        if (roles[ROLE_INTERRUPTED] || roles[ROLE_RETURNED_TO])
            liner->nodes.items[node.caller].as[role_of_caller(liner, node)] = 1;
    }
    liner->nodes.items[0] = (struct role_numbers){0};
    return true;
}

static uint32_t add_node(struct liner *liner, tbt_batch *batch, struct stack_node node,
                         enum frame_role role)
{
    uint32_t *number = &liner->frames.items[node.frame].as[role];
    if (!*number && node.frame) {
        struct frame frame = liner->old_frames.items[node.frame];
        frame.symbol = find_symbol(liner, batch, &frame, role);
        *number = batch_add_frame(batch, &frame);
    }
    return batch_push_node(batch, liner->nodes.items[node.caller].as[role_of_caller(liner, node)],
                           *number);
}

static bool rebuild(struct liner *liner, tbt_batch *batch)
{
    if (!set_aside(liner, batch))
        return false;
    for (size_t i = 1; i < liner->nodes.count; i++) {
        uint32_t *numbers = liner->nodes.items[i].as;
        for (enum frame_role role = ROLE_INTERRUPTED; role < ROLE_COUNT; role++) {
            if (numbers[role])
                numbers[role] = add_node(liner, batch, liner->old_nodes.items[i], role);
        }
    }
    ARRAY_EACH(sample, &batch->samples) {
        sample->stack = liner->nodes.items[sample->stack].as[ROLE_INTERRUPTED];
        uint32_t module = liner->of_mapping.items[batch_frame_of(batch, sample->stack)->mapping];
        if (module)
            liner->modules->of.items[module].samples += sample->count;
    }
    debugged_end_batch(liner->modules);
    return true;
}

static void report_undebugged(struct liner *liner)
{
    tbt_session *session = liner->base.session;
    struct catalog *catalog = session->catalog;
    struct absentees absent = {0};
    ARRAY_EACH(module, &liner->modules->of) {
        if (module->has_none && module->samples && module_is_file(catalog, module->module) &&
            !map_find(&liner->sourced, module->module, 0))
            absentees_add(&absent, catalog, module->module, module->samples);
    }
    if (absentees_any(&absent))
        session_note(session,
                     "found no debug information for %s; build with -g, install the debug "
                     "package, or say with --symfs DIR where to look",
                     absentees_report(&absent, catalog, session->summary, "modules_without_lines"));
    absentees_release(&absent);
}

/* How far it reads does not depend on when the other threads finish, so neither does the output. */
static tbt_status read_on(struct liner *liner)
{
    liner->next_waiting = 0;
    for (bool goes_on = true; goes_on;) {
        tbt_batch *batch;
        TRY(tbt_reader_next(liner->base.source, &batch));
        if (!batch)
            break;
        goes_on = liner->modules->fresh.count && !(batch->flags & BATCH_FLUSH) &&
                  liner->waiting.memory < WAITING_BUDGET;
        TRY(spool_put(&liner->waiting, batch));
    }
    debugged_settle(liner->modules);
    return TBT_OK;
}

static tbt_status liner_next(tbt_reader *reader, tbt_batch **batch)
{
    struct liner *liner = (struct liner *)reader;
    if (!liner->waiting.held)
        TRY(read_on(liner));
    if (!liner->waiting.held) {
        report_undebugged(liner);
        return TBT_OK;
    }
    TRY(spool_take(&liner->waiting, liner->next_waiting++, batch));
    if ((*batch)->mappings.count > 1 && !rebuild(liner, *batch))
        return session_out_of_memory(reader->session);
    return TBT_OK;
}

static void liner_release(tbt_reader *reader)
{
    struct liner *liner = (struct liner *)reader;
    spool_release(&liner->waiting);
    ARRAY_RELEASE(&liner->of_mapping);
    ARRAY_RELEASE(&liner->old_nodes);
    ARRAY_RELEASE(&liner->old_frames);
    ARRAY_RELEASE(&liner->nodes);
    ARRAY_RELEASE(&liner->frames);
    map_release(&liner->answers);
    map_release(&liner->sourced);
}

tbt_status stage_lines(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct liner), .next = liner_next, .release = liner_release};
    tbt_session *session = (*reader)->session;
    if (session->settings.no_symbols)
        return session_fail(session, TBT_BAD_REQUEST,
                            "--inline reads the binaries, which --no-symbols forbids; leave out "
                            "one of them. A .tb gives the lines that it stores without either");
    /* The other threads then read debug information while this one reads symbols. */
    struct debugged_modules *modules;
    TRY(stage_bind(reader));
    TRY(stage_debugged(reader, &modules));
    TRY(stage_name(reader));
    struct liner *liner = stage_new(reader, &ops, 0);
    if (!liner)
        return session_out_of_memory(session);
    liner->base.keeps_rows = true;
    /* Its reading stops at the budget, so the spool never needs a file. */
    spool_init(&liner->waiting, session, SIZE_MAX);
    liner->modules = modules;
    return TBT_OK;
}
