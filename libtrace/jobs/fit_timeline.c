/* A trial replays the whole tape, so the searches start from a measured guess and end early. */
#include "libtrace/jobs/fit_timeline.h"

#include <inttypes.h>

#include "libtrace/stages/downsample/downsample.h"
#include "libtrace/stages/downsample/size_search.h"

/* Each is one part in so many of the size. */
enum {
    CROWDING_SHARE = 2,     /* what takes more crowds out the events */
    LARGE_VALUE_SHARE = 16, /* a value that takes less is never given up */
    TOTALS_SHARE = 4,
};

enum {
    SMALLEST_LARGE_VALUE = 512, /* a smaller one may be the origin of the times */
    GUESSED_COMPRESSION = 4,
};

static const double near = 0.88;
static const double well_filled = 0.8;

/* A kept row is larger than the average, since a widened one also has its true times. */
static const double guessed_growth = 1.4;

struct choice {
    const struct trials *trials;
    struct tape *tape;
    struct row_survey *survey;
    struct thinning_goal goal; /* the last that was tried, and in the end the one that is chosen */
    uint64_t size;             /* of that */
    enum row_kind kind;        /* that is being restored */
};

/* Samples that stand beside the timeline are thinned by the same factor. */
static tbt_status open_goal(void *context, tbt_session *session, uint64_t rows, tbt_reader **reader)
{
    struct choice *choice = context;
    TRY(thinning_open(choice->tape, choice->survey, &choice->goal, session, reader));
    if (choice->survey->sample_rows == 0 || rows >= choice->survey->rows)
        return TBT_OK;
    return stage_downsample_by(reader, (double)choice->survey->rows / (double)rows);
}

static struct candidate candidate_of(struct choice *choice)
{
    const struct row_survey *survey = choice->survey;
    uint64_t thinnable = survey_thinnable_rows(survey);
    bool has_all = choice->goal.rows >= thinnable;
    double rows =
        (double)survey->rows * (has_all ? 1 : (double)choice->goal.rows / (double)thinnable);
    return (struct candidate){open_goal, choice, (uint64_t)MAX(rows, 1.0),
                              .is_hasty = choice->goal.rows == ABSENT};
}

static tbt_status try_goal(struct choice *choice, uint64_t rows, struct omissions omissions)
{
    choice->goal.rows = rows;
    choice->goal.omissions = omissions;
    choice->goal.omissions.strays = rows != ABSENT;
    struct candidate candidate = candidate_of(choice);
    return trials_measure(choice->trials, &candidate, &choice->size);
}

static bool fits(const struct choice *choice)
{
    return choice->size <= choice->trials->limit;
}

static bool fills(const struct choice *choice, double share)
{
    return fits(choice) && (double)choice->size >= (double)choice->trials->limit * share;
}

typedef tbt_status amount_trial(struct choice *choice, uint64_t amount);

/* Leaves the best goal that fitted, or the last if none did. */
static tbt_status search(struct choice *choice, amount_trial *try_amount, uint64_t most,
                         double guess)
{
    struct size_search search =
        size_search_begin(choice->trials->limit, MAX(most, 1), (uint64_t)MIN(guess, (double)most));
    struct choice best = {0};
    while (search.amount) {
        TRY(try_amount(choice, search.amount));
        if (fits(choice) && choice->size >= best.size)
            best = *choice;
        if (fills(choice, near))
            break;
        size_search_learn(&search, choice->size);
    }
    *choice = best.trials ? best : *choice;
    return TBT_OK;
}

static tbt_status try_rows(struct choice *choice, uint64_t rows)
{
    return try_goal(choice, rows, choice->goal.omissions);
}

/* Keeps the smallest of the bulky arguments, up to `bytes` less one. */
static tbt_status try_arguments(struct choice *choice, uint64_t bytes)
{
    struct omissions omissions = choice->goal.omissions;
    const struct histogram *arguments = &choice->survey->bulk.arguments;
    double length = histogram_threshold(arguments, arguments->total - (bytes - 1));
    omissions.arguments_from = MAX(length, (double)BULKY_ARGUMENTS);
    return try_goal(choice, choice->goal.rows, omissions);
}

/* Once all events are known to fit without their bulk, which took `lean_size`. What fits as it is
 * stays so, unless it is for a viewer, which needs spans that nest. */
static tbt_status keep_all_events(struct choice *choice, struct omissions lean, uint64_t lean_size)
{
    const struct row_survey *survey = choice->survey;
    uint64_t all = survey_thinnable_rows(survey);
    TRY(try_goal(choice, survey->session->settings.compat ? all : ABSENT, (struct omissions){0}));
    if (fits(choice))
        return TBT_OK;
    struct omissions with_arguments = lean;
    with_arguments.arguments_from = 0;
    if (survey->bulk.bytes[CONTENT_SOURCES] || lean.profile || lean.values_from)
        TRY(try_goal(choice, all, with_arguments));
    if (fits(choice))
        return TBT_OK;
    choice->goal.rows = all;
    choice->goal.omissions = lean;
    return search(choice, try_arguments, survey->bulk.arguments.total + 1,
                  near * (double)(choice->trials->limit - lean_size));
}

static tbt_status choose_with(struct choice *choice, struct omissions lean)
{
    uint64_t limit = choice->trials->limit;
    const tbt_format *format = choice->trials->format;
    bool is_dense = format->plain || format->flags & FORMAT_BINARY;
    uint64_t room = MIN(limit / TOTALS_SHARE, (uint64_t)MOST_TOTALS_ROOM);
    choice->goal.totals_room =
        MIN(room * (is_dense ? GUESSED_COMPRESSION : 1), (uint64_t)MOST_TOTALS_ROOM);

    TRY(try_goal(choice, ABSENT, lean));
    uint64_t lean_size = choice->size;
    if (fits(choice)) {
        TRY(keep_all_events(choice, lean, lean_size));
        if (fits(choice))
            return TBT_OK;
    }
    uint64_t all = survey_thinnable_rows(choice->survey);
    choice->goal.omissions = lean;
    TRY(search(choice, try_rows, all,
               (double)all * (double)limit / (double)MAX(lean_size, 1) / guessed_growth));
    if (fits(choice))
        return TBT_OK;
    choice->goal.totals_room = 0;
    TRY(try_rows(choice, 1));
    return fits(choice) ? search(choice, try_rows, all, 1) : TBT_OK;
}

/* Adds what would crowd out the events. */
static tbt_status omit_crowding(struct choice *choice, struct omissions *omissions)
{
    const uint64_t *bytes = choice->survey->bulk.bytes;
    uint64_t limit = choice->trials->limit;
    uint64_t values = bytes[CONTENT_VALUE] + bytes[CONTENT_TOTALS];
    uint64_t profile = bytes[CONTENT_PROFILE] + bytes[CONTENT_FRAMES];
    uint64_t large = MAX(limit / LARGE_VALUE_SHARE, (uint64_t)SMALLEST_LARGE_VALUE);
    if (values + profile < large)
        return TBT_OK;
    TRY(try_goal(choice, 1, *omissions));
    if (choice->size > limit / CROWDING_SHARE && values >= large) {
        omissions->values_from = large;
        TRY(try_goal(choice, 1, *omissions));
    }
    omissions->profile = choice->size > limit / CROWDING_SHARE && profile >= large;
    return TBT_OK;
}

/* The smallest kind of data that there is, and that is not among those in `tried`, which it joins;
 * KIND_SPAN if there is none. */
static enum row_kind next_kind(const struct choice *choice, unsigned *tried)
{
    const uint64_t *bytes = choice->survey->bulk.kind_bytes;
    enum row_kind smallest = KIND_SPAN;
    for (enum row_kind kind = KIND_SCHEDULING; kind < KIND_COUNT; kind++) {
        if (bytes[kind] && !(*tried & 1U << kind) && (!smallest || bytes[kind] < bytes[smallest]))
            smallest = kind;
    }
    *tried |= 1U << smallest;
    return smallest;
}

/* Where even the fewest spans do not fit beside the other kinds of data, only those stay that leave
 * the spans room. */
static tbt_status omit_kinds(struct choice *choice, struct omissions *omissions)
{
    if (!next_kind(choice, &(unsigned){0}))
        return TBT_OK;
    TRY(try_goal(choice, 1, *omissions));
    if (fits(choice))
        return TBT_OK;
    for (enum row_kind kind = KIND_SCHEDULING; kind < KIND_COUNT; kind++)
        omissions->kind_before[kind] = ABSENT;
    unsigned tried = 0;
    for (enum row_kind kind; (kind = next_kind(choice, &tried));) {
        omissions->kind_before[kind] = 0;
        TRY(try_goal(choice, 1, *omissions));
        omissions->kind_before[kind] =
            choice->size > choice->trials->limit / CROWDING_SHARE ? ABSENT : 0;
    }
    return TBT_OK;
}

static tbt_status try_last_rows(struct choice *choice, uint64_t rows)
{
    struct omissions omissions = choice->goal.omissions;
    omissions.kind_before[choice->kind] = choice->survey->rows - rows;
    return try_goal(choice, choice->goal.rows, omissions);
}

/* Room that the spans leave goes back to the kinds. One that does not fit whole keeps its end,
 * where nothing seems to go on for longer than it did. KIND_OTHER may build on its start. */
static tbt_status restore_kinds(struct choice *choice)
{
    unsigned tried = 0;
    for (enum row_kind kind; fits(choice) && (kind = next_kind(choice, &tried));) {
        struct choice fuller = *choice;
        fuller.kind = kind;
        if (choice->goal.omissions.kind_before[kind])
            TRY(try_last_rows(&fuller, fuller.survey->rows));
        *choice = fits(&fuller) ? fuller : *choice;
    }
    tried = 1U << KIND_OTHER;
    for (enum row_kind kind;
         fits(choice) && !fills(choice, well_filled) && (kind = next_kind(choice, &tried));) {
        struct choice fuller = *choice;
        fuller.kind = kind;
        if (choice->goal.omissions.kind_before[kind])
            TRY(search(&fuller, try_last_rows, fuller.survey->rows,
                       (double)fuller.survey->rows / 2));
        *choice = fits(&fuller) ? fuller : *choice;
    }
    return TBT_OK;
}

static tbt_status choose(struct choice *choice)
{
    struct omissions lean = {.sources = true, .arguments_from = BULKY_ARGUMENTS};
    TRY(omit_kinds(choice, &lean));
    struct omissions leanest = lean;
    TRY(omit_crowding(choice, &leanest));
    TRY(choose_with(choice, leanest));

    /* Where the events leave much room, it is better to thin them than to waste that. */
    const struct omissions *made = &choice->goal.omissions;
    if (!fits(choice) || fills(choice, well_filled) || !(made->profile || made->values_from))
        return TBT_OK;
    struct choice fuller = *choice;
    TRY(choose_with(&fuller, lean));
    *choice = fits(&fuller) ? fuller : *choice;
    return TBT_OK;
}

tbt_status fit_timeline(const struct trials *trials, struct tape *tape, struct row_survey *survey,
                        tbt_reader **reader)
{
    struct choice choice = {.trials = trials, .tape = tape, .survey = survey};
    TRY(thinning_prepare(survey));
    TRY(choose(&choice));
    TRY(restore_kinds(&choice));
    if (!fits(&choice))
        return session_fail(survey->session, TBT_BAD_REQUEST,
                            "%s: does not fit in %" PRIu64 " bytes, since as %s it takes %" PRIu64
                            " with the fewest events; names and counters always stay, so allow "
                            "more, or select with --pid or --end",
                            tape->name, trials->limit, trials->format->name, choice.size);
    struct candidate candidate = candidate_of(&choice);
    return trials_open(trials, &candidate, survey->session, reader);
}
