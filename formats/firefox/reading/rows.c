/* Reads a spooled table back row by row. */
#include "formats/firefox/reading/document.h"

/* Two such times can be added, and so can a bias. */
#define LATEST_TIME (INT64_MAX / 2)

struct firefox_rows firefox_rows_of(struct firefox_document *document,
                                    const struct firefox_table *table, enum firefox_table_kind kind)
{
    struct firefox_rows rows = {.document = document, .table = table};
    if (!table)
        return rows;
    rows.count =
        table->columns[table->has_schema || kind >= TABLE_STRINGS ? CELL_DATA : CELL_LEAD].count;
    for (size_t i = 0; i < MOST_CELLS; i++) {
        if (table->columns[i].count)
            value_spool_seek(&document->spools[i], table->columns[i].place);
    }
    return rows;
}

static void split_row(struct firefox_rows *rows)
{
    struct json json = json_over(rows->cells[CELL_DATA]);
    struct bytes value;
    for (uint32_t place = 1; json_next_element(&json, &value); place++) {
        for (size_t i = CELL_LEAD; i < MOST_CELLS; i++) {
            if (rows->table->columns[i].in_row == place)
                rows->cells[i] = value;
        }
    }
}

bool firefox_rows_next(struct firefox_rows *rows)
{
    if (rows->taken == rows->count)
        return false;
    for (size_t i = 0; i < MOST_CELLS; i++) {
        rows->cells[i] = rows->taken < rows->table->columns[i].count
                             ? value_spool_take_text(&rows->document->spools[i])
                             : bytes_of(NULL, 0);
    }
    if (rows->table->has_schema)
        split_row(rows);
    rows->taken++;
    return true;
}

uint64_t cell_number(struct bytes cell)
{
    int64_t value;
    return !cell_is_null(cell) && json_fixed(cell, 0, &value) == JSON_EXACT && value >= 0
               ? (uint64_t)value
               : ABSENT;
}

uint32_t cell_index(struct bytes cell)
{
    uint64_t number = cell_number(cell);
    return (uint32_t)MIN(number, NO_INDEX);
}

int64_t cell_time(struct bytes cell)
{
    int64_t value;
    return !cell_is_null(cell) && json_fixed(cell, MS_DECIMALS, &value) != JSON_NO_NUMBER &&
                   value > -LATEST_TIME && value < LATEST_TIME
               ? value
               : NO_TIME;
}

int64_t firefox_time_sum(int64_t one, int64_t other)
{
    if (one == NO_TIME || other == NO_TIME)
        return NO_TIME;
    return one + other > -LATEST_TIME && one + other < LATEST_TIME ? one + other : NO_TIME;
}
