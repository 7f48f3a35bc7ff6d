/* Spares page faults, which are much of what a short run costs. */
#include "tools/running/heap.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef M_MMAP_THRESHOLD
enum {
    USUAL_STEP = 128 << 10, /* by which glibc grows the heap */
    LARGE_PAGE = 2 << 20,
    LARGEST_BLOCK = 4 << 20, /* in the heap; a larger one is mapped by itself */
    FIRST_STEP = 60 << 20,
    KEPT_FREE = 64 << 20,
};

static bool is_capped(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/* The kernel gives large pages only to addresses that exist, so the heap first grows by one long
 * step. That costs no memory until it is used. */
static void ask_for_large_pages(void)
{
    char *start = sbrk(0);
    mallopt(M_TOP_PAD, FIRST_STEP);
    void *volatile block = malloc(LARGE_PAGE);
    free(block);
    mallopt(M_TOP_PAD, USUAL_STEP);
    char *end = sbrk(0);
    start += -(uintptr_t)start % LARGE_PAGE;
    if (end > start)
        madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}
#endif

void heap_tune(void)
{
#ifdef M_MMAP_THRESHOLD
    /* Left alone, glibc hands each freed batch back to the kernel. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_BLOCK);
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE);
    /* One thread frees what another has taken. */
    mallopt(M_ARENA_MAX, 1);
    /* A ulimit counts addresses, used or not. */
    if (!is_capped(RLIMIT_AS) && !is_capped(RLIMIT_DATA))
        ask_for_large_pages();
#endif
}
