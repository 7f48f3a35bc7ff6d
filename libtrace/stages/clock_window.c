/* Places a window by the wall clock, or by the end of the run. */
#include "libtrace/stages/clock_window.h"

bool selection_needs_date(const struct selection *selection)
{
    return selection->since.kind != WALL_TIME_NONE || selection->until.kind != WALL_TIME_NONE;
}

bool selection_needs_clock(const struct selection *selection)
{
    return selection->last || selection_needs_date(selection);
}

bool selection_needs_end(const struct selection *selection)
{
    return selection->last || selection->since.kind == WALL_TIME_OF_DAY ||
           (selection->until.kind == WALL_TIME_OF_DAY && selection->since.kind == WALL_TIME_NONE);
}

/* A time of day is the last one in the run, or else the nearest to it. */
static uint64_t place_near(struct wall_time time, struct time_range run)
{
    uint64_t before = wall_time_before(time, run.last), after = wall_time_after(time, run.last);
    return before >= run.first || run.first - before <= after - run.last ? before : after;
}

struct clock_window clock_window_by_date(const struct selection *selection, struct time_range run)
{
    struct wall_time since = selection->since, until = selection->until;
    struct clock_window window = {0, ABSENT};
    if (since.kind == WALL_TIME_OF_DAY && until.kind == WALL_TIME_DATED)
        window.start = wall_time_before(since, until.nanoseconds);
    else if (since.kind != WALL_TIME_NONE)
        window.start = place_near(since, run);
    if (until.kind != WALL_TIME_NONE)
        window.end = since.kind == WALL_TIME_NONE ? place_near(until, run)
                                                  : wall_time_after(until, window.start);
    return window;
}

tbt_status clock_window_check(const tbt_reader *reader, const struct extent *seen)
{
    tbt_session *session = reader->session;
    if (seen->has_undated && selection_needs_date(&session->settings.selection))
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: %s no wall clock for --since and --until; select with --start, "
                            "--end or --last, or have perf record with -k monotonic",
                            reader->name, seen->wall.first == ABSENT ? "has" : "some of it has");
    if (seen->has_several_clocks)
        return session_fail(session, TBT_BAD_REQUEST,
                            "%s: its runs are on different clocks; 'tbtool merge' puts runs of "
                            "samples on one, and traces on one, but not both together",
                            reader->name);
    return TBT_OK;
}

static uint64_t counted_from(uint64_t origin, uint64_t time)
{
    return time == ABSENT ? ABSENT : time - MIN(time, origin);
}

tbt_status clock_window_narrow(const tbt_reader *reader, const struct extent *seen, uint64_t origin,
                               struct clock_window *window)
{
    const struct selection *selection = &reader->session->settings.selection;
    TRY(clock_window_check(reader, seen));
    if (origin == ABSENT)
        return TBT_OK;
    if (selection->last) {
        uint64_t length = counted_from(origin, seen->time.last);
        window->start = MAX(window->start, counted_from(selection->last, length));
    }
    struct clock_window dates = clock_window_by_date(selection, seen->wall);
    if (selection->since.kind == WALL_TIME_DATED && dates.start >= dates.end)
        return session_fail(reader->session, TBT_BAD_REQUEST, "--until must be later than --since");
    window->start = MAX(window->start, counted_from(origin + seen->offset, dates.start));
    window->end = MIN(window->end, counted_from(origin + seen->offset, dates.end));
    /* An empty window is put after all rows, where nothing is cut. */
    if (window->start >= window->end)
        *window = (struct clock_window){ABSENT - 1, ABSENT};
    return TBT_OK;
}
