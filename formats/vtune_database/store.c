/* Opens the database with all that SQLite has against hostile files, and runs its queries. */
#include "formats/vtune_database/store.h"

#include "libtrace/model/loss.h"

/* SQLite's work is counted in ticks, and must stay in proportion to the file and to the number of
 * questions. */
enum {
    STEPS_PER_TICK = 1000,
    FREE_TICKS = 10000,
    BYTES_PER_TICK = 16,
    TICKS_PER_QUESTION = 1,
};

static int count_tick(void *context)
{
    struct dicer_store *store = context;
    if (store->ticks_left == 0 || session_check(store->session) != TBT_OK)
        return true;
    store->ticks_left--;
    return false;
}

/* The file's own views may only select: one call of a function could take any time. */
static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)context;
    (void)first;
    (void)second;
    (void)database;
    (void)view;
    return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_PRAGMA
               ? SQLITE_OK
               : SQLITE_DENY;
}

void store_mark_damage(struct dicer_store *store, const char *cause)
{
    store->failures++;
    if (!store->damage)
        store->damage = cause;
}

static void mark_failure(struct dicer_store *store, int code)
{
    store->session->catalog->failed |= code == SQLITE_NOMEM;
    if (code == SQLITE_INTERRUPT)
        store_mark_damage(store, "a query of it takes more work than its size can explain");
    else if (code == SQLITE_NOTADB)
        store_mark_damage(store, "it does not start as an SQLite database does");
    else if (code == SQLITE_AUTH)
        store_mark_damage(store, "a view in it does more than select rows");
    else
        store_mark_damage(store, "some of its pages do not decode");
}

static int restrict_connection(struct dicer_store *store)
{
    sqlite3 *connection = store->connection;
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    /* Nothing becomes writable: this keeps the tables whose descriptions are whole. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    sqlite3_drop_modules(connection, NULL);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, LIMIT_RECORD_SIZE);
    sqlite3_limit(connection, SQLITE_LIMIT_VDBE_OP, MIB);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_progress_handler(connection, STEPS_PER_TICK, count_tick, store);
    sqlite3_set_authorizer(connection, authorize, NULL);
    return sqlite3_exec(connection,
                        "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY; "
                        "PRAGMA automatic_index = OFF; PRAGMA ignore_check_constraints = ON; "
                        "SELECT 1 FROM sqlite_master LIMIT 1",
                        NULL, NULL, NULL);
}

static void disconnect(struct dicer_store *store)
{
    for (size_t i = 0; i < ASK_COUNT; i++) {
        sqlite3_finalize(store->statements[i]);
        store->statements[i] = NULL;
    }
    sqlite3_close(store->connection);
    store->connection = NULL;
}

static void prepare_queries(struct dicer_store *store)
{
    for (size_t i = 0; i < ASK_COUNT; i++) {
        int code = sqlite3_prepare_v2(store->connection, dicer_queries[i], -1,
                                      &store->statements[i], NULL);
        if (code == SQLITE_OK ||
            bytes_start_with(bytes_of_text(sqlite3_errmsg(store->connection)), "no such "))
            continue;
        mark_failure(store, code == SQLITE_ERROR ? SQLITE_AUTH : code);
    }
}

tbt_status store_open(struct dicer_store *store, struct input *input)
{
    store->session = input->session;
    TRY(input_make_seekable(input));
    if (!page_source_offer(&store->pages, input))
        return session_out_of_memory(store->session);
    store->ticks_left = FREE_TICKS + input->size / BYTES_PER_TICK;
    int code = sqlite3_open_v2("dicer.db", &store->connection,
                               SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, store->pages.name);
    /* The list of tables is read now. Its pages lie all over the file. */
    store->pages.fills_holes = true;
    if (code == SQLITE_OK)
        code = restrict_connection(store);
    store->pages.fills_holes = false;
    if (code == SQLITE_OK)
        sqlite3_db_release_memory(store->connection);
    if (code != SQLITE_NOTADB && store->pages.stated_size > input->size)
        store_mark_damage(store, "it is shorter than its header says");
    if (store->pages.has_filled)
        mark_failure(store, SQLITE_CORRUPT);
    if (code == SQLITE_OK)
        prepare_queries(store);
    else
        mark_failure(store, code);
    if (!store->statements[ASK_SAMPLE]) {
        store_mark_damage(store, "it lacks VTune's table dd_sample");
        disconnect(store);
    }
    /* The check takes memory for each page that the header claims. */
    sqlite3_stmt *verdict = store->damage ? NULL : store_ask(store, ASK_CHECK, 0);
    if (verdict && !bytes_equal(column_bytes(verdict, 0), bytes_of_text("ok")))
        mark_failure(store, SQLITE_CORRUPT);
    return session_check(store->session);
}

void store_release(struct dicer_store *store)
{
    disconnect(store);
    page_source_withdraw(&store->pages);
}

sqlite3_stmt *store_next(struct dicer_store *store, enum dicer_query query)
{
    int code = sqlite3_step(store->statements[query]);
    if (code == SQLITE_ROW)
        return store->statements[query];
    if (code != SQLITE_DONE)
        mark_failure(store, code);
    return NULL;
}

sqlite3_stmt *store_ask(struct dicer_store *store, enum dicer_query query, int64_t key)
{
    sqlite3_stmt *statement = store->statements[query];
    if (!statement)
        return NULL;
    store->ticks_left += TICKS_PER_QUESTION;
    sqlite3_reset(statement);
    if (sqlite3_bind_parameter_count(statement))
        sqlite3_bind_int64(statement, 1, key);
    return store_next(store, query);
}

sqlite3_stmt *store_follow(struct dicer_store *store, enum dicer_query query, int64_t id)
{
    if (id == NO_ROW || !store->statements[query])
        return NULL;
    sqlite3_stmt *row = store_ask(store, query, id);
    if (!row)
        store_mark_damage(store, "a row refers to one that is not there");
    return row;
}

void dicer_add_damage(tbt_batch *batch, const char *path, const char *cause)
{
    struct record loss = loss_found(LOSS_HEADER, ABSENT, ABSENT);
    loss.loss.file = catalog_intern_text(batch->session->catalog, path);
    loss.loss.samples = 0;
    batch_add_loss(batch, loss, DICER_DAMAGE, cause);
}

int64_t column_reference(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) != SQLITE_INTEGER)
        return NO_ROW;
    int64_t id = sqlite3_column_int64(row, column);
    return MAX(id, NO_ROW);
}

struct bytes column_bytes(sqlite3_stmt *row, int column)
{
    return bytes_head(bytes_of_text((const char *)sqlite3_column_text(row, column)),
                      LIMIT_NAME_LENGTH);
}
