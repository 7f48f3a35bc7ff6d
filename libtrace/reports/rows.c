/* Keeps, ranks and words the rows of `top`. */
#include "libtrace/reports/rows.h"

#include <inttypes.h>

#include "libtrace/base/report.h"
#include "libtrace/model/label.h"

/* How many requests ahead a row is fetched; its slot in the table, twice as many. */
enum {
    LOOKAHEAD = 8
};

/* Rows of equal weight go by name, so that their order does not depend on the input's format. */
struct ranked_row {
    const struct row *row;
    const char *name;
    const char *path;
};

void rows_release(struct rows *rows)
{
    ARRAY_RELEASE(&rows->of);
    table_release(&rows->table);
}

static uint32_t hash_key(const struct row_key *key)
{
    return (uint32_t)hash_pair(key->place ^ (uint64_t)(key->name ^ key->id) << 32,
                               (uint64_t)key->event << 32 | key->path);
}

static inline struct row *get_hashed(struct rows *rows, const struct row_key *key, uint32_t hash)
{
    TABLE_EACH_MATCH(id, &rows->table, hash) {
        if (memcmp(&rows->of.items[id - 1].key, key, sizeof *key) == 0)
            return &rows->of.items[id - 1];
    }
    if (!ARRAY_PUSH(&rows->of, (struct row){.key = *key}) ||
        !table_insert(&rows->table, hash, (uint32_t)rows->of.count))
        return NULL;
    return ARRAY_LAST(&rows->of);
}

struct row *rows_get(struct rows *rows, const struct row_key *key)
{
    return get_hashed(rows, key, hash_key(key));
}

static const struct table_slot *first_slot(const struct rows *rows, uint32_t hash)
{
    return &rows->table.slots[hash & (rows->table.size - 1)];
}

bool rows_get_all(struct rows *rows, struct row_request *requests, size_t count)
{
    if (!table_reserve(&rows->table, 1) || !ARRAY_RESERVE(&rows->of, 1))
        return false;
    for (size_t i = 0; i < count; i++)
        requests[i].hash = hash_key(&requests[i].key);
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * LOOKAHEAD < count) {
            __builtin_prefetch(first_slot(rows, requests[i + 2 * LOOKAHEAD].hash));
            uint32_t id = first_slot(rows, requests[i + LOOKAHEAD].hash)->id;
            __builtin_prefetch(&rows->of.items[id - (id > 0)].key);
            __builtin_prefetch(&rows->of.items[id - (id > 0)].mark);
        }
        struct row *row = get_hashed(rows, &requests[i].key, requests[i].hash);
        if (!row)
            return false;
        requests[i].index = (uint32_t)(row - rows->of.items);
        if (requests[i].label) {
            row->label = requests[i].label;
            row->detail = requests[i].detail;
        }
    }
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const struct ranked_row *one = left;
    const struct ranked_row *other = right;
    int order = COMPARE(other->row->self, one->row->self);
    order = order ? order : COMPARE(other->row->total, one->row->total);
    order = order ? order : strcmp(one->name, other->name);
    order = order ? order : strcmp(one->path, other->path);
    order = order ? order : COMPARE(one->row->key.id, other->row->key.id);
    return order ? order : COMPARE(one->row->key.place, other->row->key.place);
}

static void put_place(const struct catalog *catalog, const struct row *row, tbt_grouping grouping,
                      struct buffer *name)
{
    const char *path = catalog_text(catalog, row->key.path);
    const char *slash = strrchr(path, '/');
    const char *module = slash ? slash + 1 : path;
    if (row->key.name)
        buffer_put(name, catalog_bytes(catalog, row->key.name));
    else if (row->label)
        buffer_printf(name, "%s+0x%" PRIx32, catalog_text(catalog, row->label), row->detail);
    else if (row->key.place != ABSENT)
        buffer_printf(name, "%s%s0x%" PRIx64, module, *module ? "+" : "", row->key.place);
    else if (!*module)
        buffer_put_text(name, UNKNOWN_LABEL);
    else
        buffer_printf(name, grouping == TBT_BY_MODULE || *module == '[' ? "%s" : "[%s]", module);
}

static void put_task(const struct catalog *catalog, const struct row *row, struct buffer *name)
{
    buffer_put_text(name, row->label ? catalog_text(catalog, row->label) : UNKNOWN_LABEL);
    if (row->key.id != ABSENT_ID)
        buffer_printf(name, " (%" PRIu32 ")", row->key.id);
}

static void put_name(const struct catalog *catalog, const struct row *row, tbt_grouping grouping,
                     struct buffer *name)
{
    if (grouping == TBT_BY_PROCESS || grouping == TBT_BY_THREAD)
        put_task(catalog, row, name);
    else if (grouping != TBT_BY_CPU)
        put_place(catalog, row, grouping, name);
    else if (row->key.id == ABSENT_ID)
        buffer_put_text(name, UNKNOWN_LABEL);
    else
        buffer_printf(name, "cpu %" PRIu32, row->key.id);
}

static void report_id(tbt_report *entry, const char *key, uint32_t id)
{
    report_if_known(entry, key, id == ABSENT_ID ? ABSENT : id);
}

static void report_row(const struct catalog *catalog, const struct row *row, tbt_grouping grouping,
                       const char *name, tbt_report *entry)
{
    report_text(entry, "name", name);
    report_text(entry, "module", catalog_text(catalog, row->key.path));
    report_integer(entry, "samples", row->samples);
    report_integer(entry, "self", row->self);
    report_integer(entry, "total", row->total);
    if (grouping == TBT_BY_ADDRESS)
        report_if_known(entry, "offset", row->key.place);
    if (grouping == TBT_BY_PROCESS || grouping == TBT_BY_THREAD)
        report_id(entry, "pid", row->detail);
    if (grouping == TBT_BY_THREAD || grouping == TBT_BY_CPU)
        report_id(entry, grouping == TBT_BY_CPU ? "cpu" : "tid", row->key.id);
}

struct best_rows {
    ARRAY(struct ranked_row) of;
    size_t limit;
    bool has_floor; /* the row at limit - 1 is one that others must beat */
};

/* Keeps at most twice the limit, so that a short list of many rows needs no full sort. */
static bool rank(struct best_rows *ranking, struct ranked_row row)
{
    if (ranking->has_floor && compare_rows(&row, &ranking->of.items[ranking->limit - 1]) > 0)
        return true;
    if (!ARRAY_PUSH(&ranking->of, row))
        return false;
    if (ranking->of.count / 2 >= ranking->limit) {
        ARRAY_SORT(&ranking->of, compare_rows);
        ranking->of.count = ranking->limit;
        ranking->has_floor = true;
    }
    return true;
}

size_t rows_report(struct rows *rows, struct catalog *catalog, tbt_grouping grouping,
                   uint32_t event, size_t limit, tbt_report *list)
{
    table_release(&rows->table);
    struct best_rows ranking = {.limit = limit ? limit : SIZE_MAX};
    size_t count = 0;
    ARRAY_EACH(row, &rows->of) {
        if (row->key.event != event)
            continue;
        count++;
        struct ranked_row ranked = {row, catalog_text(catalog, row->key.name),
                                    catalog_text(catalog, row->key.path)};
        catalog->failed |= !rank(&ranking, ranked);
    }
    ARRAY_SORT(&ranking.of, compare_rows);
    ranking.of.count = MIN(ranking.of.count, ranking.limit);

    struct buffer name = {0};
    ARRAY_EACH(ranked, &ranking.of) {
        name.length = 0;
        put_name(catalog, ranked->row, grouping, &name);
        report_row(catalog, ranked->row, grouping, buffer_text(&name), report_object(list, NULL));
    }
    catalog->failed |= name.failed;
    buffer_release(&name);
    ARRAY_RELEASE(&ranking.of);
    return count;
}
