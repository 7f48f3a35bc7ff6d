/* Walks through the samples that the database itself holds. */
#include "formats/vtune_database/hits.h"

enum {
    SMALLEST_ROW = 8, /* in bytes, which bounds how many a file can hold */
    TRIES_PER_STRIDE = 64,
};

struct table_walk table_walk_over(const struct dicer_store *store, bool is_user_mode)
{
    enum dicer_query bands = is_user_mode ? ASK_USER_BANDS : ASK_HARDWARE_BANDS;
    enum dicer_query view = is_user_mode ? ASK_USER_VIEW : ASK_HARDWARE_VIEW;
    return (struct table_walk){.query = store->statements[bands] ? bands : view};
}

bool hit_of_row(struct dicer_tables *tables, sqlite3_stmt *row, struct dicer_hit *hit)
{
    hit->time = column_number(row, 1);
    hit->weight = column_number(row, 2);
    hit->thread = column_reference(row, 4);
    return hit->time <= INT64_MAX && hit->weight <= INT64_MAX &&
           tables_site(tables, column_reference(row, 3), &hit->site);
}

/* After a failure it tries the bands that follow, in strides that grow. */
static sqlite3_stmt *next_row(struct table_walk *walk, struct dicer_store *store, uint64_t most)
{
    uint64_t failures = store->failures;
    sqlite3_stmt *row =
        walk->is_started ? store_next(store, walk->query) : store_ask(store, walk->query, 0);
    walk->is_started = true;
    bool can_resume = walk->query == ASK_USER_BANDS || walk->query == ASK_HARDWARE_BANDS;
    for (int64_t tries = 0; !row && store->failures != failures; tries++) {
        walk->has_lost = true;
        if (!can_resume || (uint64_t)walk->band > most)
            break;
        failures = store->failures;
        walk->band += 1 + tries / TRIES_PER_STRIDE;
        row = store_ask(store, walk->query, walk->band);
    }
    return row;
}

bool table_walk_next(struct table_walk *walk, struct dicer_tables *tables, struct dicer_hit *hit)
{
    struct dicer_store *store = &tables->store;
    uint64_t most = store->pages.input->size / SMALLEST_ROW;
    while (!walk->is_ended) {
        sqlite3_stmt *row = next_row(walk, store, most);
        if (row && ++walk->rows > most) {
            store_mark_damage(store, "it lists more samples than it has room for");
            walk->has_lost = true;
            row = NULL;
        }
        walk->is_ended = !row;
        if (!row)
            break;
        walk->band = MAX(walk->band, column_reference(row, 0));
        if (!hit_of_row(tables, row, hit))
            walk->has_lost = true;
        else if (hit->site.call > 0)
            return true;
    }
    return false;
}
