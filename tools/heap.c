/* Batches of about a megabyte come and go all the time. Left alone, glibc hands each back to the
 * kernel and takes it again 4 KiB at a time, and the page faults take a fifth of the run. */
#include "heap.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef M_TOP_PAD

enum {
    USUAL_STEP = 128 << 10,
    HUGE_PAGE = 2 << 20,
    LARGEST_IN_HEAP = 16 << 20,
    /* Address space only: a page takes memory once it is used. */
    RESERVE = 192 << 20,
};

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/* Grows the heap once, and asks for huge pages in all but its start, which does for small jobs. */
static void reserve_huge_pages(void)
{
    mallopt(M_TOP_PAD, RESERVE);
    char *start = malloc(HUGE_PAGE);
    mallopt(M_TOP_PAD, USUAL_STEP);
    uintptr_t length = (uintptr_t)sbrk(0) - (uintptr_t)start;
    size_t skipped = 2 * HUGE_PAGE - (uintptr_t)start % HUGE_PAGE;
    /* Another allocator may have taken glibc's place. */
    if (start && length >= RESERVE && length < 2 * RESERVE)
        madvise(start + skipped, length - skipped, MADV_HUGEPAGE);
    free(start);
}

void heap_prepare(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVE);
    if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA))
        reserve_huge_pages();
}

#else

void heap_prepare(void)
{
}

#endif
