/* Binary heaps in arrays. `precedes` takes two items by value; the first of all is items[0]. */
#ifndef LIBTRACE_BASE_HEAP_H
#define LIBTRACE_BASE_HEAP_H

#include "libtrace/base/array.h"

/* Moves the item at `place` down to where it belongs. */
#define HEAP_SINK(heap, place, precedes)                                                       \
    for (size_t at_ = (place), child_; (child_ = 2 * at_ + 1) < (heap)->count; at_ = child_) { \
        child_ += child_ + 1 < (heap)->count &&                                                \
                  precedes((heap)->items[child_ + 1], (heap)->items[child_]);                  \
        if (!precedes((heap)->items[child_], (heap)->items[at_]))                              \
            break;                                                                             \
        HEAP_SWAP(heap, at_, child_);                                                          \
    }

/* Moves the last item, which has just been pushed, up to where it belongs. */
#define HEAP_RISE(heap, precedes)                                                                \
    for (size_t at_ = (heap)->count - 1;                                                         \
         at_ && precedes((heap)->items[at_], (heap)->items[(at_ - 1) / 2]); at_ = (at_ - 1) / 2) \
    HEAP_SWAP(heap, at_, (at_ - 1) / 2)

/* Removes the first item. */
#define HEAP_POP(heap, precedes)                           \
    do {                                                   \
        (heap)->items[0] = (heap)->items[--(heap)->count]; \
        HEAP_SINK(heap, 0, precedes)                       \
    } while (0)

#define HEAP_SWAP(heap, one, other)                            \
    do {                                                       \
        __typeof__(*(heap)->items) item_ = (heap)->items[one]; \
        (heap)->items[one] = (heap)->items[other];             \
        (heap)->items[other] = item_;                          \
    } while (0)

#endif
