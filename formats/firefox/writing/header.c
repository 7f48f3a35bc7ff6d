/* Writes meta, the libraries and the pages. Those of several carriers are joined. */
#include "formats/firefox/writing/state.h"
#include "libtrace/base/escape.h"
#include "libtrace/model/run_time.h"

enum {
    LIST_OF_CATEGORIES = NOTE_SERIES_COUNT
};

static uint64_t key_of(unsigned list, uint32_t run)
{
    return (uint64_t)list << 32 | run;
}

uint32_t firefox_category(const struct firefox_writer *firefox, uint32_t run, uint32_t category)
{
    return (uint32_t)map_get(&firefox->numbers, key_of(LIST_OF_CATEGORIES, run), category) - 1;
}

uint32_t firefox_library(const struct firefox_writer *firefox, uint32_t run, uint32_t note)
{
    return (uint32_t)map_get(&firefox->numbers, key_of(NOTE_LIBRARY, run), note) - 1;
}

static bool is_object(struct bytes text)
{
    struct json json = json_over(text);
    return bytes_start_with(text, "{") && json_value(&json).length == text.length;
}

/* Gives an element its number in the output's list. True, after a comma, if it has to be written.
 */
static bool enlist(struct firefox_writer *firefox, struct strings *listed, struct bytes identity,
                   uint64_t key, uint64_t own_number)
{
    size_t count = listed->entries.count;
    uint32_t number = strings_intern(listed, identity);
    out_of(firefox)->failed |=
        listed->failed || !map_set(&firefox->numbers, key, own_number, number);
    buffer_put_text(out_of(firefox), number > count && count ? "," : "");
    return number > count;
}

/* In the version that is written, a schema's fields are called data. */
static void put_schema(struct firefox_writer *firefox, struct bytes schema)
{
    struct buffer *out = out_of(firefox);
    struct bytes fields = json_member(schema, "fields");
    fields = fields.length ? fields : json_member(schema, "data");
    buffer_put_text(out, "{\"data\":");
    buffer_put(out, fields.length ? fields : bytes_of_text("[]"));
    struct json json = json_over(schema);
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        if (words_equal(key, "fields") || words_equal(key, "data"))
            continue;
        firefox_put_key(out, key);
        buffer_put(out, value);
    }
    buffer_put_u8(out, '}');
    out->failed |= !string_fields_learn(&firefox->string_fields, schema);
}

static void put_notes(struct firefox_writer *firefox, const char *key, enum note_series series)
{
    struct buffer *out = out_of(firefox);
    struct strings listed = {0};
    buffer_printf(out, ",\"%s\":[", key);
    ARRAY_EACH(run, &firefox->carriers.members) {
        struct bytes note;
        for (uint32_t i = 1; (note = firefox_note(catalog_of(firefox), *run, series, i)).length;
             i++) {
            struct bytes identity = series == NOTE_SCHEMA ? json_member(note, "name") : note;
            if (!is_object(note) || !enlist(firefox, &listed, identity, key_of(series, *run), i))
                continue;
            if (series == NOTE_SCHEMA)
                put_schema(firefox, note);
            else
                buffer_put(out, note);
        }
    }
    buffer_put_u8(out, ']');
    strings_release(&listed);
}

static bool has_other_runs(const struct firefox_writer *firefox)
{
    ARRAY_EACH(track, &firefox->base.tracks) {
        if (!run_is_of(catalog_of(firefox), track->run, FIREFOX_FORMAT))
            return true;
    }
    return false;
}

/* The profiler's default category is the first grey one. */
static void put_categories(struct firefox_writer *firefox)
{
    struct buffer *out = out_of(firefox);
    struct strings listed = {0};
    firefox->default_category = firefox->user_category = NO_INDEX;
    buffer_put_text(out, ",\"categories\":[");
    ARRAY_EACH(run, &firefox->carriers.members) {
        struct json json = json_over(
            json_member(run_bytes(catalog_of(firefox), *run, PROPERTY_FIREFOX_META), "categories"));
        struct bytes category;
        for (uint32_t i = 0; json_next_element(&json, &category); i++) {
            if (!is_object(category) ||
                !enlist(firefox, &listed, category, key_of(LIST_OF_CATEGORIES, *run), i))
                continue;
            buffer_put(out, bytes_head(category, category.length - 1));
            if (!json_member(category, "subcategories").length) {
                firefox_put_key(out, bytes_of_text("subcategories"));
                buffer_put_text(out, "[\"Other\"]");
            }
            buffer_put_u8(out, '}');
            if (words_equal(json_member(category, "color"), "\"grey\""))
                firefox->default_category =
                    MIN(firefox->default_category, (uint32_t)listed.entries.count - 1);
        }
    }
    uint32_t count = (uint32_t)listed.entries.count;
    if (firefox->default_category == NO_INDEX || has_other_runs(firefox)) {
        firefox->default_category = MIN(firefox->default_category, count);
        firefox->user_category = count + 1;
        buffer_put_text(out, count ? "," : "");
        buffer_put_text(out,
                        "{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
                        "{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
                        "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]}");
    }
    buffer_put_u8(out, ']');
    strings_release(&listed);
}

static void put_own_meta(struct firefox_writer *firefox)
{
    const struct track_writer *writer = &firefox->base;
    struct buffer *out = out_of(firefox);
    struct bytes command = run_bytes(catalog_of(firefox), writer->run, PROPERTY_COMMAND);
    buffer_put_text(out, ",\"product\":");
    escape_json(out, command.length ? command : bytes_of_text("profile"));
    buffer_put_text(out, ",\"interval\":");
    buffer_put_fixed(out, firefox->interval, NS_PER_MS);
    buffer_put_text(out, ",\"startTime\":");
    buffer_put_fixed(out, run_wall_range(catalog_of(firefox), writer->run, writer->time).first,
                     NS_PER_MS);
    buffer_put_text(out, ",\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
                         "\"symbolicationNotSupported\":true,\"usesOnlyOneStackType\":true,"
                         "\"sourceCodeIsNotOnSearchfox\":true");
}

static void put_carried_meta(struct firefox_writer *firefox, struct bytes meta)
{
    static const char *const replaced[] = {"version",
                                           "preprocessedProfileVersion",
                                           "importedFrom",
                                           "categories",
                                           "markerSchema",
                                           "initialSelectedThreads",
                                           "initialVisibleThreads",
                                           "keepProfileThreadOrder",
                                           NULL};
    /* A merged profile lasts as long as all of its samples. */
    static const char *const bounds[] = {"profilingStartTime", "profilingEndTime", NULL};
    static const char *const needed[][2] = {{"product", "\"profile\""},
                                            {"interval", "1"},
                                            {"startTime", "0"},
                                            {"processType", "0"},
                                            {"stackwalk", "1"}};
    struct buffer *out = out_of(firefox);
    struct json json = json_over(meta);
    for (struct bytes key, value; json_next_member(&json, &key, &value);) {
        bool is_gecko_table = json_member(value, "schema").length;
        if (firefox_key_is_among(key, replaced) || is_gecko_table ||
            (firefox->base.recordings.entries.count > 1 && firefox_key_is_among(key, bounds)))
            continue;
        firefox_put_key(out,
                        words_equal(key, "presymbolicated") ? bytes_of_text("symbolicated") : key);
        buffer_put(out, value);
    }
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (!json_member(meta, needed[i][0]).length)
            buffer_printf(out, ",\"%s\":%s", needed[i][0], needed[i][1]);
    }
    struct bytes unit = json_member(json_member(meta, "sampleUnits"), "threadCPUDelta");
    firefox->cpu_unit = words_equal(unit, "\"ns\"") || words_contain(unit, "cycles") ? 1 : 1000;
}

void firefox_put_header(struct firefox_writer *firefox)
{
    const struct catalog *catalog = catalog_of(firefox);
    struct buffer *out = out_of(firefox);
    buffer_put_text(out, "{\"meta\":{\"version\":27,\"preprocessedProfileVersion\":47,"
                         "\"importedFrom\":\"tbtool\"");
    if (firefox->carriers.members.count)
        put_carried_meta(
            firefox, run_bytes(catalog, firefox->carriers.members.items[0], PROPERTY_FIREFOX_META));
    else
        put_own_meta(firefox);
    if (firefox->base.tracks.count)
        buffer_printf(out, ",\"initialSelectedThreads\":[%zu]",
                      track_writer_main_track(&firefox->base));
    put_notes(firefox, "markerSchema", NOTE_SCHEMA);
    put_categories(firefox);
    buffer_put_u8(out, '}');
    put_notes(firefox, "libs", NOTE_LIBRARY);
    put_notes(firefox, "pages", NOTE_PAGE);
    buffer_put_text(out, ",\"threads\":[");
    ARRAY_EACH(run, &firefox->carriers.members) {
        const char *unread = run_text(catalog, *run, PROPERTY_FIREFOX_UNREAD);
        if (*unread)
            session_note(firefox->base.base.session,
                         "these parts of the Firefox profile are left out: %s", unread);
    }
}
