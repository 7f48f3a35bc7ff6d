/* Looks for binaries and debug files in the places where perf and GDB keep them. */
#include "libtrace/stages/symbols/locate.h"

#include <zlib.h>

#include "libtrace/io/file.h"
#include "libtrace/model/label.h"
#include "libtrace/model/module_facts.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define DELETED_SUFFIX " (deleted)"

/* perf pads or cuts a build id to this size. */
enum {
    PERF_BUILD_ID_SIZE = 20
};

tbt_status locator_init(struct locator *locator, const tbt_reader *reader)
{
    tbt_session *session = reader->session;
    const char *symfs = session->settings.symfs;
    *locator = (struct locator){.session = session, .root = symfs ? symfs : ""};
    (void)uname(&locator->here);

    struct stat file;
    if (symfs && stat(symfs, &file) != 0)
        return session_fail_errno(session, symfs, "look for binaries there");
    if (symfs && !S_ISDIR(file.st_mode))
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: not a directory; give --symfs the one that holds the binaries",
                            symfs);
    return TBT_OK;
}

void locator_release(struct locator *locator)
{
    buffer_release(&locator->path);
}

bool locator_is_local(const struct locator *locator, uint32_t run)
{
    const struct catalog *catalog = locator->session->catalog;
    const char *host = run_text(catalog, run, PROPERTY_HOST);
    if (strcmp(host, locator->here.nodename) == 0)
        return true;
    if (run_number(catalog, run, PROPERTY_LOST_ORIGIN))
        return false;
    /* These have no build ids at all, and mostly come from old machines. */
    const char *format = catalog_text(catalog, catalog_run(catalog, run)->format);
    if (strcmp(format, "tb6") == 0 || strcmp(format, "oprofile") == 0 ||
        strcmp(format, "opreport") == 0 || strcmp(format, "vtune-trace") == 0)
        return false;
    /* Containers change their host's name, but not its kernel. */
    const char *release = run_text(catalog, run, PROPERTY_OS_RELEASE);
    return *release ? strcmp(release, locator->here.release) == 0 : !*host;
}

bool locator_is_this_kernel(const struct locator *locator, uint32_t run)
{
    const char *release = run_text(locator->session->catalog, run, PROPERTY_OS_RELEASE);
    return locator_is_local(locator, run) &&
           (!*release || strcmp(release, locator->here.release) == 0);
}

struct wanted_file locator_describe(const struct locator *locator, const struct mapping *mapping)
{
    const struct catalog *catalog = locator->session->catalog;
    const struct module *module = catalog_module(catalog, mapping->module);
    struct wanted_file wanted = {.path = catalog_text(catalog, module->path),
                                 .build_id =
                                     catalog_bytes(catalog, mapping_build_id(catalog, mapping)),
                                 .recorded_by = run_recorded_by(catalog, mapping->run)};
    if (bytes_are_zero(wanted.build_id))
        wanted.build_id.length = 0;
    wanted.is_local = wanted.build_id.length || locator_is_local(locator, mapping->run);
    if (strcmp(wanted.path, "[vdso]") == 0) {
        /* A process of another word size has another vdso under the same name. */
        wanted.is_vdso = (mapping->start > UINT32_MAX) == (UINTPTR_MAX > UINT32_MAX) &&
                         (wanted.build_id.length || locator_is_this_kernel(locator, mapping->run));
    }
    return wanted;
}

bool module_is_jit(const struct catalog *catalog, uint32_t module)
{
    struct bytes path = module_path(catalog, module);
    return bytes_start_with(path, "/tmp/perf-") && bytes_end_with(path, ".map");
}

bool module_is_file(const struct catalog *catalog, uint32_t module)
{
    struct bytes path = module_path(catalog, module);
    return path.length && !bytes_start_with(path, "[") && !bytes_start_with(path, "//") &&
           !module_is_jit(catalog, module);
}

static const char *finish_path(struct locator *locator)
{
    const char *path = buffer_text(&locator->path);
    locator->session->catalog->failed |= locator->path.failed;
    return path;
}

const char *locator_path(struct locator *locator, const char *format, ...)
{
    locator->path.length = 0;
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&locator->path, format, arguments);
    va_end(arguments);
    return finish_path(locator);
}

static const char *append_build_id(struct locator *locator, struct bytes build_id, const char *leaf)
{
    buffer_put_text(&locator->path, "/.build-id/");
    for (size_t i = 0; i < build_id.length; i++)
        buffer_printf(&locator->path, "%02x%s", build_id.data[i], i ? "" : "/");
    buffer_put_text(&locator->path, leaf);
    return finish_path(locator);
}

const char *locator_cached_path(struct locator *locator, struct bytes build_id, const char *leaf)
{
    const char *cache = getenv("PERF_BUILDID_DIR");
    const char *home = getenv("HOME");
    if (cache && !*locator->root)
        locator_path(locator, "%s", cache);
    else
        locator_path(locator, "%s/.debug", home && !*locator->root ? home : locator->root);
    return append_build_id(locator, build_id, leaf);
}

bool build_ids_match(struct bytes recorded, struct bytes actual)
{
    if (recorded.length != PERF_BUILD_ID_SIZE || actual.length == 0)
        return bytes_equal(recorded, actual);
    actual = bytes_head(actual, PERF_BUILD_ID_SIZE);
    return bytes_equal(bytes_head(recorded, actual.length), actual) &&
           bytes_are_zero(bytes_after(recorded, actual.length));
}

void locator_check_system(struct locator *locator, bool has_failed)
{
    if (has_failed && (errno == EMFILE || errno == ENFILE))
        session_record_failure(locator->session, TBT_SYSTEM,
                               "cannot open a binary or a list of symbols: %s; raise 'ulimit -n', "
                               "or do without names with --no-symbols",
                               strerror(errno));
    if (has_failed && errno == EIO)
        session_record_failure(locator->session, TBT_SYSTEM,
                               "cannot read a binary or a list of symbols: %s; --no-symbols does "
                               "without them",
                               strerror(errno));
    locator->session->catalog->failed |= has_failed && errno == ENOMEM;
    errno = 0;
}

void locator_report_cause(struct locator *locator, int *cause)
{
    errno = *cause;
    *cause = 0;
    locator_check_system(locator, true);
}

static bool open_file(struct locator *locator, struct elf_file *file, const char *path)
{
    locator_check_system(locator, elf_errno() != 0);
    bool is_open = elf_file_open(file, path);
    locator_check_system(locator, !is_open || elf_errno() != 0);
    return is_open;
}

/* An empty build id accepts any file. */
static bool keep_if_matching(struct elf_file *file, struct bytes build_id)
{
    if (build_id.length && !build_ids_match(build_id, file->build_id))
        elf_file_close(file);
    return file->elf != NULL;
}

static bool open_matching(struct locator *locator, struct elf_file *file, const char *path,
                          struct bytes build_id)
{
    return open_file(locator, file, path) && keep_if_matching(file, build_id);
}

/* Opens the latest candidate, and says what is wrong with it. */
static bool open_original(struct locator *locator, const struct wanted_file *wanted,
                          struct elf_file *file)
{
    struct bytes build_id = wanted->build_id;
    const char *path = finish_path(locator);
    if (!open_file(locator, file, path))
        return false;
    if (!keep_if_matching(file, build_id)) {
        session_warn(locator->session, "%s is not used: its build id differs from the recorded one",
                     path);
        return false;
    }
    struct stat facts;
    if (build_id.length == 0 && !*locator->root && wanted->recorded_by &&
        fstat(file->descriptor, &facts) == 0 && file_date(facts.st_mtim) > wanted->recorded_by)
        session_warn(locator->session,
                     "%s is newer than the recording, which has no build id to check it by: "
                     "its names may be wrong",
                     path);
    return true;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool find_original(struct locator *locator, const struct wanted_file *wanted,
                          struct elf_file *file)
{
    if (wanted->path[0] == '[' || !(wanted->is_local || *locator->root))
        return false;
    /* What is there now is another file, though it may be the same build. */
    bool was_replaced =
        wanted->build_id.length && bytes_end_with(bytes_of_text(wanted->path), DELETED_SUFFIX);
    size_t excess = was_replaced ? strlen(DELETED_SUFFIX) : 0;

    const char *name = base_name(wanted->path);
    if (wanted->path[0] == '/') {
        locator_path(locator, "%s%.*s", locator->root, (int)(strlen(wanted->path) - excess),
                     wanted->path);
        if (open_original(locator, wanted, file))
            return true;
    }
    locator_path(locator, "%s/%.*s", locator->root, (int)(strlen(name) - excess), name);
    return *locator->root && open_original(locator, wanted, file);
}

static bool find_code(struct locator *locator, const struct wanted_file *wanted,
                      struct elf_file *file)
{
    static const char *const leaves[] = {"/elf", "/vdso", ""};
    struct bytes build_id = wanted->build_id;
    if (find_original(locator, wanted, file))
        return true;
    for (size_t i = 0; i < COUNT_OF(leaves) && build_id.length; i++) {
        if (open_matching(locator, file, locator_cached_path(locator, build_id, leaves[i]),
                          build_id))
            return true;
    }
    if (!wanted->is_vdso)
        return false;
    bool is_open = elf_file_open_vdso(file);
    locator_check_system(locator, !is_open || elf_errno() != 0);
    return is_open && keep_if_matching(file, build_id);
}

static bool has_checksum(const struct elf_file *file, uint32_t wanted)
{
    uint8_t block[16 * KIB];
    uLong checksum = 0;
    for (uint64_t offset = 0; offset < file->size; offset += sizeof block) {
        size_t length = (size_t)MIN(sizeof block, file->size - offset);
        if (!file_read_at(file->descriptor, block, length, offset))
            return false;
        checksum = crc32(checksum, block, (uInt)length);
    }
    return checksum == wanted;
}

/* The link is a file's name, padding, and that file's CRC. */
static bool follow_debug_link(struct locator *locator, const char *path, struct binary *binary)
{
    const struct elf_file *code = &binary->code;
    struct bytes link = elf_file_bytes(code, elf_file_section_named(code, ".gnu_debuglink"));
    struct bytes name = bytes_before_nul(link);
    struct cursor cursor = cursor_over(link, code->order);
    cursor_skip(&cursor, (name.length | 3) + 1);
    uint32_t checksum = cursor_u32(&cursor);

    static const struct {
        const char *before;
        const char *after;
        bool keeps_directory;
    } places[] = {
        {"", "", true}, {"", ".debug/", true}, {DEBUG_DIRECTORY, "", true}, {"/", "", false}};
    for (size_t i = 0; i < COUNT_OF(places) && !cursor.failed; i++) {
        int directory = places[i].keeps_directory ? (int)(base_name(path) - path) : 0;
        const char *candidate =
            locator_path(locator, "%s%s%.*s%s%s", locator->root, places[i].before, directory, path,
                         places[i].after, name.data);
        if (open_matching(locator, &binary->debug, candidate, code->build_id) &&
            (code->build_id.length || has_checksum(&binary->debug, checksum)))
            return true;
        locator_check_system(locator, true);
        elf_file_close(&binary->debug);
    }
    return false;
}

static bool find_debug_by_id(struct locator *locator, const char *path, struct bytes build_id,
                             struct elf_file *file)
{
    const char *root = locator->root;
    locator_path(locator, "%s" DEBUG_DIRECTORY, root);
    if (open_matching(locator, file, append_build_id(locator, build_id, ".debug"), build_id))
        return true;
    locator_path(locator, "%s", root);
    return (*root &&
            open_matching(locator, file, append_build_id(locator, build_id, ".debug"), build_id)) ||
           open_matching(locator, file, locator_cached_path(locator, build_id, "/debug"),
                         build_id) ||
           open_matching(locator, file,
                         locator_path(locator, "%s" DEBUG_DIRECTORY "%s.debug", root, path),
                         build_id) ||
           open_matching(locator, file,
                         locator_path(locator, "%s" DEBUG_DIRECTORY "%s", root, path), build_id);
}

/* NAME.debug, as `objcopy --only-keep-debug` is mostly told to call it. No link vouches for such a
 * file, so it takes a build id to pair it with a binary. Without either, --symfs is trusted. */
static bool find_loose_debug(struct locator *locator, const char *path, struct bytes build_id,
                             struct binary *binary)
{
    const char *root = locator->root;
    if (path[0] == '[' || (build_id.length == 0 && (binary->code.elf || !*root)))
        return false;
    if (path[0] == '/' && open_matching(locator, &binary->debug,
                                        locator_path(locator, "%s%s.debug", root, path), build_id))
        return true;
    return *root &&
           open_matching(locator, &binary->debug,
                         locator_path(locator, "%s/%s.debug", root, base_name(path)), build_id);
}

bool locator_find(struct locator *locator, const struct wanted_file *wanted, struct binary *binary)
{
    *binary = (struct binary){0};
    locator_check_system(locator, false);
    bool has_code = find_code(locator, wanted, &binary->code);
    struct bytes build_id = has_code ? binary->code.build_id : wanted->build_id;
    bool has_debug =
        (build_id.length && find_debug_by_id(locator, wanted->path, build_id, &binary->debug)) ||
        (has_code && follow_debug_link(locator, wanted->path, binary)) ||
        find_loose_debug(locator, wanted->path, build_id, binary);
    locator_check_system(locator, elf_errno() != 0);
    return has_code || has_debug;
}

void locator_close(struct locator *locator, struct binary *binary)
{
    locator_check_system(locator, elf_errno() != 0 || errno == EIO);
    elf_file_close(&binary->code);
    elf_file_close(&binary->debug);
}
