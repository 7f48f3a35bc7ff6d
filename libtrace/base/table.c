/* The hash table: open addressing, at most half full. */
#include "libtrace/base/table.h"

#include <stdlib.h>

enum {
    FIRST_SIZE = 16
};

void table_release(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}

void table_clear(struct table *table)
{
    /* A table that once was large should not stay slow to clear, and sparse in the cache. */
    while (table->count > 0 && table->size > FIRST_SIZE && table->count < table->size / 16)
        table->size /= 2;
    if (table->count)
        memset(table->slots, 0, table->size * sizeof *table->slots);
    table->count = 0;
}

bool table_reserve(struct table *table, size_t count)
{
    if (count <= table->size / 2)
        return true;
    if (count > UINT32_MAX / 4)
        return false;
    struct table grown = {.size = FIRST_SIZE, .count = table->count};
    while (grown.size / 2 < count)
        grown.size *= 2;
    grown.slots = calloc(grown.size, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (uint32_t i = 0; i < table->size; i++) {
        if (table->slots[i].id)
            table_place(&grown, table->slots[i]);
    }
    free(table->slots);
    *table = grown;
    return true;
}
