/* Finds the function at an address, and chooses among its aliases as Linux perf does. */
#include "libtrace/stages/symbols/symbol_table.h"

#include "libtrace/base/ranking.h"
#include "libtrace/stages/symbols/demangle.h"

/* How many shorter functions may start inside one that is still to be found. */
enum {
    MOST_NESTED = 16
};

void symbol_table_release(struct symbol_table *table)
{
    ARRAY_RELEASE(&table->functions);
    buffer_release(&table->text);
    *table = (struct symbol_table){0};
}

bool symbol_table_failed(const struct symbol_table *table)
{
    return table->failed || table->text.failed;
}

size_t symbol_table_size(const struct symbol_table *table)
{
    return table->functions.capacity * sizeof(struct function) + table->text.capacity;
}

void symbol_table_add(struct symbol_table *table, struct function function)
{
    function.order = table->functions.count & ((1U << 29) - 1);
    table->failed |= !ARRAY_PUSH(&table->functions, function);
}

void symbol_table_add_named(struct symbol_table *table, struct function function, const char *name,
                            const char *suffix)
{
    if (table->text.length > UINT32_MAX)
        return;
    function.spelling = (uint32_t)table->text.length;
    buffer_put_text(&table->text, name);
    buffer_put(&table->text, bytes_of(suffix, strlen(suffix) + 1));
    if (!table->text.failed)
        symbol_table_add(table, function);
}

/* Functions with equal starts stay in the order in which they were added. */
static bool sort_by_start(struct symbol_table *table)
{
    size_t count = table->functions.count;
    struct ranking ranking = {0};
    struct function *sorted = malloc(count * sizeof *sorted);
    bool has_room = sorted && ARRAY_RESERVE(&ranking.of, count);
    for (size_t i = 0; has_room && i < count; i++)
        has_room = ranking_add(&ranking, table->functions.items[i].start, i);
    has_room = has_room && ranking_sort(&ranking);
    for (size_t i = 0; has_room && i < count; i++)
        sorted[i] = table->functions.items[ranking.of.items[i].item];
    if (has_room)
        memcpy(table->functions.items, sorted, count * sizeof *sorted);
    free(sorted);
    ranking_release(&ranking);
    return has_room;
}

/* A label inside a function does not start another. */
static void drop_inner_labels(struct symbol_table *table)
{
    struct function outer = {0};
    size_t kept = 0;
    ARRAY_EACH(function, &table->functions) {
        bool is_inside = function->start - outer.start < outer.size;
        if (!function->open_ended && !is_inside)
            outer = *function;
        if (!function->open_ended || !is_inside || function->start == outer.start)
            table->functions.items[kept++] = *function;
    }
    table->functions.count = kept;
}

void symbol_table_sort(struct symbol_table *table)
{
    struct function *functions = table->functions.items;
    size_t count = table->functions.count;
    size_t sorted = 1;
    while (sorted < count && functions[sorted - 1].start <= functions[sorted].start)
        sorted++;
    table->failed |= sorted < count && !sort_by_start(table);

    drop_inner_labels(table);
    for (size_t i = 0; i + 1 < table->functions.count; i++) {
        uint64_t room = functions[i + 1].start - functions[i].start;
        if (functions[i].open_ended && room < functions[i].size)
            functions[i].size = (uint32_t)room;
    }
}

static const char *name_of(const struct symbol_table *table, struct catalog *catalog,
                           struct function *function)
{
    if (!function->name)
        function->name = demangle_and_intern(catalog, symbol_table_spelling(table, function));
    return catalog_text(catalog, function->name);
}

static bool is_better_alias(const struct symbol_table *table, struct catalog *catalog,
                            struct function *one, struct function *other)
{
    if (one->binding != other->binding)
        return one->binding > other->binding;
    const char *name = name_of(table, catalog, one);
    const char *other_name = name_of(table, catalog, other);
    if (strspn(name, "_") != strspn(other_name, "_"))
        return strspn(name, "_") < strspn(other_name, "_");
    if (strlen(name) != strlen(other_name))
        return strlen(name) > strlen(other_name);
    return one->order < other->order;
}

/* How many functions start at or before the address. A large table is not in the cache, so the
 * search fetches both places where it may go on, and has no branch to mispredict. */
static size_t count_up_to(const struct symbol_table *table, uint64_t address)
{
    const struct function *last = table->functions.items;
    size_t left = table->functions.count;
    if (left == 0)
        return 0;
    while (left > 1) {
        size_t half = left / 2;
        left -= half;
        __builtin_prefetch(last + left / 2);
        __builtin_prefetch(last + half + left / 2);
        last += (last[half].start <= address) * half;
    }
    return (size_t)(last - table->functions.items) + (last->start <= address);
}

const struct function *symbol_table_find_alike(struct symbol_table *table, struct catalog *catalog,
                                               uint64_t address, struct address_stretch *alike)
{
    size_t count = count_up_to(table, address);
    alike->first = count ? table->functions.items[count - 1].start : 0;
    alike->last =
        count < table->functions.count ? table->functions.items[count].start - 1 : UINT64_MAX;
    struct function *best = NULL;
    size_t misses = 0;
    for (size_t i = count; i > 0 && misses < MOST_NESTED; i--) {
        struct function *function = &table->functions.items[i - 1];
        if (best && !table->latest_wins && function->start != best->start)
            break;
        uint64_t end = function->start + function->size;
        if (address - function->start >= function->size) {
            alike->first = MAX(alike->first, end);
            misses++;
            continue;
        }
        alike->last = MIN(alike->last, MAX(end - 1, address));
        if (!best || (table->latest_wins ? function->order > best->order
                                         : is_better_alias(table, catalog, function, best)))
            best = function;
    }
    /* Only the string 0 is empty. */
    return best && (best->name || *name_of(table, catalog, best)) ? best : NULL;
}

const struct function *symbol_table_find(struct symbol_table *table, struct catalog *catalog,
                                         uint64_t address)
{
    struct address_stretch alike;
    return symbol_table_find_alike(table, catalog, address, &alike);
}

const struct function *symbol_table_find_spelling(const struct symbol_table *table,
                                                  const char *spelling)
{
    ARRAY_EACH(function, &table->functions) {
        if (strcmp(symbol_table_spelling(table, function), spelling) == 0)
            return function;
    }
    return NULL;
}
