/* Finds the file that a recorded module was loaded from, and its separate debug file.
 * A file whose build id differs from the recorded one is never given out. */
#ifndef LIBTRACE_STAGES_SYMBOLS_LOCATE_H
#define LIBTRACE_STAGES_SYMBOLS_LOCATE_H

#include <sys/utsname.h>

#include "libtrace/pipeline/reader.h"
#include "libtrace/stages/symbols/elf_file.h"

/* Either file may be closed. */
struct binary {
    struct elf_file code;
    struct elf_file debug;
};

struct locator {
    tbt_session *session;
    const char *root; /* under which files are looked up; "" for this machine's own */
    struct utsname here;
    struct buffer path; /* the latest candidate */
};

/* What is known of a file that is sought. */
struct wanted_file {
    const char *path;
    struct bytes build_id;
    bool is_local;        /* this machine's files may be taken for it, should it have no build id */
    bool is_vdso;         /* and this process's vdso */
    uint64_t recorded_by; /* see run_recorded_by */
};

/* Fails if the session names a directory of binaries that is none. */
TBT_MUST_CHECK tbt_status locator_init(struct locator *locator, const tbt_reader *reader);
void locator_release(struct locator *locator);

/* Whether nothing speaks against the run having been recorded on this machine; and likewise
 * under the kernel that runs now. */
bool locator_is_local(const struct locator *locator, uint32_t run);
bool locator_is_this_kernel(const struct locator *locator, uint32_t run);

struct wanted_file locator_describe(const struct locator *locator, const struct mapping *mapping);

/* What, besides the module, decides which file is found. */
static inline uint64_t wanted_file_circumstances(const struct wanted_file *wanted)
{
    return (uint64_t)wanted->is_local << 1 | wanted->is_vdso;
}

/* Anonymous code goes by the name of the map that its compiler may write. Neither that nor
 * [heap], //anon and the like are files. */
bool module_is_jit(const struct catalog *catalog, uint32_t module);
bool module_is_file(const struct catalog *catalog, uint32_t module);

/* Formats a path, which lasts until the next. The second is of a file in perf's build-id cache. */
const char *locator_path(struct locator *locator, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *locator_cached_path(struct locator *locator, struct bytes build_id, const char *leaf);

/* False if neither file was found. Close the binary either way. */
bool locator_find(struct locator *locator, const struct wanted_file *wanted, struct binary *binary);
void locator_close(struct locator *locator, struct binary *binary);

/* libelf and libdw give the same nothing for want of memory, descriptors or a sound disk as for
 * want of a section. If `has_failed` was for such a cause, this fails the session. It clears errno.
 */
void locator_check_system(struct locator *locator, bool has_failed);

/* The same for an errno that another thread has put aside, or 0. It clears `*cause`. */
void locator_report_cause(struct locator *locator, int *cause);

/* The file that says where the code lies. */
static inline const struct elf_file *binary_main_file(const struct binary *binary)
{
    return binary->code.elf ? &binary->code : &binary->debug;
}

bool build_ids_match(struct bytes recorded, struct bytes actual);

#endif
