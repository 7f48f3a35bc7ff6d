/* Finds the recorded kernel's symbols. A list is used only on evidence that it is that kernel's,
 * and is then moved to where the kernel was loaded at the time. */
#include "libtrace/stages/symbols/kernel.h"

#include <fcntl.h>

#include "libtrace/io/file.h"
#include "libtrace/model/label.h"
#include "libtrace/stages/symbols/elf_symbols.h"
#include "libtrace/stages/symbols/listing.h"

#define GENERATED_PREFIX "[ksymbol]"

/* A module starts on a page, and its first function is on that one. */
enum {
    SMALLEST_PAGE = 4 * KIB
};

struct kernel_list {
    uint32_t key; /* string: the file's path, or the build id of an image */
    struct symbol_table table;
};

static struct catalog *catalog_of(const struct kernels *kernels)
{
    return kernels->locator->session->catalog;
}

static const char *path_of(const struct kernels *kernels, const struct mapping *mapping)
{
    const struct catalog *catalog = catalog_of(kernels);
    return catalog_text(catalog, catalog_module(catalog, mapping->module)->path);
}

/* The list under this key, and whether it is new; NULL when out of memory. */
static struct symbol_table *find_list(struct kernels *kernels, struct bytes key, bool *is_new)
{
    uint32_t string = catalog_intern(catalog_of(kernels), key);
    *is_new = false;
    ARRAY_EACH(list, &kernels->lists) {
        if ((*list)->key == string)
            return &(*list)->table;
    }
    struct kernel_list *list = ARRAY_RESERVE(&kernels->lists, 1) ? calloc(1, sizeof *list) : NULL;
    if (!list) {
        catalog_of(kernels)->failed = true;
        return NULL;
    }
    list->key = string;
    kernels->lists.items[kernels->lists.count++] = list;
    *is_new = true;
    return &list->table;
}

static struct symbol_table *load_kallsyms(struct kernels *kernels, const char *path)
{
    bool is_new;
    struct symbol_table *table = find_list(kernels, bytes_of_text(path), &is_new);
    if (is_new && listing_read(file_open_regular(path), &table->text))
        listing_parse_kallsyms(table);
    else
        locator_check_system(kernels->locator, is_new);
    catalog_of(kernels)->failed |= table && symbol_table_failed(table);
    return table;
}

static struct symbol_table *load_image(struct kernels *kernels, const struct mapping *mapping,
                                       struct bytes build_id)
{
    bool is_new;
    struct symbol_table *table = find_list(kernels, build_id, &is_new);
    if (!is_new)
        return table;
    struct catalog *catalog = catalog_of(kernels);
    const char *release = run_text(catalog, mapping->run, PROPERTY_OS_RELEASE);
    static const char *const places[][2] = {{"/boot/vmlinux-", ""}, {"/lib/modules/", "/vmlinux"}};
    for (size_t i = 0; i < COUNT_OF(places) && table->functions.count == 0; i++) {
        uint32_t path = catalog_intern_text(
            catalog, locator_path(kernels->locator, "%s%s%s", places[i][0], release, places[i][1]));
        struct wanted_file wanted = {catalog_text(catalog, path), build_id, .is_local = true};
        struct binary binary;
        if (locator_find(kernels->locator, &wanted, &binary))
            elf_symbols_load(&binary, table);
        locator_close(kernels->locator, &binary);
    }
    catalog->failed |= symbol_table_failed(table);
    return table;
}

tbt_status kernels_init(struct kernels *kernels, struct locator *locator)
{
    tbt_session *session = locator->session;
    const char *path = session->settings.kallsyms;
    kernels->locator = locator;
    if (!path)
        return TBT_OK;

    bool is_new;
    kernels->given = find_list(kernels, bytes_of_text(path), &is_new);
    if (!kernels->given)
        return session_out_of_memory(session);
    if (!listing_read(open(path, O_RDONLY | O_CLOEXEC), &kernels->given->text))
        return session_fail_errno(session, path, "read");
    listing_parse_kallsyms(kernels->given);
    if (symbol_table_failed(kernels->given))
        return session_out_of_memory(session);
    if (kernels->given->functions.count == 0)
        session_warn(session, "%s gives no kernel addresses; copy /proc/kallsyms as root", path);
    return TBT_OK;
}

void kernels_release(struct kernels *kernels)
{
    ARRAY_EACH(list, &kernels->lists) {
        symbol_table_release(&(*list)->table);
        free(*list);
    }
    ARRAY_RELEASE(&kernels->lists);
    ARRAY_RELEASE(&kernels->main_mappings);
    buffer_release(&kernels->notes);
}

static bool is_main(const struct kernels *kernels, const struct mapping *mapping)
{
    return bytes_start_with(bytes_of_text(path_of(kernels, mapping)), KERNEL_MODULE);
}

static const struct mapping *main_mapping_of(const struct kernels *kernels, uint32_t run)
{
    const struct catalog *catalog = catalog_of(kernels);
    ARRAY_EACH(mapping, &kernels->main_mappings) {
        if (catalog_run(catalog, mapping->run)->id == catalog_run(catalog, run)->id)
            return mapping;
    }
    return NULL;
}

void kernels_notice(struct kernels *kernels, const struct mapping *mapping)
{
    if (is_main(kernels, mapping) && !main_mapping_of(kernels, mapping->run))
        catalog_of(kernels)->failed |= !ARRAY_PUSH(&kernels->main_mappings, *mapping);
}

static struct bytes running_build_id(struct kernels *kernels)
{
    if (kernels->notes.length == 0 &&
        !listing_read(file_open_regular("/sys/kernel/notes"), &kernels->notes))
        locator_check_system(kernels->locator, true);
    catalog_of(kernels)->failed |= kernels->notes.failed;
    return elf_notes_build_id(buffer_bytes(&kernels->notes), HOST_ORDER);
}

/* Takes the table if it has the symbol whose address the mapping records. */
static bool adopt(const struct kernels *kernels, const struct mapping *mapping,
                  struct symbol_table *table, struct origin *origin)
{
    const char *name = path_of(kernels, mapping) + strlen(KERNEL_MODULE);
    const struct function *reference = table ? symbol_table_find_spelling(table, name) : NULL;
    if (!reference || mapping->offset == 0)
        return false;
    origin->table = table;
    origin->shift = reference->start - mapping->offset;
    return true;
}

static void find_main(struct kernels *kernels, const struct mapping *mapping, struct origin *origin)
{
    static const char running[] = "/proc/kallsyms";
    struct locator *locator = kernels->locator;
    struct bytes build_id = locator_describe(locator, mapping).build_id;
    if (kernels->given) {
        if (!adopt(kernels, mapping, kernels->given, origin))
            origin->table = kernels->given;
    } else if (build_id.length) {
        if (build_ids_match(build_id, running_build_id(kernels)) &&
            adopt(kernels, mapping, load_kallsyms(kernels, running), origin))
            return;
        const char *cached = locator_cached_path(locator, build_id, "/kallsyms");
        if (!adopt(kernels, mapping, load_kallsyms(kernels, cached), origin))
            adopt(kernels, mapping, load_image(kernels, mapping, build_id), origin);
    } else if (locator_is_this_kernel(locator, mapping->run)) {
        adopt(kernels, mapping, load_kallsyms(kernels, running), origin);
        if (origin->shift != 0)
            origin->table = NULL;
    }
}

/* The kernel takes far longer to print its list than a file takes to read. perf's copy has the same
 * functions, if the kernel has not moved; its modules may be out of date. */
static bool find_unmoved_copy(struct kernels *kernels, const struct mapping *mapping,
                              struct origin *origin)
{
    struct bytes build_id = locator_describe(kernels->locator, mapping).build_id;
    if (kernels->given || !build_id.length)
        return false;
    const char *cached = locator_cached_path(kernels->locator, build_id, "/kallsyms");
    struct origin copy = {0};
    if (!adopt(kernels, mapping, load_kallsyms(kernels, cached), &copy) || copy.shift != 0)
        return false;
    origin->table = copy.table;
    return true;
}

/* "[snd_pcm]" is the module of both /lib/modules/.../snd-pcm.ko.xz and [snd_pcm]. */
static bool is_same_module(const char *listed, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path + (*path == '[');
    if (*listed++ != '[')
        return false;
    for (; *listed && *listed != ']'; listed++, name++) {
        if (*listed != *name && !(*listed == '_' && *name == '-'))
            return false;
    }
    return *name == ']' || strncmp(name, ".ko", strlen(".ko")) == 0;
}

/* The list counts only if it shows the module where it was at the time. */
static void copy_module(const struct symbol_table *list, const struct mapping *mapping,
                        const char *path, struct symbol_table *table)
{
    ARRAY_EACH(function, &list->functions) {
        if (!is_same_module(listing_module_of(list, function), path))
            continue;
        uint64_t offset = function->start - mapping->start;
        if (table->functions.count == 0 && offset >= SMALLEST_PAGE)
            continue;
        if (offset < mapping->length)
            symbol_table_add_named(table, *function, symbol_table_spelling(list, function), "");
    }
}

static void find_module(struct kernels *kernels, const struct mapping *mapping,
                        struct origin *origin)
{
    const struct mapping *main_mapping = main_mapping_of(kernels, mapping->run);
    struct origin kernel = {.table = kernels->given};
    if (main_mapping)
        find_main(kernels, main_mapping, &kernel);
    struct wanted_file wanted = locator_describe(kernels->locator, mapping);
    if (kernel.table && kernel.shift == 0)
        copy_module(kernel.table, mapping, wanted.path, &origin->own);
    if (origin->own.functions.count)
        return;

    struct binary binary;
    if (locator_find(kernels->locator, &wanted, &binary) &&
        binary_main_file(&binary)->header.e_type == ET_REL) {
        elf_symbols_load(&binary, &origin->own);
        origin->shift = 0 - mapping->start;
    }
    locator_close(kernels->locator, &binary);
}

void kernels_find_origin(struct kernels *kernels, const struct mapping *mapping,
                         struct origin *origin)
{
    const char *path = path_of(kernels, mapping);
    origin->is_by_address = true;
    if (is_main(kernels, mapping)) {
        if (!find_unmoved_copy(kernels, mapping, origin))
            find_main(kernels, mapping, origin);
        return;
    }
    /* Other recorders name the kernel after its image, and do not say where that began. */
    if (strstr(path, "vmlinux")) {
        origin->table = kernels->given;
        return;
    }
    if (bytes_start_with(bytes_of_text(path), GENERATED_PREFIX)) {
        struct function whole = {mapping->start,
                                 .size = (uint32_t)MIN(mapping->length, UINT32_MAX)};
        symbol_table_add_named(&origin->own, whole, path + strlen(GENERATED_PREFIX), "");
    } else {
        find_module(kernels, mapping, origin);
    }
    if (origin->own.functions.count)
        origin->table = &origin->own;
}
