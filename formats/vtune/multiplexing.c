/* Reads map.events, whose lines are INDEX;SPECIFICATION;NAME;GROUP,GROUP... and then mode=N. */
#include "formats/vtune/multiplexing.h"

#include <inttypes.h>
#include <unistd.h>

#include "formats/vtune/members.h"
#include "libtrace/io/lines.h"
#include "libtrace/model/loss.h"
#include "libtrace/model/weighing.h"
#include "libtrace/session/scope.h"

enum {
    MOST_GROUPS = 4096,
    MOST_LISTED_EVENTS = 64 * KIB,
};

/* What follows the first `mark`; empty if there is none. */
static struct bytes text_after(struct bytes text, struct bytes mark)
{
    const uint8_t *found =
        text.length ? memmem(text.data, text.length, mark.data, mark.length) : NULL;
    return bytes_after(text, found ? (size_t)(found - text.data) + mark.length : text.length);
}

/* False unless the text starts with a number below MOST_GROUPS. */
static bool take_group_number(struct bytes *text, uint32_t *number)
{
    size_t digits = 0;
    for (*number = 0; digits < text->length && *number < MOST_GROUPS; digits++) {
        if (text->data[digits] < '0' || text->data[digits] > '9')
            break;
        *number = *number * 10 + (uint32_t)(text->data[digits] - '0');
    }
    *text = bytes_after(*text, digits);
    return digits > 0 && *number < MOST_GROUPS;
}

static bool take_event(struct multiplexing *multiplexing, struct bytes line)
{
    struct bytes separator = bytes_of_text(";");
    struct bytes specification = text_after(line, separator);
    struct bytes name = text_after(specification, separator);
    struct bytes list = text_after(name, separator);
    if (list.length == 0 || multiplexing->events.count >= MOST_LISTED_EVENTS)
        return false;
    name.length -= list.length + 1;
    uint32_t count = 0;
    uint32_t groups = 0;
    for (; list.length; list = bytes_after(list, 1), count++) {
        uint32_t group;
        if (!take_group_number(&list, &group) || (list.length && list.data[0] != ','))
            return false;
        groups = MAX(groups, group + 1);
    }
    /* Those are only counted, in turns of their own. */
    if (bytes_start_with(specification, "uncore"))
        return true;
    struct catalog *catalog = multiplexing->session->catalog;
    multiplexing->groups = MAX(multiplexing->groups, groups);
    struct bytes period = text_after(specification, bytes_of_text("period="));
    char digits[24] = {0};
    if (period.length)
        memcpy(digits, period.data, MIN(period.length, sizeof digits - 1));
    struct listed_event event = {catalog_intern(catalog, name), strtoull(digits, NULL, 0)};
    catalog->failed |= !map_set(&multiplexing->listed, event.name, 0, count) ||
                       !ARRAY_PUSH(&multiplexing->events, event);
    return true;
}

static void take_map_line(struct multiplexing *multiplexing, const struct line *line)
{
    if (!line->is_unreadable && line->text.length == 0)
        return;
    bool is_setting = !line->is_unreadable && line->text.data[0] >= 'a' &&
                      !memchr(line->text.data, ';', line->text.length) &&
                      memchr(line->text.data, '=', line->text.length);
    if (is_setting) {
        multiplexing->fault = multiplexing->is_damaged ? multiplexing->fault : NULL;
    } else if (line->is_unreadable || !line->is_terminated ||
               !take_event(multiplexing, line->text)) {
        multiplexing->is_damaged = true;
        multiplexing->fault = "a line of the list of events is cut or damaged";
    }
}

static void take_context_line(struct multiplexing *multiplexing, const struct line *line)
{
    struct bytes value = text_after(text_after(line->text, bytes_of_text("id=\"muxGroupCount\"")),
                                    bytes_of_text("value=\""));
    uint32_t groups;
    if (take_group_number(&value, &groups) && bytes_start_with(value, "\""))
        multiplexing->groups = MAX(multiplexing->groups, groups);
}

/* A file that is not there, or cannot be read, has no lines. */
static tbt_status read_lines(struct multiplexing *multiplexing, const char *path,
                             void (*take)(struct multiplexing *, const struct line *))
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || access(path, R_OK) != 0)
        return TBT_OK;
    tbt_session *scope;
    TRY(scope_open(multiplexing->session, SCOPE_ATTEMPT, &scope));
    struct input *input;
    if (input_open_regular(scope, path, &input) == TBT_OK) {
        struct lines lines;
        struct line line;
        lines_open(&lines, input);
        while (lines_next(&lines, &line) == LINE_READ)
            take(multiplexing, &line);
        lines_release(&lines);
        input_free(input);
    }
    return session_check(multiplexing->session);
}

tbt_status multiplexing_load(struct multiplexing *multiplexing, tbt_session *session,
                             const char *recording, const char *root)
{
    const char *name = path_base_name(recording);
    const char *folder =
        catalog_keep(session->catalog, bytes_of(recording, (size_t)(name - recording)));
    const char *path = directory_join(session, folder, VTUNE_EVENT_MAP);
    *multiplexing = (struct multiplexing){
        .session = session,
        .path = path,
        .fault = access(path, F_OK) == 0 ? "the list of events ends early"
                                         : "the list of events is gone",
        .is_system_wide = strcmp(name, "system-wide.perf") == 0,
    };
    TRY(read_lines(multiplexing, path, take_map_line));
    if (!multiplexing->fault)
        return TBT_OK;
    return read_lines(multiplexing, directory_join(session, root, VTUNE_CONTEXT_VALUES),
                      take_context_line);
}

void multiplexing_release(struct multiplexing *multiplexing)
{
    ARRAY_RELEASE(&multiplexing->events);
    map_release(&multiplexing->listed);
    map_release(&multiplexing->weighed);
}

/* The collector's command pins the events that are in all groups, with name='NAME'/D. */
static uint32_t guess_groups_of(const struct multiplexing *multiplexing, const struct event *event)
{
    struct catalog *catalog = multiplexing->session->catalog;
    struct buffer mark = {0};
    buffer_printf(&mark, "name='%s'/", catalog_text(catalog, event->name));
    catalog->failed |= mark.failed;
    struct bytes modifiers =
        mark.failed
            ? bytes_of(NULL, 0)
            : text_after(run_bytes(catalog, event->run, PROPERTY_COMMAND), buffer_bytes(&mark));
    buffer_release(&mark);
    return modifiers.length && modifiers.data[0] != 'D' ? 1 : multiplexing->groups;
}

static void own_up(const struct multiplexing *multiplexing, const char *guess)
{
    session_warn(multiplexing->session, "%s: %s", multiplexing->path, guess);
    report_text(report_list(multiplexing->session->summary, "guesses"), NULL, guess);
}

static void own_up_to_share(const struct multiplexing *multiplexing, const struct event *event,
                            uint64_t share)
{
    struct buffer guess = {0};
    buffer_printf(&guess,
                  "%s is in %" PRIu64 " of %" PRIu32 " groups, so its multiplier of %" PRIu32
                  "/%" PRIu64 " is a guess",
                  catalog_text(multiplexing->session->catalog, event->name), share,
                  multiplexing->groups, multiplexing->groups, share);
    own_up(multiplexing, buffer_text(&guess));
    buffer_release(&guess);
}

static void own_up_to_unlisted(const struct multiplexing *multiplexing, uint32_t event)
{
    const struct catalog *catalog = multiplexing->session->catalog;
    struct buffer guess = {0};
    buffer_printf(&guess, "%s is not listed, so its multiplier of 1 is a guess",
                  catalog_text(catalog, catalog_event(catalog, event)->name));
    own_up(multiplexing, buffer_text(&guess));
    buffer_release(&guess);
}

static void report_fault(const struct multiplexing *multiplexing, tbt_batch *batch)
{
    if (multiplexing->groups > 1 || multiplexing->is_damaged) {
        struct record loss = loss_found(LOSS_HEADER, ABSENT, ABSENT);
        loss.loss.samples = 0;
        loss.loss.file = catalog_intern_text(multiplexing->session->catalog, multiplexing->path);
        batch_add_loss(batch, loss, "%s", multiplexing->fault);
    }
    if (multiplexing->groups > 1)
        own_up(multiplexing, "the multipliers of the events that it lacks are a guess, from the "
                             "collector's command");
    else if (multiplexing->groups == 0)
        own_up(multiplexing, "without this file, a multiplier of 1 is a guess; the totals of "
                             "multiplexed events are too low");
}

/* A header that is cut has lost its events' names, which stand at its end. */
static void restore_names(const struct multiplexing *multiplexing, uint32_t number)
{
    const struct catalog *catalog = multiplexing->session->catalog;
    const struct run *run = catalog_run(catalog, number);
    if (multiplexing->fault || run->events.count != multiplexing->events.count)
        return;
    for (size_t i = 0; i < run->events.count; i++) {
        const struct event *event = catalog_event(catalog, run->events.items[i]);
        if (event->flags & EVENT_NAME_GUESSED || map_find(&multiplexing->listed, event->name, 0) ||
            event->period != multiplexing->events.items[i].period)
            return;
    }
    for (size_t i = 0; i < run->events.count; i++)
        catalog_event(catalog, run->events.items[i])->name = multiplexing->events.items[i].name;
}

static void weigh_events(struct multiplexing *multiplexing, uint32_t run, tbt_batch *batch)
{
    struct catalog *catalog = multiplexing->session->catalog;
    bool is_first = multiplexing->weighed.entries.count == 0;
    bool lacks_event = false;
    bool is_multiplexed = false;
    restore_names(multiplexing, run);
    ARRAY_EACH(number, &catalog_run(catalog, run)->events) {
        const struct event *event = catalog_event(catalog, *number);
        if (map_find(&multiplexing->weighed, *number, 0))
            continue;
        uint64_t share = map_get(&multiplexing->listed, event->name, 0);
        lacks_event |= share == 0;
        if (share == 0 && multiplexing->fault)
            share = guess_groups_of(multiplexing, event);
        if (share > 1 && share < multiplexing->groups)
            own_up_to_share(multiplexing, event, share);
        is_multiplexed |= share > 0 && share < multiplexing->groups;
        catalog->failed |= !map_set(&multiplexing->weighed, *number, 0, share);
    }
    if (is_multiplexed)
        run_set_number(catalog, run, PROPERTY_MULTIPLEXED, multiplexing->groups);
    if (!is_first || multiplexing->weighed.entries.count == 0)
        return;
    if (is_multiplexed && multiplexing->is_system_wide)
        own_up(multiplexing, "in a system-wide recording, the number of groups as the multiplier "
                             "is a guess; VTune's totals can be higher");
    if (multiplexing->is_damaged || (multiplexing->fault && lacks_event))
        report_fault(multiplexing, batch);
}

static uint64_t scaled(const struct multiplexing *multiplexing, uint32_t event, uint64_t weight)
{
    uint64_t share = map_get(&multiplexing->weighed, event, 0);
    uint64_t product;
    if (share == 0 || share >= multiplexing->groups ||
        __builtin_mul_overflow(weight, multiplexing->groups, &product))
        return weight;
    return product / share + (product % share * 2 >= share);
}

void multiplexing_apply(struct multiplexing *multiplexing, tbt_batch *batch)
{
    for (size_t i = 0; i < batch->records.count; i++) {
        if (batch->records.items[i].kind == RECORD_RUN)
            weigh_events(multiplexing, batch->records.items[i].run, batch);
    }
    ARRAY_EACH(sample, &batch->samples) {
        sample->weight = scaled(multiplexing, sample->event, sample->weight);
        struct map_entry *share = map_find(&multiplexing->weighed, sample->event, 0);
        if (share && share->value == 0 && multiplexing->groups != 1 && !multiplexing->fault) {
            share->value = MAX(multiplexing->groups, 1U);
            own_up_to_unlisted(multiplexing, sample->event);
        }
    }
    ARRAY_EACH(counter, &batch->counters)
        counter->weight = scaled(multiplexing, counter->event, counter->weight);
}
