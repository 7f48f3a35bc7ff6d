/* Compares the recorded binaries with those that are here now. */
#include "formats/perf/writing/binaries.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "libtrace/io/file.h"
#include "libtrace/model/module_facts.h"
#include "libtrace/stages/symbols/elf_file.h"

enum {
    AT_DEVICE = RECORD_HEADER_SIZE + 4 * WORD /* in an MMAP2 */
};

void binary_watch_release(struct binary_watch *watch)
{
    map_release(&watch->seen);
    buffer_release(&watch->build_ids);
}

/* Inode numbers are used again, also in other images of a container, but not with one generation.
 */
static bool maps_this_file(struct cursor record, const struct stat *file, int descriptor)
{
    uint32_t type = cursor_u32(&record);
    cursor_seek(&record, AT_DEVICE);
    uint32_t device_major = cursor_u32(&record);
    uint32_t device_minor = cursor_u32(&record);
    uint64_t inode = cursor_u64(&record);
    uint64_t generation = cursor_u64(&record);
    /* The call is declared with a long, and file systems store an int. */
    uint32_t present[sizeof(long) / sizeof(uint32_t)] = {0};
    return type == TYPE_MMAP2 && inode == file->st_ino &&
           makedev(device_major, device_minor) == file->st_dev && generation != 0 &&
           ioctl(descriptor, FS_IOC_GETVERSION, present) == 0 && present[0] == generation;
}

static void take_build_id(struct binary_watch *watch, const char *path, const struct stat *facts,
                          struct bytes source)
{
    struct elf_file file;
    watch->build_ids.order = watch->plan->layout.order;
    errno = 0;
    if (elf_file_open(&file, path) && file.build_id.length &&
        maps_this_file(cursor_over(source, watch->build_ids.order), facts, file.descriptor))
        build_id_put(&watch->build_ids,
                     &(struct build_id_entry){.id = file.build_id, .path = bytes_of_text(path)});
    else
        file_fail_if_exhausted(watch->plan->session, path);
    elf_file_close(&file);
}

void binary_watch_notice(struct binary_watch *watch, const struct mapping *mapping,
                         struct bytes source)
{
    tbt_session *session = watch->plan->session;
    struct catalog *catalog = session->catalog;
    const char *path = catalog_text(catalog, catalog_module(catalog, mapping->module)->path);
    if (mapping->flags || path[0] != '/' || mapping_build_id(catalog, mapping))
        return;
    uint64_t recorded_by = run_recorded_by(catalog, mapping->run);
    struct map_entry *seen = map_entry(&watch->seen, mapping->module, recorded_by);
    catalog->failed |= !seen;
    if (!seen || seen->value++ || !recorded_by)
        return;
    struct stat file;
    bool is_here = stat(path, &file) == 0;
    if (is_here ? file_date(file.st_mtim) > recorded_by
                : run_number(catalog, mapping->run, PROPERTY_RECORDED_BY) != 0)
        watch->recorded_by =
            watch->recorded_by ? MIN(watch->recorded_by, recorded_by) : recorded_by;
    else if (is_here && watch->plan->is_rebuilt && !session->settings.no_symbols && source.length &&
             file_date(file.st_ctim) <= recorded_by)
        take_build_id(watch, path, &file, source);
}
