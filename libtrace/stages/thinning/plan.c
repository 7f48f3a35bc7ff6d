/* Each kind of row gets its share, and the spans with their flows also get what the others leave.
 */
#include "libtrace/stages/thinning/plan.h"

#include "libtrace/stages/downsample/size_search.h"
#include "libtrace/stages/thinning/chains.h"
#include "libtrace/stages/thinning/counters.h"
#include <math.h>

enum {
    /* A kind that has few rows may take one in so many of all that are kept. */
    LEAST_SHARE = 32,
    SLACK_SHARE = 16, /* to miss a quota by one row in so many is not worth another trial */
    MOST_TRIALS = 16,
    STEEPNESS = 16,
};

static uint64_t share_of(const struct row_survey *survey, uint64_t quota, uint64_t rows)
{
    double share = (double)quota / (double)MAX(survey_thinnable_rows(survey), 1);
    return share >= 1 ? rows
                      : MIN(MAX((uint64_t)(share * (double)rows), quota / LEAST_SHARE), rows);
}

static uint64_t keep_share(struct row_survey *survey, uint64_t quota, struct ranked_rows *rows,
                           struct notes *verdicts)
{
    uint64_t share = share_of(survey, quota, rows->ranks.total);
    return chains_keep(rows, histogram_threshold(&rows->ranks, share), verdicts);
}

/* `amount` is an estimate of how many rows of spans that keeps. */
static tbt_status keep_spans(struct row_survey *survey, uint64_t amount, struct notes *verdicts,
                             struct grid_result *result)
{
    /* The grid keeps about twice what the histogram expects, until nearly all spans are kept. */
    double share = (double)amount / (double)MAX(survey->span_ranks.total, 1);
    double expected = (double)amount * (1 + pow(share, STEEPNESS)) / 2;
    double threshold = histogram_soft_threshold(&survey->span_ranks, expected);
    TRY(grid_thin(survey, threshold, verdicts, result));
    result->rows += chains_keep(&survey->flows, threshold, verdicts);
    return TBT_OK;
}

/* Leaves the verdicts of the amount that comes nearest to `quota` rows in `trial`. */
static tbt_status search_spans(struct row_survey *survey, uint64_t quota, uint64_t guess,
                               struct notes *trial, struct grid_result *result)
{
    struct size_search search =
        size_search_begin(MAX(quota, 1), MAX(survey->span_ranks.total, 1), guess);
    uint64_t tried = 0;
    while (search.amount && search.trials < MOST_TRIALS) {
        tried = search.amount;
        notes_release(trial);
        TRY(keep_spans(survey, tried, trial, result));
        if (MAX(result->rows, quota) - MIN(result->rows, quota) <= quota / SLACK_SHARE)
            return TBT_OK;
        size_search_learn(&search, result->rows);
    }
    /* A quota that is smaller than one stack is better exceeded than left unused. */
    bool is_empty = search.fitting.size == 0 && search.excessive.amount;
    uint64_t amount = is_empty ? search.excessive.amount : search.fitting.amount;
    if (amount == tried)
        return TBT_OK;
    notes_release(trial);
    return keep_spans(survey, amount, trial, result);
}

tbt_status plan_verdicts(struct row_survey *survey, uint64_t quota, bool is_strict,
                         struct notes *verdicts, struct grid_result *result)
{
    uint64_t others = keep_share(survey, quota, &survey->instants, verdicts);
    others += keep_share(survey, quota, &survey->asyncs, verdicts);
    others += counters_keep(survey, share_of(survey, quota, survey->counter_rows), verdicts);

    uint64_t spans = survey->span_ranks.total;
    uint64_t amount = share_of(survey, quota, spans);
    if (!is_strict)
        return keep_spans(survey, amount, verdicts, result);

    uint64_t own = share_of(survey, quota, spans + survey->flows.ranks.total);
    uint64_t least = own <= quota / LEAST_SHARE ? own : own / 2;
    struct notes trial = {.session = survey->session};
    tbt_status status =
        search_spans(survey, MAX(quota - MIN(others, quota), least), amount, &trial, result);
    notes_rewind(&trial);
    for (const struct note *verdict; (verdict = notes_next(&trial));)
        notes_add(verdicts, verdict);
    notes_release(&trial);
    return status == TBT_OK ? session_check(survey->session) : status;
}
