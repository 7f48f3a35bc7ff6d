/* Turns a pprof profile's strings, mappings, functions and locations into frames. */
#include "formats/pprof/reader.h"
#include "libtrace/base/line_name.h"
#include "libtrace/base/words.h"
#include "libtrace/model/label.h"

enum {
    LONGEST_BUILD_ID = 64
};

uint32_t pprof_string(struct pprof_reader *pprof, uint64_t number)
{
    if (number >= pprof->strings.count) {
        pprof->lacks_names |= number != 0;
        return 0;
    }
    uint32_t *string = &pprof->strings.items[number];
    if (!*string) {
        struct bytes name = line_name_read(pprof->index.strings.items[number], &pprof->scratch);
        *string = catalog_intern(pprof->base.session->catalog, bytes_head(name, LIMIT_NAME_LENGTH));
        pprof->failed |= pprof->scratch.failed;
    }
    return *string;
}

/* All zeros for the id 0, and for an entry that is lost. */
static struct wire_numbers find_entry(struct pprof_reader *pprof, unsigned field, uint64_t id)
{
    size_t place = pprof_index_find(&pprof->index, field, id);
    pprof->lacks_names |= id && !place;
    return wire_numbers_of(place ? pprof->index.entries.items[place - 1] : bytes_of(NULL, 0));
}

static uint32_t decode_build_id(struct catalog *catalog, uint32_t string)
{
    struct bytes digits = catalog_bytes(catalog, string);
    uint8_t id[LONGEST_BUILD_ID];
    if (digits.length % 2 || digits.length > 2 * sizeof id)
        return 0;
    for (size_t i = 0; i < digits.length; i += 2) {
        uint64_t byte;
        if (!word_as_hex(bytes_of(digits.data + i, 2), &byte))
            return 0;
        id[i / 2] = (uint8_t)byte;
    }
    return catalog_intern(catalog, bytes_of(id, digits.length / 2));
}

static void decode_mapping(struct pprof_reader *pprof, uint64_t id, struct pprof_location *location)
{
    struct catalog *catalog = pprof->base.session->catalog;
    struct wire_numbers numbers = find_entry(pprof, PROFILE_MAPPING, id);
    struct module module = {
        .path = pprof_string(pprof, numbers.of[MAPPED_FILE]),
        .build_id = decode_build_id(catalog, pprof_string(pprof, numbers.of[MAPPED_BUILD_ID])),
    };
    if (!module.path)
        return;
    struct mapping *mapping = &location->mapping;
    *mapping = (struct mapping){
        .module = catalog_intern_module(catalog, module), .run = pprof->run, .pid = ABSENT_ID};
    uint64_t start = numbers.of[MAPPED_START];
    uint64_t limit = numbers.of[MAPPED_LIMIT];
    if (start == 0 && limit == ABSENT && numbers.of[MAPPED_OFFSET] == 0) {
        location->frame.form = FRAME_OFFSET;
    } else if (location->frame.address >= start && location->frame.address < limit) {
        mapping->start = start;
        mapping->length = limit - start;
        mapping->offset = numbers.of[MAPPED_OFFSET];
    }
    bool is_kernel =
        start > INT64_MAX || words_equal(module_path(catalog, mapping->module), KERNEL_MODULE);
    mapping->flags = is_kernel ? MAPPING_KERNEL : 0;
    location->frame.mode = is_kernel ? MODE_KERNEL : MODE_USER;
}

static uint32_t line_or_none(uint64_t number)
{
    return number <= UINT32_MAX ? (uint32_t)number : 0;
}

/* A location's lines have the innermost function first. */
static uint32_t decode_lines(struct pprof_reader *pprof, struct bytes location, bool is_folded)
{
    struct cursor cursor = cursor_over(location, ORDER_LITTLE);
    for (struct wire_field field; wire_next(&cursor, &field);) {
        if (field.number == LOCATION_LINE && pprof->lines.count < LIMIT_STACK_DEPTH)
            pprof->failed |= !ARRAY_PUSH(&pprof->lines, field.bytes);
    }
    uint32_t outer = 0;
    while (pprof->lines.count) {
        struct wire_numbers line = wire_numbers_of(pprof->lines.items[--pprof->lines.count]);
        struct wire_numbers function = find_entry(pprof, PROFILE_FUNCTION, line.of[LINE_FUNCTION]);
        struct symbol symbol = {
            .start = ABSENT,
            .name = pprof_string(pprof, function.of[FUNCTION_NAME]),
            .file = pprof_string(pprof, function.of[FUNCTION_FILE]),
            .line = line_or_none(line.of[LINE_NUMBER]),
            .outer = outer,
            .system_name = pprof_string(pprof, function.of[FUNCTION_SYSTEM_NAME]),
            .start_line = line_or_none(function.of[FUNCTION_START_LINE]),
            .column = line_or_none(line.of[LINE_COLUMN]),
            .flags = is_folded ? SYMBOL_FOLDED : 0,
        };
        if (!symbol.name && symbol.system_name) {
            symbol.name = symbol.system_name;
            symbol.flags |= SYMBOL_ONLY_SYSTEM_NAME;
        }
        if (symbol.name || symbol.file)
            outer = catalog_intern_symbol(pprof->base.session->catalog, symbol);
    }
    return outer;
}

static struct frame bind_location(tbt_batch *batch, const struct pprof_location *location)
{
    struct frame frame = location->frame;
    if (location->mapping.module)
        frame.mapping = batch_add_mapping(batch, &location->mapping);
    return frame;
}

static void decode_location(struct pprof_reader *pprof, tbt_batch *batch, struct bytes message,
                            struct pprof_location *location)
{
    struct catalog *catalog = pprof->base.session->catalog;
    struct wire_numbers numbers = wire_numbers_of(message);
    location->is_decoded = true;
    location->frame.address = numbers.of[LOCATION_ADDRESS];
    decode_mapping(pprof, numbers.of[LOCATION_MAPPING], location);
    if (location->frame.address == 0 && location->frame.form == FRAME_ADDRESS)
        location->frame.form = FRAME_NAME;

    /* The writer's module+offset stands for no function, and may yet get a real name. */
    uint32_t symbol = decode_lines(pprof, message, numbers.of[LOCATION_IS_FOLDED] != 0);
    struct frame unnamed = bind_location(batch, location);
    pprof->scratch.length = 0;
    frame_put_label(batch, &unnamed, &pprof->scratch);
    pprof->failed |= pprof->scratch.failed;
    const struct symbol *function = catalog_symbol(catalog, symbol);
    if (function->system_name || function->file || function->outer ||
        !bytes_equal(buffer_bytes(&pprof->scratch), catalog_bytes(catalog, function->name))) {
        location->frame.symbol = symbol;
    } else if (!run_number(catalog, pprof->run, PPROF_NAMES_ADDRESSES)) {
        run_set_number(catalog, pprof->run, PPROF_NAMES_ADDRESSES, 1);
        run_set_number(catalog, pprof->run, PROPERTY_LOST_ORIGIN, 1);
        batch_announce_run(batch, pprof->run);
    }
}

struct frame pprof_frame(struct pprof_reader *pprof, tbt_batch *batch, uint64_t id)
{
    size_t place = pprof_index_find(&pprof->index, PROFILE_LOCATION, id);
    if (!place) {
        pprof->lacks_names = true;
        return (struct frame){.form = FRAME_NAME};
    }
    struct pprof_location *location = &pprof->locations.items[place - 1];
    if (!location->is_decoded)
        decode_location(pprof, batch, pprof->index.entries.items[place - 1], location);
    if (!location->frame.symbol && location->mapping.module)
        batch->flags |= BATCH_UNNAMED;
    return bind_location(batch, location);
}
