/* The one place where the library's containers grow. */
#include "libtrace/base/array.h"

#include <stdint.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 4
};

bool array_grow(void *items, size_t *capacity, size_t count, size_t more, size_t item_size)
{
    size_t most = SIZE_MAX / 2 / item_size;
    if (more > most - count)
        return false;
    size_t wanted = MAX(MAX(count + more, MIN(*capacity * 2, most)), (size_t)FIRST_CAPACITY);

    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, wanted * item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}

bool array_extend(void *items, size_t *capacity, size_t *count, size_t wanted, size_t item_size)
{
    if (wanted > *capacity && !array_grow(items, capacity, *count, wanted - *count, item_size))
        return false;
    char *memory;
    memcpy(&memory, items, sizeof memory);
    memset(memory + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return true;
}

void array_remove(void *items, size_t *count, size_t index, size_t removed, size_t item_size)
{
    if (removed == 0)
        return;
    char *gap = (char *)items + index * item_size;
    *count -= removed;
    memmove(gap, gap + removed * item_size, (*count - index) * item_size);
}
