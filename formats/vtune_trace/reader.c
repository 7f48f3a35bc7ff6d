/* Reads the files of a result one after the other, each process ahead of its threads, and says
 * which are missing. Only one file is open at a time; the order stage interleaves the threads. */
#include "formats/vtune_trace/state.h"
#include "libtrace/stages/order/order.h"

static void report_file(const struct vtune_trace_reader *reader, const struct vtune_member *member,
                        enum trace_file_role role, enum loss_kind kind, const char *cause,
                        tbt_batch *batch)
{
    static const char *const costs[] = {
        [ROLE_PROCESS] = "the name and modules of its process",
        [ROLE_THREAD] = "the description of its thread",
        [ROLE_SAMPLES] = "the samples of its thread",
    };
    struct record loss = loss_found(kind, ABSENT, ABSENT);
    loss.loss.file = member_sibling(reader->base.session->catalog, member, role);
    if (role == ROLE_PROCESS)
        loss.loss.samples = 0;
    batch_add_loss(batch, loss, "%s, which costs %s", cause, costs[role]);
}

static void report_missing(const struct vtune_trace_reader *reader,
                           const struct vtune_member *member, enum trace_file_role role,
                           tbt_batch *batch)
{
    report_file(reader, member, role, LOSS_MISSING, "the file is missing", batch);
}

static const struct vtune_member *current_member(const struct vtune_trace_reader *reader)
{
    return reader->next_member ? &reader->members.of.items[reader->next_member - 1] : NULL;
}

static void start_file(struct vtune_trace_reader *reader, struct input *input)
{
    block_walk_restart(&reader->walk, input);
    reader->previous = (struct vtune_record){0};
    reader->has_gap = false;
}

static tbt_status open_member(struct vtune_trace_reader *reader, tbt_batch *batch)
{
    INVARIANT(reader->members.of.items);
    const struct vtune_member *member = &reader->members.of.items[reader->next_member];
    const struct vtune_member *last = reader->next_member++ ? member - 1 : NULL;
    if (!last || !members_share_process(last, member)) {
        reader->process.pid = member->pid;
        reader->process.name = 0;
        reader->process.modules.count = 0;
        if (member->role != ROLE_PROCESS)
            report_missing(reader, member, ROLE_PROCESS, batch);
    }
    if (member->role == ROLE_SAMPLES && (!last || !members_share_thread(last, member)))
        report_missing(reader, member, ROLE_THREAD, batch);
    if (member->file.obstacle) {
        report_file(reader, member, member->role, LOSS_MISSING, member->file.obstacle, batch);
        return TBT_OK;
    }
    TRY(input_open_regular(reader->base.session, member->file.path, &reader->owned_input));
    start_file(reader, reader->owned_input);
    return TBT_OK;
}

/* A file may be empty, but not while one that depends on it has content. */
static bool is_needed(const struct vtune_trace_reader *reader, const struct vtune_member *member)
{
    if (member->role == ROLE_SAMPLES || reader->next_member == reader->members.of.count)
        return false;
    const struct vtune_member *next = member + 1;
    const uint64_t magic_size = 8;
    return next->file.size > magic_size &&
           (member->role == ROLE_PROCESS ? members_share_process : members_share_thread)(member,
                                                                                         next);
}

static void end_file(struct vtune_trace_reader *reader, bool is_sound, tbt_batch *batch)
{
    const struct vtune_member *member = current_member(reader);
    size_t first = batch->records.count;
    if (member)
        input_report_wrapper(reader->walk.input, batch);
    for (size_t i = first; i < batch->records.count; i++)
        batch->records.items[i].loss.file = block_walk_loss(&reader->walk, 0, 0, 0).loss.file;
    if (member && is_sound && reader->walk.offset == 0 && is_needed(reader, member))
        report_file(reader, member, member->role, LOSS_TRUNCATED, "the file is empty", batch);
    if (member && member->role == ROLE_THREAD && reader->previous.is_sample)
        reader->has_samples_in_threads = true;
    input_free(reader->owned_input);
    reader->owned_input = reader->walk.input = NULL;
}

static void next_block(struct vtune_trace_reader *reader, tbt_batch *batch)
{
    const struct vtune_member *member = current_member(reader);
    struct block_walk *walk = &reader->walk;
    size_t first = batch->records.count;
    bool has_block = block_walk_next(walk, batch);
    for (size_t i = first; member && member->role == ROLE_PROCESS && i < batch->records.count; i++)
        batch->records.items[i].loss.samples = 0;
    if (!has_block) {
        end_file(reader, batch->records.count == first, batch);
        return;
    }
    reader->has_gap |= walk->follows_loss;
    reader->records = cursor_over(buffer_bytes(&walk->records), ORDER_LITTLE);
    if (!vtune_describe(reader->base.session->catalog, buffer_bytes(&walk->records),
                        &reader->machine, &reader->process)) {
        struct record loss = block_walk_loss(walk, LOSS_HEADER, walk->offset, ABSENT);
        loss.loss.samples = 0;
        batch_add_loss(batch, loss, "a list of modules is damaged, or over the limit");
    }
}

static tbt_status end_run(struct vtune_trace_reader *reader, tbt_batch *batch)
{
    reader->is_done = true;
    ARRAY_EACH(member, &reader->members.of) {
        if (member->role == ROLE_THREAD && !reader->has_samples_in_threads &&
            (member == ARRAY_LAST(&reader->members.of) ||
             !members_share_thread(member, member + 1)))
            report_missing(reader, member, ROLE_SAMPLES, batch);
    }
    if (!reader->directory)
        session_warn(reader->base.session,
                     "%s: is read without the other files of its VTune result, which hold the "
                     "modules, the clock and the other threads; name the result's directory",
                     reader->base.name);
    return reader->event ? TBT_OK : vtune_trace_add_event(reader, 0, batch);
}

static tbt_status vtune_trace_next(tbt_reader *base, tbt_batch **batch)
{
    struct vtune_trace_reader *reader = (struct vtune_trace_reader *)base;
    if (reader->is_done)
        return TBT_OK;
    TRY(reader_new_batch(base, BATCH_DETACHED | BATCH_UNNAMED, batch));
    if (!reader->has_begun)
        vtune_trace_announce(reader, *batch);
    reader->has_begun = true;
    while (!reader->is_done && !batch_is_full(*batch)) {
        if (cursor_left(&reader->records)) {
            TRY(vtune_trace_take_record(reader, *batch));
            continue;
        }
        if (reader->walk.input)
            next_block(reader, *batch);
        else if (reader->next_member < reader->members.of.count)
            TRY(open_member(reader, *batch));
        else
            TRY(end_run(reader, *batch));
        TRY(session_check(base->session));
    }
    return TBT_OK;
}

static void vtune_trace_release(tbt_reader *base)
{
    struct vtune_trace_reader *reader = (struct vtune_trace_reader *)base;
    block_walk_release(&reader->walk);
    input_free(reader->owned_input);
    ARRAY_RELEASE(&reader->members.of);
    ARRAY_RELEASE(&reader->process.modules);
}

static struct vtune_trace_reader *new_reader(tbt_session *session, const char *name,
                                             tbt_reader **reader)
{
    static const struct reader_ops ops = {.size = sizeof(struct vtune_trace_reader),
                                          .next = vtune_trace_next,
                                          .release = vtune_trace_release};
    struct vtune_trace_reader *made = reader_new(session, &ops, reader);
    if (made) {
        made->base.name = catalog_keep_text(session->catalog, name);
        made->run = catalog_add_run(session->catalog, VTUNE_TRACE_NAME);
        made->process.pid = ABSENT_ID;
    }
    return made;
}

tbt_status vtune_trace_open_alone(struct input *input, tbt_reader **reader)
{
    struct vtune_trace_reader *made = new_reader(input->session, input->name, reader);
    if (!made)
        return session_out_of_memory(input->session);
    start_file(made, input);
    return stage_order(reader);
}

/* Looks ahead for the clock, which the first process may have lost. Damage is reported later. */
static tbt_status find_machine(struct vtune_trace_reader *reader, const char *path)
{
    tbt_session *session = reader->base.session;
    TRY(input_open_regular(session, path, &reader->owned_input));
    start_file(reader, reader->owned_input);
    tbt_batch *ignored = NULL;
    tbt_status status = reader_new_batch(&reader->base, 0, &ignored);
    if (status == TBT_OK && block_walk_next(&reader->walk, ignored))
        vtune_describe(session->catalog, buffer_bytes(&reader->walk.records), &reader->machine,
                       &reader->process);
    tbt_batch_free(ignored);
    input_free(reader->owned_input);
    reader->owned_input = reader->walk.input = NULL;
    return status;
}

tbt_status vtune_trace_open_directory(tbt_session *session, const char *path, tbt_reader **reader)
{
    struct vtune_trace_reader *made = new_reader(session, path, reader);
    if (!made)
        return session_out_of_memory(session);
    made->directory = made->base.name;
    TRY(vtune_list_members(session, path, &made->members));
    if (made->members.of.count == 0)
        return session_fail(
            session, TBT_UNUSABLE,
            "%s: holds no .trace, .th or .th.aux file of VTune's user-mode sampling", path);
    ARRAY_EACH(member, &made->members.of) {
        if (member->role == ROLE_PROCESS && !member->file.obstacle &&
            (!made->machine.tick_hz || made->machine.system == SYSTEM_UNKNOWN))
            TRY(find_machine(made, member->file.path));
    }
    if (made->machine.wall_time)
        catalog_run(session->catalog, made->run)->id =
            hash_pair(made->machine.wall_ticks, made->machine.wall_time);
    return stage_order(reader);
}
