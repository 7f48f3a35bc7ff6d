/* A profile after one pass over its JSON. Keys come in any order, so every table waits in spools,
 * one for each column, and only the small descriptions of processes and threads are in memory.
 * Gecko's tables of rows and the processed format's tables of columns are read back alike. */
#ifndef FORMATS_FIREFOX_READING_DOCUMENT_H
#define FORMATS_FIREFOX_READING_DOCUMENT_H

#include "formats/firefox/structure/carried.h"
#include "libtrace/io/json_stream.h"
#include "libtrace/io/value_spool.h"

enum firefox_table_kind {
    TABLE_SAMPLES,
    TABLE_MARKERS,
    TABLE_STACKS,
    TABLE_FRAMES,
    TABLE_FUNCTIONS,
    TABLE_RESOURCES,
    TABLE_NATIVES,
    TABLE_SOURCES,
    TABLE_STRINGS, /* this and those below are plain lists */
    TABLE_LIBRARIES,
    TABLE_PAGES,
    TABLE_KIND_COUNT,
};

/* A table's first column is `data`: Gecko's rows, or a list's elements. The next is the one that
 * each of its rows needs. */
enum {
    CELL_DATA,
    CELL_LEAD,
    MOST_CELLS = 15
};
enum {
    CELL_STACK = CELL_LEAD,
    CELL_TIME,
    CELL_TIME_DELTA,
    CELL_WEIGHT,
    CELL_CPU
};
enum {
    CELL_MARKER_NAME = CELL_LEAD,
    CELL_MARKER_TIME,
    CELL_START,
    CELL_END,
    CELL_PHASE,
    CELL_MARKER_CATEGORY,
    CELL_PAYLOAD
};
enum {
    CELL_FRAME = CELL_LEAD,
    CELL_PREFIX,
    CELL_PREFIX_OFFSET,
    CELL_STACK_CATEGORY,
    CELL_STACK_SUBCATEGORY
};
enum {
    CELL_FUNCTION = CELL_LEAD,
    CELL_ADDRESS,
    CELL_INLINE_DEPTH,
    CELL_CATEGORY,
    CELL_SUBCATEGORY,
    CELL_NATIVE,
    CELL_WINDOW,
    CELL_LINE,
    CELL_COLUMN,
    CELL_FRAME_LIBRARY,
    CELL_LOCATION,
    CELL_FRAME_MATTERS,
    CELL_IMPLEMENTATION,
    CELL_FRAME_FLAGS
};
enum {
    CELL_NAME = CELL_LEAD,
    CELL_IS_SCRIPT,
    CELL_MATTERS,
    CELL_RESOURCE,
    CELL_FILE,
    CELL_SOURCE,
    CELL_START_LINE,
    CELL_FUNCTION_FLAGS
};
enum {
    CELL_HOST = CELL_NAME + 1,
    CELL_TYPE,
    CELL_LIBRARY
};
enum {
    CELL_NATIVE_ADDRESS = CELL_NAME + 1
};

struct firefox_table {
    struct spooled_column {
        uint64_t place;
        uint64_t count;
        uint32_t in_row; /* by Gecko's schema: 1 + its place in a row, or 0 */
    } columns[MOST_CELLS];
    uint32_t weight_type; /* string */
    bool has_schema;
    bool is_whole;
};

/* A thread, or a process with what its threads share. */
struct firefox_owner {
    struct firefox_table *tables[TABLE_KIND_COUNT]; /* NULL where it has none */
    struct buffer members; /* a JSON object: a thread's small members, or a process's meta */
    uint32_t process;      /* of a thread */
    uint64_t offset;
};

struct firefox_document {
    struct json_stream stream;
    struct value_spool spools[MOST_CELLS];
    ARRAY(struct firefox_owner) processes; /* the first is the profile itself */
    ARRAY(struct firefox_owner) threads;
    struct strings unread;  /* the keys of what was passed over */
    uint64_t uneven_offset; /* of the first table whose columns differ in length, or 0 */
    bool has_threads;
};

/* Start the stream first. A fault of the JSON ends the pass, and is no failure. */
TBT_MUST_CHECK tbt_status firefox_document_read(struct firefox_document *document);
void firefox_document_release(struct firefox_document *document);

/* Only one table can be read at a time. A cell is JSON, empty where the row has none, and lasts
 * until the next row. */
struct firefox_rows {
    struct firefox_document *document;
    const struct firefox_table *table;
    uint64_t count;
    uint64_t taken;
    struct bytes cells[MOST_CELLS];
};

/* `table` may be NULL. */
struct firefox_rows firefox_rows_of(struct firefox_document *document,
                                    const struct firefox_table *table,
                                    enum firefox_table_kind kind);
bool firefox_rows_next(struct firefox_rows *rows);

static inline bool firefox_table_has(const struct firefox_table *table, unsigned cell)
{
    return table && (table->has_schema ? table->columns[cell].in_row : table->columns[cell].count);
}

static inline bool cell_is_null(struct bytes cell)
{
    return cell.length == 0 || cell.data[0] == 'n';
}

/* ABSENT, NO_INDEX and NO_TIME stand for anything but such a number. */
uint64_t cell_number(struct bytes cell);
uint32_t cell_index(struct bytes cell);
int64_t cell_time(struct bytes cell);

/* NO_TIME if either is, or if the sum is out of range. */
int64_t firefox_time_sum(int64_t one, int64_t other);

#endif
