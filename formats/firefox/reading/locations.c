/* Takes apart the text that a Gecko frame has: an address, `name (in library)`,
 * `name (file:line:column)`, or a plain label. */
#include "formats/firefox/reading/state.h"
#include "libtrace/model/label.h"

enum {
    RESOURCE_LIBRARY = 1,
    RESOURCE_URL = 5,
};

static bool parse_address(struct firefox_reader *firefox, struct bytes text,
                          struct frame_facts *facts)
{
    uint64_t address;
    if (!bytes_start_with(text, "0x") || !word_as_hex(bytes_after(text, 2), &address))
        return false;
    size_t below =
        ARRAY_COUNT_WHILE(library, &firefox->tables.libraries, library->start <= address);
    const struct firefox_library *library =
        below ? &firefox->tables.libraries.items[below - 1] : NULL;
    if (!library || address >= library->end)
        return false;
    facts->library = library;
    facts->address = address - library->start + library->offset;
    facts->style.resource_name = library->name;
    facts->style.resource_type = RESOURCE_LIBRARY;
    return true;
}

static bool parse_native(struct firefox_reader *firefox, struct bytes text,
                         struct frame_facts *facts)
{
    struct bytes rest;
    if (!words_split_last(&text, " (in ", &rest) || !text.length || !words_contain(rest, ")"))
        return false;
    struct bytes library = words_take_until(&rest, ')');
    if (!library.length || words_equal(library, UNKNOWN_LABEL) ||
        (rest.length && !bytes_start_with(rest, " + ") && !bytes_start_with(rest, " (")))
        return false;
    uint32_t path = catalog_intern(firefox->catalog, library);
    facts->symbol.name = catalog_intern(firefox->catalog, text);
    facts->module = catalog_intern_module(firefox->catalog, (struct module){.path = path});
    facts->style.resource_name = path;
    facts->style.resource_type = RESOURCE_LIBRARY;
    return true;
}

static bool take_last_number(struct bytes *text, const char *separator, uint32_t *number)
{
    struct bytes before = *text;
    struct bytes digits;
    uint64_t value;
    if (!words_split_last(&before, separator, &digits) || !word_as_decimal(digits, &value) ||
        value > UINT32_MAX)
        return false;
    *text = before;
    *number = (uint32_t)value;
    return true;
}

static bool parse_script(struct firefox_reader *firefox, struct bytes text,
                         struct frame_facts *facts)
{
    uint32_t line;
    if (bytes_end_with(text, "]")) {
        text.length--;
        if (!take_last_number(&text, "[", &line))
            return false;
    }
    struct bytes file = text;
    struct bytes name = bytes_of(NULL, 0);
    if (bytes_end_with(text, ")")) {
        name = bytes_head(text, text.length - 1);
        if (!words_split_last(&name, " (", &file))
            return false;
    }
    if (!take_last_number(&file, ":", &line) || (!name.length && !words_contain(file, "/")))
        return false;
    take_last_number(&file, ":", &line);
    facts->symbol.name = catalog_intern(firefox->catalog, name.length ? name : text);
    facts->symbol.file = catalog_intern(firefox->catalog, file);
    facts->symbol.start_line = line;
    facts->style.is_script = true;
    facts->style.resource_name = facts->symbol.file;
    facts->style.resource_type = RESOURCE_URL;
    return true;
}

void firefox_parse_location(struct firefox_reader *firefox, struct bytes location,
                            struct frame_facts *facts)
{
    if (!parse_address(firefox, location, facts) && !parse_native(firefox, location, facts) &&
        !parse_script(firefox, location, facts))
        facts->symbol.name = catalog_intern(firefox->catalog, location);
}
