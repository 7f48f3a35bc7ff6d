/* The cells are equally long for all counters, and their number is found by trial. */
#include "libtrace/stages/thinning/counters.h"

#include "libtrace/stages/downsample/size_search.h"
#include "libtrace/stages/thinning/verdict.h"

enum {
    KEPT_IN_CELL = 3,
    MOST_TRIALS = 12,
};

struct counter_cell {
    struct note lowest;
    struct note highest;
    struct note last;
};

static uint64_t keep_cell(const struct counter_cell *cell, struct notes *verdicts)
{
    verdict_keep(verdicts, cell->lowest.row);
    verdict_keep(verdicts, cell->highest.row);
    verdict_keep(verdicts, cell->last.row);
    return 1U + (cell->lowest.row != cell->last.row) +
           (cell->highest.row != cell->last.row && cell->highest.row != cell->lowest.row);
}

/* With UINT64_MAX cells, each value has its own. */
static uint64_t keep_in_cells(struct row_survey *survey, uint64_t cells, struct notes *verdicts)
{
    double cells_per_time = (double)cells / ((double)(survey->time.last - survey->time.first) + 1);
    struct counter_cell cell = {0};
    uint64_t number = ABSENT;
    uint64_t kept = 0;
    notes_rewind(&survey->counters);
    for (const struct note *note; (note = notes_next(&survey->counters));) {
        uint64_t own = cells == UINT64_MAX
                           ? note->row
                           : (uint64_t)((double)(note->time - survey->time.first) * cells_per_time);
        if (own != number || note->track != cell.last.track) {
            kept += number == ABSENT ? 0 : keep_cell(&cell, verdicts);
            cell.lowest = cell.highest = *note;
        }
        number = own;
        cell.lowest = note->value < cell.lowest.value ? *note : cell.lowest;
        cell.highest = note->value > cell.highest.value ? *note : cell.highest;
        cell.last = *note;
    }
    return kept + (number == ABSENT ? 0 : keep_cell(&cell, verdicts));
}

uint64_t counters_keep(struct row_survey *survey, uint64_t quota, struct notes *verdicts)
{
    if (quota >= survey->counter_rows) {
        keep_in_cells(survey, UINT64_MAX, verdicts);
        return survey->counter_rows;
    }
    double series = (double)survey->counters.count / (double)survey->counter_rows;
    uint64_t values = MAX((uint64_t)((double)quota * series), 1);
    struct size_search search = size_search_begin(values, INT64_MAX, values / KEPT_IN_CELL);
    while (search.amount && search.trials < MOST_TRIALS)
        size_search_learn(&search, keep_in_cells(survey, search.amount, NULL));
    uint64_t kept = keep_in_cells(survey, MAX(search.fitting.amount, 1), verdicts);
    return (uint64_t)((double)kept / series);
}
