/* Goes over each thread with an account for each name of the self time that it is owed: what it has
 * had so far, less what the kept spans show. Of the ticks in a cell, the one whose spans are due
 * most for each row is chosen, and each is widened by no more than its due. So errors cancel, and
 * what is left in the accounts at the end is the exact error. A first pass finds the time that is
 * still to come for each name, some of which may be paid ahead. */
#include "libtrace/stages/thinning/grid.h"

#include <math.h>

#include "libtrace/model/timeline.h"
#include "libtrace/stages/thinning/nesting.h"
#include "libtrace/stages/thinning/verdict.h"

enum {
    TICKS_IN_CELL = 16,
    /* Viewers read times as doubles, which have this many bits to rely on. */
    RELIABLE_BITS = 51,
};

/* These were tuned with `make trace-accuracy`. The first two are in thresholds. */
static const double cell_scale = 0.5;
static const double least_gain_of_row = 0.02;
static const double cells_paid_ahead = 3;

struct account {
    double owed;
    double to_come; /* the self time in its short spans that have not been reached yet */
};

struct grid {
    struct row_survey *survey;
    struct notes *verdicts;
    struct grid_result result;
    double threshold;
    double cell_length;
    bool only_looks_ahead;
    struct account *accounts; /* by name */
    struct account idle;
    double busy; /* the time in which any span was open */

    struct nesting nesting;
    size_t long_depth; /* the outer so many of the open spans are long */
    uint64_t now;

    uint64_t cell_start;
    double jitter; /* around 1; without it, a regular trace could be thinned only in large steps */
    double until_tick; /* counts only the time in short spans */
    uint64_t ticks;
    ARRAY(struct nested_span) chosen; /* the short spans at the cell's best tick so far */
    double rivals;                    /* how many of the cell's ticks fell on that name */
};

static struct account *account_at(struct grid *grid, size_t depth)
{
    return depth ? &grid->accounts[grid->nesting.open.items[depth - 1].note.name] : &grid->idle;
}

static double due_to(const struct grid *grid, const struct nested_span *span)
{
    const struct account *account = &grid->accounts[span->note.name];
    double due = account->owed + MIN(account->to_come, cells_paid_ahead * grid->cell_length);
    return MIN(MAX(due, 0.0), 0x1p62);
}

static double mean_due(const struct grid *grid, const struct nested_span *spans, size_t depth)
{
    double due = 0;
    for (size_t i = 0; i < depth; i++)
        due += due_to(grid, &spans[i]);
    return due / (double)depth;
}

static void keep_span(struct grid *grid, const struct nested_span *span, struct time_range shown,
                      uint64_t *changed)
{
    const struct note *note = &span->note;
    bool moves =
        shown.first != note->time || (shown.last != note->end && !note_is_unfinished(note));
    const uint64_t rows[] = {note->row, note->end_row};
    for (size_t i = 0; i < COUNT_OF(rows) && rows[i] != ABSENT; i++) {
        if (moves)
            verdict_move(grid->verdicts, rows[i], shown,
                         (struct time_range){note->time, note->end});
        else
            verdict_keep(grid->verdicts, rows[i]);
        grid->result.rows++;
    }
    *changed += moves;
}

/* Stretches `range` to `length` as evenly as `room` allows. */
static struct time_range widen(struct time_range range, uint64_t length, struct time_range room)
{
    uint64_t more = length - MIN(length, range.last - range.first);
    uint64_t room_before = range.first - MIN(room.first, range.first);
    uint64_t room_after = MAX(room.last, range.last) - range.last;
    uint64_t after = MIN(more - MIN(more / 2, room_before), room_after);
    return (struct time_range){range.first - MIN(more - after, room_before), range.last + after};
}

/* Each widened span stays a margin inside the one around it. With equal times, a viewer could not
 * tell the parent from the child, and its rounding could make neighbours overlap. */
static void show_chosen(struct grid *grid, uint64_t cell_end, uint64_t longest)
{
    uint64_t margin = 2 + (cell_end >> RELIABLE_BITS);
    struct time_range inner = NO_TIME_RANGE;
    for (size_t depth = grid->chosen.count; depth-- > 0;) {
        const struct nested_span *span = &grid->chosen.items[depth];
        uint64_t inset = MIN((depth + 1) * margin, cell_end - grid->cell_start);
        struct time_range room = {grid->cell_start + inset, cell_end - inset};
        struct time_range shown = span->time;
        if (inner.first != ABSENT) {
            shown.first = MIN(shown.first, MAX(inner.first, room.first + margin) - margin);
            shown.last = MAX(shown.last, MIN(inner.last + margin, room.last));
        }
        uint64_t length = inner.last - inner.first + (uint64_t)due_to(grid, span);
        shown = widen(shown, MIN(length, longest), room);
        inner = shown;
        keep_span(grid, span, shown, &grid->result.widened);
        double time = (double)(shown.last - shown.first);
        grid->accounts[span->note.name].owed -= time;
        (depth ? &grid->accounts[span[-1].note.name] : account_at(grid, grid->long_depth))->owed +=
            time;
    }
}

/* No more is taken from the long span around the cell than its name has too much. What little that
 * leaves may not be worth the rows. */
static void end_cell(struct grid *grid, uint64_t time)
{
    size_t depth = grid->chosen.count;
    if (depth) {
        double excess = MAX(-account_at(grid, grid->long_depth)->owed, 0.0);
        double room = MIN(MIN((double)(time - grid->cell_start), excess), 0x1p62);
        double due = mean_due(grid, grid->chosen.items, depth);
        if (MIN(due, room / (double)depth) >= grid->threshold * least_gain_of_row * grid->jitter)
            show_chosen(grid, time, (uint64_t)room);
    }
    grid->chosen.count = 0;
    grid->cell_start = time;
    grid->jitter = 0.5 + notes_chance(&grid->survey->threads, time);
}

static void consider_tick(struct grid *grid, double ticks)
{
    const struct nested_span *spans = grid->nesting.open.items + grid->long_depth;
    size_t depth = grid->nesting.open.count - grid->long_depth;
    uint32_t name = spans[depth - 1].note.name;
    uint32_t best = grid->chosen.count ? ARRAY_LAST(&grid->chosen)->note.name : name;
    if (name != best &&
        mean_due(grid, spans, depth) <= mean_due(grid, grid->chosen.items, grid->chosen.count))
        return;
    /* Among the ticks of one name each has the same chance, which is fair to its callers. */
    grid->rivals = ticks + (grid->chosen.count && name == best ? grid->rivals : 0);
    if (notes_chance(&grid->survey->threads, ~grid->ticks++) * grid->rivals > ticks)
        return;
    grid->chosen.count = 0;
    if (!ARRAY_RESERVE(&grid->chosen, depth)) {
        session_out_of_memory(grid->survey->session);
        return;
    }
    grid->chosen.count = depth;
    memcpy(grid->chosen.items, spans, depth * sizeof *spans);
}

/* Gives the time up to then to the innermost open span. */
static void pass_time(struct grid *grid, uint64_t until)
{
    double time = (double)(until - grid->now);
    size_t depth = grid->nesting.open.count;
    grid->now = until;
    grid->busy += depth ? time : 0;
    if (depth == grid->long_depth)
        return;
    account_at(grid, depth)->to_come += grid->only_looks_ahead ? time : -time;
    if (grid->only_looks_ahead)
        return;
    account_at(grid, depth)->owed += time;
    account_at(grid, grid->long_depth)->owed -= time;
    grid->until_tick -= time;
    if (grid->until_tick >= 0)
        return;
    double spacing = grid->cell_length / TICKS_IN_CELL;
    consider_tick(grid, 1 + floor(-grid->until_tick / spacing));
    grid->until_tick = spacing * (0.5 + notes_chance(&grid->survey->threads, ~grid->ticks++));
}

/* Only now is its end certain, since a later span may have trimmed it. */
static void close_span(struct grid *grid)
{
    size_t depth = --grid->nesting.open.count;
    const struct nested_span *span = &grid->nesting.open.items[depth];
    if (depth < grid->long_depth) {
        end_cell(grid, grid->now);
        keep_span(grid, span, span->time, &grid->result.trimmed);
        grid->long_depth--;
        return;
    }
    depth -= grid->long_depth;
    if (depth < grid->chosen.count && grid->chosen.items[depth].note.row == span->note.row)
        grid->chosen.items[depth].time = span->time;
}

static void close_until(struct grid *grid, uint64_t time)
{
    while (nesting_ends_by(&grid->nesting, time)) {
        pass_time(grid, ARRAY_LAST(&grid->nesting.open)->time.last);
        close_span(grid);
    }
}

static void take_span(struct grid *grid, const struct note *note)
{
    uint64_t start = nesting_start(&grid->nesting, note);
    start = MAX(start, grid->now);
    close_until(grid, start);
    pass_time(grid, start);
    bool is_outermost_short = grid->nesting.open.count == grid->long_depth;
    const struct nested_span *span = nesting_open(&grid->nesting, grid->survey, note, start);
    if (!span)
        return;
    grid->result.needs_order |= grid->nesting.open.count > 1 && span[-1].time.first == start &&
                                note->row < span[-1].note.row;
    if (span->rank >= grid->threshold) {
        end_cell(grid, start);
        grid->long_depth++;
        return;
    }
    grid->result.exact_from = MAX(grid->result.exact_from, note->end - note->time + 1);
    if (is_outermost_short &&
        (double)(start - grid->cell_start) >= grid->cell_length * grid->jitter)
        end_cell(grid, start);
}

/* No span is widened over a step of a flow in a long span, since the arrow would move to it. */
static void take_step(struct grid *grid, const struct note *step)
{
    if (step->time <= grid->now)
        return;
    close_until(grid, step->time);
    pass_time(grid, step->time);
    if (grid->nesting.open.count == grid->long_depth)
        end_cell(grid, step->time);
}

static void thin_threads(struct grid *grid)
{
    struct notes *notes = &grid->survey->threads;
    notes_rewind(notes);
    for (const struct note *note = notes_next(notes); note;) {
        uint64_t thread = note->track;
        grid->now = grid->cell_start = grid->nesting.latest_start = note->time;
        for (; note && note->track == thread; note = notes_next(notes)) {
            if (shape_is_flow(note->shape))
                take_step(grid, note);
            else
                take_span(grid, note);
        }
        close_until(grid, ABSENT);
        end_cell(grid, grid->now);
    }
    ARRAY_RELEASE(&grid->nesting.open);
    ARRAY_RELEASE(&grid->chosen);
}

tbt_status grid_thin(struct row_survey *survey, double threshold, struct notes *verdicts,
                     struct grid_result *result)
{
    struct grid grid = {.survey = survey,
                        .result.exact_from = survey->inexact_below,
                        .threshold = threshold,
                        .jitter = 1,
                        .cell_length = threshold * cell_scale,
                        .accounts = calloc(survey->names.count + 1, sizeof(struct account))};
    if (!grid.accounts)
        return session_out_of_memory(survey->session);
    struct grid ahead = grid;
    ahead.only_looks_ahead = true;
    thin_threads(&ahead);
    grid.verdicts = verdicts;
    thin_threads(&grid);

    /* Time that one name lacks, another has too much, so the sum counts it twice. */
    double wrong = fabs(grid.idle.owed);
    for (size_t name = 0; name < survey->names.count; name++)
        wrong += fabs(grid.accounts[name].owed);
    *result = grid.result;
    result->misplaced = wrong / 2 / MAX(grid.busy, 1.0);
    free(grid.accounts);
    return session_check(survey->session);
}
