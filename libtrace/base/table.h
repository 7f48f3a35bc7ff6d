/* The hash table. It holds only ids, from 1 up: the keys stay in the caller's own array.
 * A zeroed table is empty.
 *
 *     TABLE_EACH_MATCH(id, &table, hash) {
 *         if (equal(&things[id], &wanted))
 *             return id;
 *     }
 *     table_insert(&table, hash, new_id);
 */
#ifndef LIBTRACE_BASE_TABLE_H
#define LIBTRACE_BASE_TABLE_H

#include "libtrace/base/hash.h"

struct table_slot {
    uint32_t hash;
    uint32_t id; /* 0: free */
};

struct table {
    struct table_slot *slots;
    uint32_t size; /* 0 or a power of two */
    uint32_t count;
};

#define TABLE_EACH_MATCH(id, table, hash)                                                 \
    for (uint32_t probe_ = (uint32_t)(hash), id; /* NOLINT(bugprone-macro-parentheses) */ \
         ((id) = table_next_match(table, (uint32_t)(hash), &probe_)) != 0;)

void table_release(struct table *table);
void table_clear(struct table *table);

/* Makes room for `count` ids in all. Both are false when out of memory. */
bool table_reserve(struct table *table, size_t count);

static inline void table_place(struct table *table, struct table_slot slot)
{
    uint32_t mask = table->size - 1;
    uint32_t place = slot.hash & mask;
    while (table->slots[place].id)
        place = (place + 1) & mask;
    table->slots[place] = slot;
}

static inline bool table_insert(struct table *table, uint64_t hash, uint32_t id)
{
    if (table->count >= table->size / 2 && !table_reserve(table, (size_t)table->count + 1))
        return false;
    table_place(table, (struct table_slot){(uint32_t)hash, id});
    table->count++;
    return true;
}

/* Lets the cache misses of several lookups overlap. */
static inline void table_prefetch(const struct table *table, uint64_t hash)
{
    if (table->size)
        __builtin_prefetch(&table->slots[hash & (table->size - 1)]);
}

static inline uint32_t table_next_match(const struct table *table, uint32_t hash, uint32_t *probe)
{
    if (table->size == 0)
        return 0;
    for (;;) {
        struct table_slot slot = table->slots[(*probe)++ & (table->size - 1)];
        if (slot.id == 0 || slot.hash == hash)
            return slot.id;
    }
}

#endif
