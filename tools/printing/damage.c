/* The report on damage, for people. */
#include "tools/printing/damage.h"

#include <string.h>
#include <unistd.h>

enum {
    MAP_WIDTH = 64,
    MOST_PLACES_SHOWN = 40,
};

bool is_damaged(const tbt_report *summary)
{
    return number_at(summary, "damaged_places") > 0;
}

bool has_lost_samples(const tbt_report *summary)
{
    return number_at(summary, "counted_lost_samples") > 0 ||
           number_at(summary, "uncounted_places") > 0;
}

struct words say_lost_samples(const tbt_report *summary)
{
    struct words words;
    uint64_t lost = number_at(summary, "counted_lost_samples");
    bool uncounted = number_at(summary, "uncounted_places") > 0;
    if (lost)
        snprintf(words.text, sizeof words.text, "%s%.30s%s",
                 number_at(summary, "estimated_places") ? "about " : "", say_count(lost).text,
                 uncounted ? " or more" : "");
    else
        snprintf(words.text, sizeof words.text, "%s", uncounted ? "unknown" : "none");
    return words;
}

/* The one input that is damaged; NULL if several are. A merge goes by the name of its first. */
static const char *damaged_input(const tbt_report *summary)
{
    const tbt_report *places = tbt_report_get(summary, "damage");
    if (number_at(summary, "inputs") < 2 || tbt_report_count(places) == 0)
        return text_at(summary, "file");
    const char *first = text_at(tbt_report_at(places, 0), "file");
    for (size_t i = 1; i < tbt_report_count(places); i++) {
        if (strcmp(text_at(tbt_report_at(places, i), "file"), first) != 0)
            return NULL;
    }
    return first;
}

/* As --start and --end count. */
static double seconds_into_run(const tbt_report *summary, const tbt_report *place, const char *key)
{
    uint64_t time = number_at(place, key);
    uint64_t start = number_at(summary, "start_ns");
    return time > start ? (double)(time - start) / 1e9 : 0;
}

static void print_consequence(FILE *stream, const tbt_report *summary, const tbt_report *place)
{
    uint64_t lost = number_at(place, "lost_samples");
    if (number_at(place, "repaired"))
        print_text(stream, "repaired, nothing lost");
    else if (!is_known(place, "lost_samples") && strcmp(text_at(place, "kind"), "unfinished") == 0)
        print_text(stream, "what it had not written is lost");
    else if (!is_known(place, "lost_samples"))
        print_text(stream, "samples lost: unknown");
    else
        print_text(stream, "samples lost: %s%s", number_at(place, "estimated") ? "about " : "",
                   say_count(lost).text);
    if (number_at(place, "repaired") || (lost == 0 && is_known(place, "lost_samples")))
        return;
    if (is_known(place, "start_ns") && is_known(place, "end_ns"))
        print_text(stream, ", from %.3f s to %.3f s", seconds_into_run(summary, place, "start_ns"),
                   seconds_into_run(summary, place, "end_ns"));
    else if (is_known(place, "start_ns"))
        print_text(stream, ", after %.3f s", seconds_into_run(summary, place, "start_ns"));
}

static void print_place(FILE *stream, const tbt_report *summary, const tbt_report *place)
{
    print_text(stream, "  %s", text_at(place, "kind"));
    const char *input = damaged_input(summary);
    if (is_known(place, "file") && (!input || strcmp(text_at(place, "file"), input) != 0))
        print_text(stream, " in %s", text_at(place, "file"));
    if (is_known(place, "offset"))
        print_text(stream, " at byte %s", say_count(number_at(place, "offset")).text);
    if (number_at(place, "length"))
        print_text(stream, " (%s)", say_size(number_at(place, "length")).text);
    print_text(stream, ": %s; ", text_at(place, "detail"));
    print_consequence(stream, summary, place);
    fputc('\n', stream);
}

static void print_places(FILE *stream, const tbt_report *summary, const char *key)
{
    const tbt_report *places = tbt_report_get(summary, key);
    size_t count = tbt_report_count(places);
    for (size_t i = 0; i < count && i < MOST_PLACES_SHOWN; i++)
        print_place(stream, summary, tbt_report_at(places, i));
    if (count > MOST_PLACES_SHOWN)
        print_line(stream, "  and more: --report FILE lists them");
}

static size_t map_cell(uint64_t offset, uint64_t size)
{
    return offset >= size ? MAP_WIDTH - 1 : (size_t)((double)offset / (double)size * MAP_WIDTH);
}

static void print_map(FILE *stream, const tbt_report *summary)
{
    uint64_t size = number_at(summary, "size");
    if (size == 0 || !isatty(fileno(stream)))
        return;
    char cells[MAP_WIDTH + 1] = {0};
    memset(cells, '.', MAP_WIDTH);
    const tbt_report *places = tbt_report_get(summary, "damage");
    for (size_t i = 0; i < tbt_report_count(places); i++) {
        const tbt_report *place = tbt_report_at(places, i);
        if (!is_known(place, "offset"))
            continue;
        uint64_t offset = number_at(place, "offset");
        size_t last = map_cell(offset + number_at(place, "length"), size);
        for (size_t cell = map_cell(offset, size); cell <= last; cell++)
            cells[cell] = number_at(place, "repaired") && cells[cell] != 'X' ? 'r' : 'X';
    }
    print_line(stream, "  [%s] X damaged, r repaired", cells);
}

void damage_print(FILE *stream, const tbt_report *summary)
{
    uint64_t samples = number_at(summary, "samples");
    uint64_t places = number_at(summary, "damaged_places");
    const char *input = damaged_input(summary);
    bool is_merged = number_at(summary, "inputs") > 1;
    if (is_merged)
        print_text(stream, "%s: ", input ? input : "several inputs");
    else
        print_text(stream, "%s: %s, ", input, text_at(summary, "format"));
    if (places) {
        print_line(stream, "damaged in %s place%s; %s sample%s can be read%s; lost: %s",
                   say_count(places).text, plural(places), say_count(samples).text, plural(samples),
                   is_merged ? " from all inputs" : "", say_lost_samples(summary).text);
        if (!is_merged)
            print_map(stream, summary);
        print_places(stream, summary, "damage");
    } else if (samples == 0 && is_known(summary, "contents")) {
        print_line(stream, "%s", text_at(summary, "contents"));
    } else {
        print_line(stream, "sound, %s sample%s", say_count(samples).text, plural(samples));
    }
    if (tbt_report_count(tbt_report_get(summary, "earlier_losses"))) {
        print_line(stream, "  An earlier salvage found this damage in what it read:");
        print_places(stream, summary, "earlier_losses");
    }
    uint64_t overrun = number_at(summary, "recorder_lost_samples");
    if (overrun)
        print_line(stream, "  The recorder itself could not keep up, and lost %s sample%s.",
                   say_count(overrun).text, plural(overrun));
}

void damage_warn_of_loss(const tbt_report *summary)
{
    if (!has_lost_samples(summary))
        return;
    const char *input = damaged_input(summary);
    complain(TBT_OK, "warning: %s %s damaged; samples lost: %s", input ? input : "several inputs",
             input ? "is" : "are", say_lost_samples(summary).text);
    if (!input)
        print_places(stderr, summary, "damage");
}

void damage_print_next(FILE *stream, const char *command, const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+/";
    print_text(stream, "next: %s ", command);
    if (!path[strspn(path, plain)]) {
        print_line(stream, "%s", path);
        return;
    }
    for (size_t length; *path; path += length) {
        length = strcspn(path, "'");
        if (length)
            print_text(stream, "'%.*s'", (int)length, path);
        else
            print_text(stream, "\\%.*s", (int)++length, path);
    }
    fputc('\n', stream);
}
