/* What stays of frames, modules and symbols. Each module gets a made-up place, in which its frames
 * keep their offsets. */
#include "libtrace/base/words.h"
#include "libtrace/model/firefox_source.h"
#include "libtrace/model/label.h"
#include "libtrace/model/module_facts.h"
#include "libtrace/stages/redact/redactor.h"
#include "libtrace/stages/symbols/locate.h"

#define USER_BASE (UINT64_C(1) << 44)
#define DRIVER_BASE UINT64_C(0xffff900000000000)
#define KERNEL_BASE UINT64_C(0xffffffff81000000)
#define MODULE_SPACING (UINT64_C(1) << 32)
/* An offset beyond this is taken for an address. */
#define MODULE_LENGTH (UINT64_C(1) << 30)
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-[]"

enum {
    KEPT_MAPPING_FLAGS = MAPPING_KERNEL | MAPPING_DATA | MAPPING_RELATIVE,
    MOST_INLINED = 1024,
};

static bool is_kernel_itself(const struct catalog *catalog, uint32_t module)
{
    return words_equal(module_path(catalog, module), KERNEL_MODULE);
}

/* A program can call its anonymous memory anything. */
static bool is_anonymous(const struct catalog *catalog, const struct mapping *mapping)
{
    struct bytes path = module_path(catalog, mapping->module);
    return bytes_start_with(path, "//anon") || bytes_start_with(path, "/memfd:") ||
           bytes_start_with(path, "/SYSV") || bytes_start_with(path, "/dev/zero") ||
           bytes_start_with(path, "anon_inode:") ||
           (bytes_start_with(path, "[") && !(mapping->flags & MAPPING_KERNEL) &&
            (words_contain(path, "anon") && !words_consist_of(path, PLAIN_CHARACTERS)));
}

/* Gives whether the name is still the module's own. */
static bool put_module_name(struct redactor *redactor, const struct mapping *mapping,
                            struct buffer *out)
{
    const struct catalog *catalog = redactor->catalog;
    struct bytes path = catalog_bytes(catalog, catalog_module(catalog, mapping->module)->path);
    if (is_kernel_itself(catalog, mapping->module)) {
        buffer_put_text(out, KERNEL_MODULE);
        buffer_put_text(out, bytes_end_with(path, "]_stext")  ? "_stext"
                             : bytes_end_with(path, "]_text") ? "_text"
                                                              : "");
        return !redactor->hides_names;
    }
    if (is_anonymous(catalog, mapping)) {
        buffer_put_text(out, "[anon]");
        return false;
    }
    struct bytes name = redact_text(redactor, TEXT_MODULE, path);
    /* perf passes over a module of the kernel that has neither a path nor brackets. */
    if (mapping->flags & MAPPING_KERNEL && !bytes_start_with(name, "["))
        buffer_put_u8(out, '/');
    buffer_put(out, name);
    return name.length <= path.length &&
           bytes_equal(name, bytes_after(path, path.length - name.length));
}

/* Files of one name from different directories stay apart, as 2/NAME and so on. */
static uint32_t unique_path(struct redactor *redactor, const struct mapping *mapping,
                            struct buffer *name)
{
    struct catalog *catalog = redactor->catalog;
    uint32_t path = catalog_intern(catalog, buffer_bytes(name));
    if (!path || name->data[0] == '[' || mapping->flags & MAPPING_KERNEL)
        return path;
    uint32_t original = catalog_module(catalog, mapping->module)->path;
    uint64_t number = map_get(&redactor->namesakes, path, original);
    if (!number) {
        number = map_get(&redactor->namesakes, path, 0) + 1;
        catalog->failed |= !map_set(&redactor->namesakes, path, 0, number) ||
                           !map_set(&redactor->namesakes, path, original, number);
    }
    if (number == 1)
        return path;
    name->length = 0;
    buffer_put_decimal(name, number);
    buffer_put_u8(name, '/');
    buffer_put(name, catalog_bytes(catalog, path));
    return catalog_intern(catalog, buffer_bytes(name));
}

static uint32_t redact_module(struct redactor *redactor, const struct mapping *mapping)
{
    if (!mapping->module)
        return 0;
    struct catalog *catalog = redactor->catalog;
    uint32_t build_id = mapping_build_id(catalog, mapping);
    const struct map_entry *known = map_find(&redactor->modules, mapping->module, build_id);
    if (known)
        return (uint32_t)known->value;
    redactor->text.length = 0;
    bool is_own_name = put_module_name(redactor, mapping, &redactor->text);
    /* A build id would tell anyone who has the binary what a pseudonym stands for. */
    struct module module = {unique_path(redactor, mapping, &redactor->text),
                            is_own_name ? build_id : 0};
    redactor_note(redactor, REMOVED_BUILD_IDS, build_id != module.build_id);
    redactor->keeps_build_ids |= module.build_id != 0;
    uint32_t made = catalog_intern_module(catalog, module);
    catalog->failed |= !map_set(&redactor->modules, mapping->module, build_id, made);
    return made;
}

/* `shift` is added to the functions' starts; with ABSENT they are left out. */
static uint32_t redact_symbol(struct redactor *redactor, uint32_t number, enum text_kind kind,
                              uint64_t shift, unsigned depth)
{
    if (!number || depth > MOST_INLINED)
        return 0;
    uint64_t key = (uint64_t)kind << 32 | number;
    uint32_t known = (uint32_t)map_get(&redactor->symbols, key, shift);
    if (known)
        return known;
    struct catalog *catalog = redactor->catalog;
    struct symbol symbol = *catalog_symbol(catalog, number);
    uint64_t start = symbol.start + shift;
    bool has_start = shift != ABSENT && symbol.start != ABSENT &&
                     (start < MODULE_LENGTH || (shift && start - KERNEL_BASE < MODULE_LENGTH));
    struct symbol made = {.start = has_start ? start : ABSENT,
                          .line = symbol.line,
                          .start_line = symbol.start_line,
                          .column = symbol.column,
                          .flags = symbol.flags};
    made.name = redact_string(redactor, kind, symbol.name);
    made.system_name = redact_string(redactor, kind, symbol.system_name);
    made.file = redact_string(redactor, TEXT_FILE, symbol.file);
    made.outer = redact_symbol(redactor, symbol.outer, kind, shift, depth + 1);
    known = catalog_intern_symbol(catalog, made);
    catalog->failed |= !map_set(&redactor->symbols, key, shift, known);
    return known;
}

/* How far the frame is into its module; ABSENT if that is unknown, or would be an address. */
static uint64_t distance_of(const tbt_batch *batch, const struct frame *frame)
{
    const struct catalog *catalog = batch->session->catalog;
    const struct mapping *mapping = &batch->mappings.items[frame->mapping];
    uint64_t distance = frame_offset(batch, frame);
    if (frame->form == FRAME_ADDRESS && mapping->length) {
        /* The offset of the kernel is an address, as is that of anonymous memory. */
        if (is_kernel_itself(catalog, mapping->module))
            distance = frame->address - MAX(mapping->offset, mapping->start);
        else if (mapping->offset == mapping->start || mapping->offset >= MODULE_LENGTH ||
                 is_anonymous(catalog, mapping) || !module_is_file(catalog, mapping->module))
            distance = frame->symbol && module_is_jit(catalog, mapping->module)
                           ? ABSENT
                           : frame->address - mapping->start;
    }
    return distance < MODULE_LENGTH && mapping->module ? distance : ABSENT;
}

/* Viewers tell frames apart by their addresses, so each name gets one that no code has. So does
 * each address of a module's unnamed code, or those would add up to a hot spot. */
static uint64_t made_up_distance(struct redactor *redactor, const struct frame *frame,
                                 uint32_t module, uint32_t symbol)
{
    if (symbol || !module || frame->form == FRAME_NAME)
        return MODULE_LENGTH - 1 - symbol % (MODULE_LENGTH / 4);
    struct map_entry *known = map_entry(&redactor->strays, module, frame->address);
    redactor->catalog->failed |= !known;
    if (known && !known->value)
        known->value = redactor->strays.entries.count;
    return MODULE_LENGTH / 2 + (known ? known->value : 0) % (MODULE_LENGTH / 4);
}

uint32_t redact_frame(struct redactor *redactor, const tbt_batch *from, const struct frame *frame,
                      enum text_kind kind, tbt_batch *to)
{
    const struct mapping *old = &from->mappings.items[frame->mapping];
    struct mapping mapping = {.since = old->since,
                              .module = redact_module(redactor, old),
                              .pid = old->pid,
                              .flags = old->flags & KEPT_MAPPING_FLAGS};
    mapping.run = redact_run(redactor, old->run);
    if (frame->form == FRAME_ADDRESS && old->length) {
        bool is_kernel = is_kernel_itself(redactor->catalog, old->module);
        uint64_t base = old->flags & MAPPING_KERNEL ? DRIVER_BASE : USER_BASE;
        mapping.start = is_kernel ? KERNEL_BASE : base + mapping.module * MODULE_SPACING;
        mapping.offset = is_kernel ? KERNEL_BASE : 0;
        mapping.length = MODULE_LENGTH;
    }
    uint64_t distance = distance_of(from, frame);
    /* A Firefox profile has a place for an offset only in a frame with a style, if a blank one. */
    if (mapping_style(old) && !frame->symbol && distance != ABSENT)
        mapping.flags |= 1 << MAPPING_STYLE_SHIFT;
    uint64_t shift =
        distance == ABSENT ? ABSENT : mapping.offset + distance - frame_offset(from, frame);
    struct frame made = {.form = frame->form, .mode = frame->mode};
    made.symbol = redact_symbol(redactor, frame->symbol, kind, shift, 0);
    made.mapping = frame->mapping ? batch_add_mapping(to, &mapping) : 0;
    if (distance == ABSENT)
        distance = made_up_distance(redactor, frame, mapping.module, made.symbol);
    made.address = frame->form == FRAME_NAME ? 0 : mapping.start + distance;
    redactor_note(redactor, REMOVED_ADDRESSES, frame->form == FRAME_ADDRESS);
    return batch_add_frame(to, &made);
}
