/* Growable arrays of any element type. A zeroed array is empty. */
#ifndef LIBTRACE_BASE_ARRAY_H
#define LIBTRACE_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

#define ARRAY_ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))

/* Makes room for `more` further items. Like the next two, it is false when out of memory, and the
 * array is then unchanged. Growth moves the items. */
#define ARRAY_RESERVE(array, more)                                           \
    ((array)->capacity - (array)->count >= (more) ||                         \
     array_grow(&(array)->items, &(array)->capacity, (array)->count, (more), \
                ARRAY_ITEM_SIZE(array)))

#define ARRAY_PUSH(array, ...) \
    (ARRAY_RESERVE(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* Appends zeroed items until there are at least `wanted`. */
#define ARRAY_EXTEND_TO(array, wanted)                                            \
    ((array)->count >= (wanted) ||                                                \
     array_extend(&(array)->items, &(array)->capacity, &(array)->count, (wanted), \
                  ARRAY_ITEM_SIZE(array)))

/* Declares `item` as a pointer to each element in turn. The array must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ARRAY_EACH(item, array)                              \
    for (__typeof__(*(array)->items) *item = (array)->items; \
         item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define ARRAY_LAST(array) (&(array)->items[(array)->count - 1])

#define ARRAY_SORT(array, compare)                                                               \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, ARRAY_ITEM_SIZE(array), compare) \
                        : (void)0)

/* How many items of a sorted array meet a condition that holds up to some point and not after it.
 * The condition sees each item through the pointer `item`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ARRAY_COUNT_WHILE(item, array, condition)                               \
    __extension__({                                                             \
        size_t low_ = 0;                                                        \
        for (size_t high_ = (array)->count; low_ < high_;) {                    \
            size_t middle_ = low_ + (high_ - low_) / 2;                         \
            const __typeof__(*(array)->items) *item = &(array)->items[middle_]; \
            if (condition)                                                      \
                low_ = middle_ + 1;                                             \
            else                                                                \
                high_ = middle_;                                                \
        }                                                                       \
        low_;                                                                   \
    })
/* NOLINTEND(bugprone-macro-parentheses) */

/* Removes `removed` items from `index` on, and closes the gap. */
#define ARRAY_REMOVE(array, index, removed) \
    array_remove((array)->items, &(array)->count, (index), (removed), ARRAY_ITEM_SIZE(array))

#define ARRAY_RELEASE(array) \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* -1, 0 or 1, for sorting. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
#define MIN(left, right) ((left) < (right) ? (left) : (right))
#define MAX(left, right) ((left) > (right) ? (left) : (right))

/* `items` is the address of the array's pointer. */
bool array_grow(void *items, size_t *capacity, size_t count, size_t more, size_t item_size);
bool array_extend(void *items, size_t *capacity, size_t *count, size_t wanted, size_t item_size);
void array_remove(void *items, size_t *count, size_t index, size_t removed, size_t item_size);

#endif
