/* Chooses among parts by their marks, and follows those that are finished or deleted meanwhile. */
#include "formats/opening/members.h"

#include <sys/file.h>

#include "libtrace/io/file.h"
#include "libtrace/io/mark.h"
#include "libtrace/io/part_name.h"
#include "libtrace/model/run_time.h"
#include "libtrace/stages/clock_window.h"

/* What the marks say together. The run lasts at least so long: other files may add to it. */
struct known_parts {
    struct time_range time;
    struct time_range wall;
    bool has_undated;
};

static struct part_facts facts_of(const char *path)
{
    size_t number;
    struct stat file;
    return part_name_number(path, &number) && lstat(path, &file) == 0 ? mark_read_facts(path, &file)
                                                                      : NO_PART_FACTS;
}

static struct known_parts survey(const struct member_paths *paths)
{
    struct known_parts known = {NO_TIME_RANGE, NO_TIME_RANGE, false};
    ARRAY_EACH(path, &paths->of) {
        struct part_facts facts = facts_of(*path);
        time_range_include(&known.time, facts.time.first);
        time_range_include(&known.time, facts.time.last);
        time_range_include(&known.wall, facts.wall.first);
        time_range_include(&known.wall, facts.wall.last);
        known.has_undated |= facts.time.first != ABSENT && facts.wall.first == ABSENT;
    }
    return known;
}

/* A later end could move a time of day only to a day on which no known part is. That leaves
 * nothing out of the window, unless the window has no start. */
static struct clock_window needed_of(const struct selection *selection, struct time_range known,
                                     bool is_dated)
{
    struct clock_window window = {0, ABSENT};
    if (is_dated)
        window = clock_window_by_date(selection, (struct time_range){0, known.last});
    if (selection->since.kind == WALL_TIME_NONE && selection->until.kind == WALL_TIME_OF_DAY)
        window.end = ABSENT;
    if (selection->last)
        window.start = MAX(window.start, known.last - MIN(known.last, selection->last));
    uint64_t slack = is_dated ? 2 * CLOCK_TOLERANCE_NS : 0;
    return (struct clock_window){window.start - MIN(window.start, slack),
                                 window.end + MIN(ABSENT - window.end, slack)};
}

void members_drop_unneeded(const tbt_session *session, struct member_paths *paths)
{
    const struct selection *selection = &session->settings.selection;
    if (!selection_needs_clock(selection))
        return;
    struct known_parts known = survey(paths);
    bool is_dated = known.wall.first != ABSENT;
    if (known.time.first == ABSENT || (is_dated && known.has_undated))
        return;
    struct time_range all = is_dated ? known.wall : known.time;
    struct clock_window needed = needed_of(selection, all, is_dated);
    size_t kept = 0;
    ARRAY_EACH(path, &paths->of) {
        struct part_facts facts = facts_of(*path);
        struct time_range own = is_dated ? facts.wall : facts.time;
        if (own.first == ABSENT || own.first == all.first || own.last == all.last ||
            (own.last >= needed.start && own.first < needed.end))
            paths->of.items[kept++] = *path;
    }
    paths->of.count = kept;
}

tbt_status member_open(tbt_session *session, const char *path, struct input **input)
{
    *input = NULL;
    const char *finished = part_name_finished(session, path);
    TRY(session_check(session));
    int descriptor = file_open_regular(path);
    if (descriptor < 0 && errno == ENOENT && finished) {
        path = finished;
        descriptor = file_open_regular(path);
    }
    return descriptor < 0 && errno == ENOENT ? TBT_OK
                                             : input_adopt(session, path, descriptor, input);
}

/* A writer holds the lock until it has removed the draft, or given it the part's name. */
static bool is_being_written(const struct input *input)
{
    if (!part_name_finished(input->session, input->name))
        return false;
    if (flock(input->descriptor, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(input->descriptor, LOCK_UN);
    struct stat file;
    return lstat(input->name, &file) != 0;
}

static tbt_status growth_next(tbt_reader *reader, tbt_batch **batch)
{
    TRY(tbt_reader_next(reader->source, batch));
    if (!*batch)
        return TBT_OK;
    size_t kept = 0;
    ARRAY_EACH(record, &(*batch)->records) {
        bool is_open_end =
            record->kind == RECORD_LOSS && record->loss.origin == LOSS_FOUND &&
            (record->loss.kind == LOSS_TRUNCATED || record->loss.kind == LOSS_UNFINISHED);
        if (!is_open_end)
            (*batch)->records.items[kept++] = *record;
    }
    (*batch)->records.count = kept;
    return TBT_OK;
}

tbt_status member_excuse_growth(const struct input *input, tbt_reader **reader)
{
    static const struct reader_ops ops = {.size = sizeof(tbt_reader), .next = growth_next};
    return !is_being_written(input) || stage_new(reader, &ops, 0)
               ? TBT_OK
               : session_out_of_memory(input->session);
}
