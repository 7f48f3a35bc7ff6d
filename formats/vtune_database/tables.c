/* Looks up rows, and remembers a fixed number of them. */
#include "formats/vtune_database/tables.h"

enum {
    MEMO_COUNT = 1 << 16,
    MOST_NESTED = 1024, /* loops and inlined functions in one frame */
    KIND_INLINED = 1,
    KIND_LOOP = 2,
};

struct dicer_memo {
    int64_t id;
    enum dicer_query query; /* ASK_CHECK in a free one */
    union {
        struct dicer_site site;
        struct dicer_thread thread;
        struct dicer_frame frame;
        struct mapping segment;
        uint32_t cpu;
    };
};

static struct dicer_memo *memo_for(struct dicer_tables *tables, enum dicer_query query, int64_t id)
{
    return &tables->memos.items[hash_pair(query, (uint64_t)id) % MEMO_COUNT];
}

static bool memo_holds(const struct dicer_memo *memo, enum dicer_query query, int64_t id)
{
    return memo->query == query && memo->id == id;
}

static uint32_t column_id(sqlite3_stmt *row, int column)
{
    int64_t id = column_reference(row, column);
    return id == NO_ROW || id > UINT32_MAX ? ABSENT_ID : (uint32_t)id;
}

bool tables_site(struct dicer_tables *tables, int64_t id, struct dicer_site *site)
{
    struct dicer_memo *memo = memo_for(tables, ASK_SAMPLE, id);
    if (!memo_holds(memo, ASK_SAMPLE, id)) {
        sqlite3_stmt *row = store_ask(&tables->store, ASK_SAMPLE, id);
        if (!row)
            return false;
        *memo = (struct dicer_memo){id, ASK_SAMPLE,
                                    .site = {.event = column_reference(row, 0),
                                             .cpu = column_reference(row, 1),
                                             .address = column_number(row, 2),
                                             .call = column_reference(row, 3),
                                             .instance = column_reference(row, 4)}};
    }
    *site = memo->site;
    return true;
}

/* VTune calls a thread "worker (TID: 123)". */
static uint32_t thread_name_of(struct catalog *catalog, struct bytes name)
{
    static const char suffix[] = " (TID: ";
    const uint8_t *end =
        name.length ? memmem(name.data, name.length, suffix, strlen(suffix)) : NULL;
    if (end)
        name.length = (size_t)(end - name.data);
    return name.length ? catalog_intern(catalog, name) : 0;
}

struct dicer_thread tables_thread(struct dicer_tables *tables, int64_t id)
{
    struct dicer_memo *memo = memo_for(tables, ASK_THREAD, id);
    if (memo_holds(memo, ASK_THREAD, id))
        return memo->thread;
    struct dicer_store *store = &tables->store;
    struct dicer_thread thread = {NO_ROW, ABSENT_ID, ABSENT_ID, 0, 0};
    sqlite3_stmt *row = store_follow(store, ASK_THREAD, id);
    if (row) {
        thread.tid = column_id(row, 0);
        thread.name = thread_name_of(store->session->catalog, column_bytes(row, 1));
        thread.process = column_reference(row, 2);
    }
    row = store_follow(store, ASK_PROCESS, thread.process);
    if (row) {
        thread.pid = column_id(row, 0);
        thread.process_name = store_string(store, row, 1);
    }
    *memo = (struct dicer_memo){id, ASK_THREAD, .thread = thread};
    return thread;
}

uint32_t tables_cpu(struct dicer_tables *tables, int64_t id)
{
    static const char prefix[] = "cpu_";
    struct dicer_memo *memo = memo_for(tables, ASK_CPU, id);
    if (memo_holds(memo, ASK_CPU, id))
        return memo->cpu;
    *memo = (struct dicer_memo){id, ASK_CPU, .cpu = ABSENT_ID};
    sqlite3_stmt *row = store_follow(&tables->store, ASK_CPU, id);
    if (row && bytes_start_with(column_bytes(row, 0), prefix)) {
        const char *digits = (const char *)sqlite3_column_text(row, 0) + strlen(prefix);
        char *end;
        unsigned long number = strtoul(digits, &end, 10);
        if (end != digits && number < ABSENT_ID)
            memo->cpu = (uint32_t)number;
    }
    return memo->cpu;
}

struct mapping tables_segment(struct dicer_tables *tables, int64_t id)
{
    struct dicer_memo *memo = memo_for(tables, ASK_SEGMENT, id);
    if (memo_holds(memo, ASK_SEGMENT, id))
        return memo->segment;
    *memo = (struct dicer_memo){id, ASK_SEGMENT, .segment = {0}};
    sqlite3_stmt *row = store_follow(&tables->store, ASK_SEGMENT, id);
    struct module module = {.path = row ? store_string(&tables->store, row, 0) : 0};
    if (module.path)
        memo->segment = (struct mapping){
            .module = catalog_intern_module(tables->store.session->catalog, module),
            .offset = column_reference(row, 1) == NO_ROW ? 0 : column_number(row, 1),
            .length = column_reference(row, 2) == NO_ROW ? 0 : column_number(row, 2),
        };
    return memo->segment;
}

/* One row of dd_callsite. */
struct dicer_call {
    struct dicer_frame frame;
    int64_t line; /* row */
    int64_t kind;
    struct symbol symbol;
};

static struct dicer_call read_call(struct dicer_store *store, int64_t id)
{
    struct dicer_call call = {{NO_ROW, NO_ROW, 0, 0}, NO_ROW, 0, {.start = ABSENT}};
    sqlite3_stmt *row = store_follow(store, ASK_CALL, id);
    if (!row)
        return call;
    /* A result that was never resolved has only the real callers. */
    call.frame.caller = sqlite3_column_type(row, 0) == SQLITE_NULL ? column_reference(row, 1)
                                                                   : column_reference(row, 0);
    row = store_follow(store, ASK_LOCATION, column_reference(row, 2));
    if (!row)
        return call;
    call.frame.place = column_number(row, 0);
    call.frame.segment = column_reference(row, 1);
    call.line = column_reference(row, 3);
    row = store_follow(store, ASK_RANGE, column_reference(row, 2));
    row = row ? store_follow(store, ASK_FUNCTION, column_reference(row, 0)) : NULL;
    if (!row)
        return call;
    call.kind = column_reference(row, 0);
    if (call.kind != KIND_LOOP) {
        call.symbol.name = store_string(store, row, 1);
        uint32_t linked = store_string(store, row, 2);
        call.symbol.system_name = linked == call.symbol.name ? 0 : linked;
    }
    return call;
}

static void add_function(struct dicer_tables *tables, struct symbol symbol, int64_t line)
{
    sqlite3_stmt *row = store_follow(&tables->store, ASK_LINE, line);
    if (row) {
        symbol.file = store_string(&tables->store, row, 0);
        symbol.line = column_id(row, 1) == ABSENT_ID ? 0 : column_id(row, 1);
    }
    tables->store.session->catalog->failed |= !ARRAY_PUSH(&tables->inlined, symbol);
}

static struct dicer_frame read_frame(struct dicer_tables *tables, int64_t id)
{
    struct dicer_store *store = &tables->store;
    const struct dicer_call first = read_call(store, id);
    struct dicer_call call = first;
    int64_t line = call.line;
    tables->inlined.count = 0;
    for (unsigned depth = 0;; depth++) {
        if (call.symbol.name)
            add_function(tables, call.symbol, line);
        if ((call.kind != KIND_INLINED && call.kind != KIND_LOOP) || call.frame.caller <= 0)
            break;
        if (depth == MOST_NESTED) {
            store_mark_damage(store, "its calls go round in a circle");
            return (struct dicer_frame){NO_ROW, first.frame.segment, first.frame.place, 0};
        }
        bool is_loop = call.kind == KIND_LOOP;
        call = read_call(store, call.frame.caller);
        line = is_loop ? line : call.line;
    }
    struct dicer_frame frame = first.frame;
    frame.caller = call.frame.caller;
    for (size_t i = tables->inlined.count; i > 0; i--) {
        tables->inlined.items[i - 1].outer = frame.symbol;
        frame.symbol = catalog_intern_symbol(store->session->catalog, tables->inlined.items[i - 1]);
    }
    return frame;
}

struct dicer_frame tables_frame(struct dicer_tables *tables, int64_t call)
{
    struct dicer_memo *memo = memo_for(tables, ASK_CALL, call);
    if (!memo_holds(memo, ASK_CALL, call))
        *memo = (struct dicer_memo){call, ASK_CALL, .frame = read_frame(tables, call)};
    return memo->frame;
}

tbt_status tables_open(struct dicer_tables *tables, struct input *input)
{
    struct dicer_store *store = &tables->store;
    TRY(store_open(store, input));
    if (!ARRAY_EXTEND_TO(&tables->memos, MEMO_COUNT))
        return session_out_of_memory(input->session);
    for (sqlite3_stmt *row = store_ask(store, ASK_INSTANCES, 0); row;
         row = store_next(store, ASK_INSTANCES)) {
        struct map_entry *load = map_entry(&tables->loads, (uint64_t)column_reference(row, 0),
                                           (uint64_t)column_reference(row, 2));
        if (!load)
            return session_out_of_memory(input->session);
        uint64_t start = column_number(row, 1);
        load->value = load->value && load->value != start ? ABSENT : start;
    }
    return session_check(input->session);
}

void tables_release(struct dicer_tables *tables)
{
    store_release(&tables->store);
    ARRAY_RELEASE(&tables->memos);
    ARRAY_RELEASE(&tables->inlined);
    ARRAY_RELEASE(&tables->path);
    map_release(&tables->loads);
    map_release(&tables->nodes);
}
