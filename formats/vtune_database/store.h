/* A dicer.db, opened as a file that nobody vouches for, and the questions that are put to it.
 *
 * A query that fails gives no row, and marks the store as damaged. One whose tables this release of
 * VTune does not have gives no row either. */
#ifndef FORMATS_VTUNE_DATABASE_STORE_H
#define FORMATS_VTUNE_DATABASE_STORE_H

#include "formats/vtune_database/pages.h"

#define NO_ROW INT64_C(-1)

/* The database counts time in units of 100 ps. */
enum {
    DICER_TICKS_PER_NS = 10
};

/* queries.c has the text and the columns of each. */
enum dicer_query {
    ASK_CHECK,
    ASK_PROCESSES,
    ASK_RAW_FILES,
    ASK_SAMPLE,
    ASK_SAMPLES,
    ASK_EVENTS_IN_USE,
    ASK_EVENT,
    ASK_EVENT_NAME,
    ASK_CPU,
    ASK_THREAD,
    ASK_PROCESS,
    ASK_CALL,
    ASK_CALLERS,
    ASK_LOCATION,
    ASK_RANGE,
    ASK_FUNCTION,
    ASK_LINE,
    ASK_SEGMENT,
    ASK_INSTANCE,
    ASK_INSTANCES,
    ASK_USER_BANDS,
    ASK_USER_VIEW,
    ASK_USER_NEAR,
    ASK_HARDWARE_BANDS,
    ASK_HARDWARE_VIEW,
    ASK_TOTALS,
    ASK_COUNT,
};

extern const char *const dicer_queries[ASK_COUNT];

struct dicer_store {
    tbt_session *session;
    struct page_source pages;
    sqlite3 *connection;
    sqlite3_stmt *statements[ASK_COUNT];
    uint64_t ticks_left; /* of the work that SQLite may do */
    uint64_t failures;
    const char *damage; /* the first cause; NULL if there is none */
};

/* Borrows the input. Release the store, which starts zeroed, even after a failure. A file that is
 * no use at all sets `damage` and leaves `connection` NULL, but does not fail the session. */
TBT_MUST_CHECK tbt_status store_open(struct dicer_store *store, struct input *input);
void store_release(struct dicer_store *store);

/* Starts the query anew with this value for ?1, if it has one, and gives its first row or NULL.
 * The row lasts until the same query is used again. */
sqlite3_stmt *store_ask(struct dicer_store *store, enum dicer_query query, int64_t key);
sqlite3_stmt *store_next(struct dicer_store *store, enum dicer_query query);

/* The same for a row that another refers to, whose absence is damage. NO_ROW gives NULL. */
sqlite3_stmt *store_follow(struct dicer_store *store, enum dicer_query query, int64_t id);

void store_mark_damage(struct dicer_store *store, const char *cause);

#define DICER_DAMAGE "%s, so names, lines and stacks may be missing"

/* Adds a loss without samples, which says that of the cause. */
void dicer_add_damage(tbt_batch *batch, const char *path, const char *cause);

/* A column that refers to a row, or holds an id; NO_ROW if it has none. */
int64_t column_reference(sqlite3_stmt *row, int column);
struct bytes column_bytes(sqlite3_stmt *row, int column);

static inline uint64_t column_number(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

static inline uint32_t store_string(struct dicer_store *store, sqlite3_stmt *row, int column)
{
    struct bytes text = column_bytes(row, column);
    return text.length ? catalog_intern(store->session->catalog, text) : 0;
}

#endif
