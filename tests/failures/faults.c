/* The wrapped calls. tests/hardening.am lists them for the linker. */
#include "tests/failures/faults.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/types.h>

static atomic_int armed_kind = FAULT_KINDS;
static atomic_long calls_left;

void fault_arm(enum fault kind, long number)
{
    calls_left = number;
    armed_kind = (int)kind;
}

bool fault_disarm(void)
{
    armed_kind = FAULT_KINDS;
    return calls_left <= 0;
}

static bool is_due(enum fault kind)
{
    static const int causes[FAULT_KINDS] = {ENOMEM, EIO, ENOSPC};
    if (armed_kind != (int)kind || --calls_left != 0)
        return false;
    errno = causes[kind];
    return true;
}

#define WRAP(kind, failure, type, name, parameters, arguments)   \
    type real_##name parameters __asm__("__real_" #name);        \
    type wrapped_##name parameters __asm__("__wrap_" #name);     \
    type wrapped_##name parameters                               \
    {                                                            \
        return is_due(kind) ? (failure) : real_##name arguments; \
    }

WRAP(FAULT_ALLOCATION, NULL, void *, malloc, (size_t size), (size))
WRAP(FAULT_ALLOCATION, NULL, void *, calloc, (size_t count, size_t size), (count, size))
WRAP(FAULT_ALLOCATION, NULL, void *, realloc, (void *old, size_t size), (old, size))
WRAP(FAULT_ALLOCATION, NULL, char *, strdup, (const char *text), (text))
WRAP(FAULT_ALLOCATION, NULL, void *, ZSTD_createCCtx, (void), ())
WRAP(FAULT_ALLOCATION, NULL, void *, ZSTD_createDCtx, (void), ())
WRAP(FAULT_READ, -1, ssize_t, read, (int file, void *data, size_t size), (file, data, size))
WRAP(FAULT_READ, -1, ssize_t, pread, (int file, void *data, size_t size, off_t offset),
     (file, data, size, offset))
WRAP(FAULT_WRITE, -1, ssize_t, write, (int file, const void *data, size_t size), (file, data, size))
WRAP(FAULT_WRITE, -1, ssize_t, pwrite, (int file, const void *data, size_t size, off_t offset),
     (file, data, size, offset))

int wrapped_fsync(int file) __asm__("__wrap_fsync");

/* No test waits for the disk. */
int wrapped_fsync(int file)
{
    (void)file;
    return is_due(FAULT_WRITE) ? -1 : 0;
}

static bool refuses_attributes;

void fault_refuse_attributes(bool refuses)
{
    refuses_attributes = refuses;
}

int real_lsetxattr(const char *path, const char *name, const void *value, size_t size,
                   int flags) __asm__("__real_lsetxattr");
int wrapped_lsetxattr(const char *path, const char *name, const void *value, size_t size,
                      int flags) __asm__("__wrap_lsetxattr");

int wrapped_lsetxattr(const char *path, const char *name, const void *value, size_t size, int flags)
{
    if (!refuses_attributes)
        return real_lsetxattr(path, name, value, size, flags);
    errno = ENOTSUP;
    return -1;
}
