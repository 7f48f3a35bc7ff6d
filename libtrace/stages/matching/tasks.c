/* A trace may name its threads in its last rows, so a timeline waits in the spool until it ends. */
#include "libtrace/stages/matching/tasks.h"

#include "libtrace/io/spool.h"
#include "libtrace/model/timeline.h"
#include "libtrace/stages/matching/census.h"
#include "libtrace/stages/timeline/timed_pieces.h"

enum {
    HOLDING_BUDGET = 16 * MIB,
    LINUX_NAME_LENGTH = 15, /* the kernel cuts longer names */
};

enum task_claim {
    CLAIM_THREAD,
    CLAIM_PROCESS,
    CLAIM_SOME_THREAD, /* of the process */
};

struct task_match {
    tbt_reader base;
    struct map claims; /* by thread or process, and enum task_claim */
    struct thread_owners owners;
    struct spool held;
    size_t released;
    struct name_census census;
    bool has_match;
};

static bool is_wanted(const tbt_session *session, uint32_t name)
{
    struct bytes text = catalog_bytes(session->catalog, name);
    ARRAY_EACH(wanted, &session->settings.selection.task_names) {
        if (*wanted == name ||
            (text.length == LINUX_NAME_LENGTH &&
             bytes_equal(bytes_head(catalog_bytes(session->catalog, *wanted), text.length), text)))
            return true;
    }
    return false;
}

static uint64_t claim_key(const tbt_batch *batch, struct sample row, enum task_claim claim)
{
    row.tid = claim == CLAIM_THREAD ? row.tid : ABSENT_ID;
    return row_thread(batch, &row);
}

static void add_claim(struct task_match *match, tbt_batch *batch, const struct sample *row,
                      enum task_claim claim)
{
    batch->failed |= !map_set(&match->claims, claim_key(batch, *row, claim), claim, 1);
}

static bool has_claim(const struct task_match *match, const tbt_batch *batch,
                      const struct sample *row, enum task_claim claim)
{
    return match->claims.entries.count &&
           map_get(&match->claims, claim_key(batch, *row, claim), claim);
}

static void learn_names(struct task_match *match, tbt_batch *batch)
{
    tbt_session *session = batch->session;
    bool is_timeline = batch_is_of_timeline(batch);
    if (is_timeline)
        batch->failed |= !thread_owners_learn(&match->owners, batch);
    else if (match->has_match)
        return;
    ARRAY_EACH(row, &batch->samples) {
        bool is_thread = is_wanted(session, row->thread_name);
        bool is_process = is_wanted(session, row->process_name);
        match->has_match |= is_thread || is_process;
        census_add(&match->census, session->catalog, row->thread_name, 1);
        census_add(&match->census, session->catalog, row->process_name, 1);
        if (is_timeline && is_thread) {
            add_claim(match, batch, row, CLAIM_THREAD);
            add_claim(match, batch, row, CLAIM_SOME_THREAD);
        }
        if (is_timeline && is_process)
            add_claim(match, batch, row, CLAIM_PROCESS);
    }
}

static bool is_claimed(const struct task_match *match, const tbt_batch *batch,
                       const struct sample *row)
{
    return has_claim(match, batch, row, CLAIM_THREAD) ||
           has_claim(match, batch, row, CLAIM_PROCESS);
}

static bool keeps_row(const struct task_match *match, const tbt_batch *batch, struct sample row)
{
    if (is_wanted(batch->session, row.thread_name) || is_wanted(batch->session, row.process_name))
        return true;
    /* A state of a process, or of the whole run, holds for whatever of that is selected. */
    if (row.shape == SHAPE_STATE &&
        (row.pid == ABSENT_ID || ((row.tid == ABSENT_ID || row.process_name) &&
                                  has_claim(match, batch, &row, CLAIM_SOME_THREAD))))
        return true;
    row.tid = row_owning_thread(&match->owners, batch, &row);
    return is_claimed(match, batch, &row);
}

static void filter_tasks(const struct task_match *match, tbt_batch *batch)
{
    bool is_timeline = batch_is_of_timeline(batch);
    ARRAY_EACH(row, &batch->samples)
        row->count = keeps_row(match, batch, *row) ? row->count : 0;
    batch_remove_uncounted(batch);
    if (!is_timeline)
        return;
    batch->flags |= BATCH_DETACHED;
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        if (!record_is_timed_piece(batch, record) ||
            keeps_row(match, batch, timed_piece_row(&match->owners, batch, record)))
            batch->records.items[kept++] = *record;
    }
    batch->records.count = kept;
}

static void tell_names(const struct task_match *match)
{
    tbt_session *session = match->base.session;
    const char *list = census_list(&match->census, session->catalog);
    session_warn(session, "%s: no thread or process matches --comm; %s%s", match->base.name,
                 *list ? "the names are " : "none has a name", list);
}

static tbt_status tasks_next(tbt_reader *reader, tbt_batch **batch)
{
    struct task_match *match = (struct task_match *)reader;
    for (;;) {
        TRY(tbt_reader_next(reader->source, batch));
        if (!*batch)
            break;
        learn_names(match, *batch);
        if (!match->held.held && !batch_is_of_timeline(*batch))
            break;
        tbt_batch *waiting = *batch;
        *batch = NULL;
        TRY(spool_put(&match->held, waiting));
    }
    if (match->held.held)
        TRY(spool_take(&match->held, match->released++, batch));
    if (*batch)
        filter_tasks(match, *batch);
    else if (!match->has_match)
        tell_names(match);
    return TBT_OK;
}

static void tasks_release(tbt_reader *reader)
{
    struct task_match *match = (struct task_match *)reader;
    map_release(&match->claims);
    thread_owners_release(&match->owners);
    spool_release(&match->held);
    census_release(&match->census);
}

tbt_status stage_match_tasks(tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct task_match), .next = tasks_next, .release = tasks_release};
    tbt_session *session = (*reader)->session;
    struct task_match *match = stage_new(reader, &ops, 0);
    if (!match)
        return session_out_of_memory(session);
    spool_init(&match->held, session, HOLDING_BUDGET);
    return TBT_OK;
}
