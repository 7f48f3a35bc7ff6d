/* The stage that gives the samples of a result's raw files the names that its database has.
 *
 * VTune has resolved every address that was sampled, so a sample is found by its process and
 * address. Callers are found by the name of their module and their offset in it. Processes that the
 * database does not list are left alone, so that of another run names nothing. */
#include <inttypes.h>

#include "formats/vtune_database/entry.h"
#include "formats/vtune_database/matcher.h"
#include "libtrace/session/scope.h"
#include "libtrace/stages/bind/bind.h"

#define AMBIGUOUS UINT64_MAX

struct dicer_namer {
    tbt_reader base;
    const char *path;
    const char *obstacle; /* why the file cannot be opened */
    struct input *input;
    struct dicer_tables tables;
    struct dicer_matcher matcher;
    struct map processes;  /* by pid */
    struct map by_address; /* symbols, by pid and address; ABSENT_ID stands for all processes */
    struct map by_offset;  /* likewise by a hash of the module's name, and the offset */
    struct map modules;    /* by pid and address, like the symbols */
    uint64_t unmatched;
    bool is_loaded;
    bool is_reported;
};

/* The raw files and the database may differ in directories, and on Windows in case. */
static uint64_t module_key(const struct catalog *catalog, uint32_t module)
{
    uint64_t key = 0;
    for (const char *at = catalog_text(catalog, catalog_module(catalog, module)->path); *at; at++)
        key = *at == '/' || *at == '\\' ? 0 : hash_pair(key, (uint8_t)*at | 0x20U);
    return key;
}

static bool offer(struct map *symbols, uint64_t first, uint64_t second, uint32_t symbol)
{
    struct map_entry *entry = map_entry(symbols, first, second);
    if (entry)
        entry->value = !symbol || (entry->value && entry->value != symbol) ? AMBIGUOUS : symbol;
    return entry != NULL;
}

static bool learn_call(struct dicer_namer *namer, int64_t call)
{
    struct dicer_frame frame = tables_frame(&namer->tables, call);
    struct mapping segment = tables_segment(&namer->tables, frame.segment);
    return !frame.symbol || !segment.module ||
           offer(&namer->by_offset, module_key(namer->base.session->catalog, segment.module),
                 frame.place + segment.offset, frame.symbol);
}

static bool learn_site(struct dicer_namer *namer, sqlite3_stmt *site)
{
    struct dicer_store *store = &namer->tables.store;
    int64_t call = column_reference(site, 1);
    struct dicer_frame frame = tables_frame(&namer->tables, call);
    uint32_t module = tables_segment(&namer->tables, frame.segment).module;
    uint64_t failures = store->failures;
    sqlite3_stmt *row = store_follow(store, ASK_INSTANCE, column_reference(site, 2));
    row = row ? store_follow(store, ASK_PROCESS, column_reference(row, 2)) : NULL;
    uint32_t pid = row ? (uint32_t)column_number(row, 0) : ABSENT_ID;
    return learn_call(namer, call) &&
           (store->failures != failures ||
            (offer(&namer->by_address, pid, column_number(site, 0), frame.symbol) &&
             offer(&namer->modules, pid, column_number(site, 0), module)));
}

static bool load_names(struct dicer_namer *namer)
{
    struct dicer_store *store = &namer->tables.store;
    for (sqlite3_stmt *row = store_ask(store, ASK_PROCESSES, 0); row;
         row = store_next(store, ASK_PROCESSES)) {
        if (!map_set(&namer->processes, column_number(row, 1), 0, true))
            return false;
    }
    for (sqlite3_stmt *row = store_ask(store, ASK_SAMPLES, 0); row;
         row = store_next(store, ASK_SAMPLES)) {
        if (!learn_site(namer, row))
            return false;
    }
    for (sqlite3_stmt *row = store_ask(store, ASK_CALLERS, 0); row;
         row = store_next(store, ASK_CALLERS)) {
        if (!learn_call(namer, column_reference(row, 0)))
            return false;
    }
    return matcher_load(&namer->matcher, &namer->tables);
}

static uint32_t symbol_of(const struct dicer_namer *namer, const tbt_batch *batch,
                          const struct frame *frame, uint32_t pid, bool is_caller)
{
    uint64_t symbol = 0;
    /* Damage may hide that another module was at the address for a while. */
    bool is_doubtful = namer->tables.store.damage && frame_module(batch, frame);
    if (!is_caller && !is_doubtful && frame->form == FRAME_ADDRESS) {
        symbol = map_get(&namer->by_address, pid, frame->address);
        if (!symbol)
            symbol = map_get(&namer->by_address, ABSENT_ID, frame->address);
    }
    uint64_t offset = frame_offset(batch, frame);
    if ((!symbol || symbol == AMBIGUOUS) && offset != ABSENT && frame_module(batch, frame)) {
        uint64_t key = module_key(batch->session->catalog, frame_module(batch, frame));
        /* The database has a caller at the last byte of its call. */
        symbol = is_caller ? map_get(&namer->by_offset, key, offset - 1) : 0;
        if (!symbol)
            symbol = map_get(&namer->by_offset, key, offset);
    }
    return symbol == AMBIGUOUS ? 0 : (uint32_t)symbol;
}

/* For a sample whose raw files have lost the record of its module. */
static void restore_module(const struct dicer_namer *namer, tbt_batch *batch, struct sample *sample)
{
    struct frame frame = *batch_frame_of(batch, sample->stack);
    if (!sample->stack || frame.mapping || frame.form != FRAME_ADDRESS)
        return;
    uint64_t module = map_get(&namer->modules, sample->pid, frame.address);
    if (!module)
        module = map_get(&namer->modules, ABSENT_ID, frame.address);
    if (!module || module == AMBIGUOUS)
        return;
    struct mapping mapping = {.module = (uint32_t)module,
                              .run = catalog_event(batch->session->catalog, sample->event)->run,
                              .pid = sample->pid};
    frame.mapping = batch_add_mapping(batch, &mapping);
    uint32_t caller = batch_caller_of(batch, sample->stack);
    sample->stack = batch_add_node(batch, caller, batch_add_frame(batch, &frame));
}

static void name_batch(struct dicer_namer *namer, tbt_batch *batch)
{
    ARRAY_EACH(sample, &batch->samples) {
        if (!map_get(&namer->processes, sample->pid, 0))
            continue;
        for (uint32_t node = sample->stack; node; node = batch_caller_of(batch, node)) {
            struct frame *frame = &batch->frames.items[batch->nodes.items[node].frame];
            if (!frame->symbol && batch->nodes.items[node].frame)
                frame->symbol = symbol_of(namer, batch, frame, sample->pid, node != sample->stack);
        }
        if (!namer->tables.store.damage)
            restore_module(namer, batch, sample);
    }
    /* What the batch remembers of its last stack lacks the names. */
    batch->index.recent.count = 0;
    namer->unmatched += matcher_add_stacks(&namer->matcher, &namer->tables, batch);
}

/* The raw samples are whole, so only a job that accounts for all damage gets a loss. */
static void report_trouble(struct dicer_namer *namer, tbt_batch *batch)
{
    tbt_session *session = namer->base.session;
    const char *cause = namer->obstacle ? namer->obstacle : namer->tables.store.damage;
    if (!cause || namer->is_reported)
        return;
    namer->is_reported = true;
    if (session->settings.salvage)
        dicer_add_damage(batch, namer->path, cause);
    else
        session_warn(session, "%s: " DICER_DAMAGE, namer->path, cause);
}

static tbt_status names_next(tbt_reader *base, tbt_batch **batch)
{
    struct dicer_namer *namer = (struct dicer_namer *)base;
    TRY(tbt_reader_next(base->source, batch));
    if (!*batch) {
        if (namer->unmatched)
            session_note(base->session,
                         "%s: %" PRIu64 " of the samples cannot be found in it with certainty, and "
                         "have no callers; --from vtune-database gives its own samples",
                         namer->path, namer->unmatched);
        return TBT_OK;
    }
    if (namer->input && !base->session->settings.no_symbols) {
        if (!namer->is_loaded && !load_names(namer))
            return session_out_of_memory(base->session);
        namer->is_loaded = true;
        name_batch(namer, *batch);
    }
    report_trouble(namer, *batch);
    return TBT_OK;
}

static void names_release(tbt_reader *base)
{
    struct dicer_namer *namer = (struct dicer_namer *)base;
    matcher_release(&namer->matcher);
    tables_release(&namer->tables);
    map_release(&namer->processes);
    map_release(&namer->by_address);
    map_release(&namer->by_offset);
    map_release(&namer->modules);
    input_free(namer->input);
}

tbt_status dicer_stage_names(const char *path, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct dicer_namer), .next = names_next, .release = names_release};
    tbt_session *session = (*reader)->session;
    TRY(stage_bind(reader));
    struct dicer_namer *namer = stage_new(reader, &ops, 0);
    if (!namer)
        return session_out_of_memory(session);
    namer->base.keeps_rows = true;
    namer->path = path;
    tbt_session *scope;
    TRY(scope_open(session, SCOPE_ATTEMPT, &scope));
    tbt_status status = input_open_regular(scope, path, &namer->input);
    if (status == TBT_OK)
        status = tables_open(&namer->tables, namer->input);
    if (status != TBT_UNUSABLE)
        return status;
    input_free(namer->input);
    namer->input = NULL;
    struct bytes cause = bytes_of_text(tbt_session_error(scope));
    if (bytes_start_with(cause, path))
        cause = bytes_after(cause, strlen(path) + strlen(": "));
    namer->obstacle = catalog_keep(session->catalog, cause);
    return session_check(session);
}
