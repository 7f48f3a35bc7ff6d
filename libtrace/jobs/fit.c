/* Downsampling to a size. The stream is recorded, written to nowhere at several factors, and then
 * replayed at the best one that fitted. */
#include "libtrace/jobs/fit.h"

#include <inttypes.h>

#include "libtrace/jobs/fit_timeline.h"
#include "libtrace/jobs/marker_budget.h"
#include "libtrace/jobs/prepare.h"
#include "libtrace/stages/bind/bind.h"
#include "libtrace/stages/downsample/replay.h"
#include "libtrace/stages/downsample/size_search.h"

enum {
    GUESSED_SAMPLE_SIZE = 32,
    /* What would take more than one part in so many of the size makes way for samples. */
    BULK_SHARE = 4,
};

/* Sizes are not quite in proportion, so each try at the markers aims a little low. */
#define MARKER_MARGIN 0.9

struct fit {
    tbt_reader base;
    struct trials trials;
    const struct fit_policy *policy;
    struct tape tape;
    ARRAY(uint64_t) bulks;    /* on the tape, for each concession */
    size_t conceded;          /* the omissions among this many concessions are made */
    struct row_survey survey; /* of the tape, if that has a timeline */
    struct marker_budget markers;
    tbt_reader *result;
};

static void add_bulks(void *context, tbt_batch *batch)
{
    struct fit *fit = context;
    for (size_t i = 0; i < fit->bulks.count; i++)
        fit->bulks.items[i] += fit->policy->concessions[i].bulk(batch);
    fit->base.session->catalog->failed |= !marker_budget_note(&fit->markers, batch);
    if (!(fit->base.traits & STREAM_FLAT))
        survey_add(&fit->survey, batch);
}

static tbt_status record_tape(struct fit *fit, tbt_reader *reader, struct tape *tape)
{
    ARRAY_EACH(bulk, &fit->bulks)
        *bulk = 0;
    map_clear(&fit->markers.bulks);
    fit->markers.bulk = 0;
    return tape_record(tape, reader, (struct tape_visitor){add_bulks, fit});
}

static void make_omissions(void *context, tbt_batch *batch)
{
    const struct fit *fit = context;
    marker_budget_apply(&fit->markers, batch);
    for (size_t i = 0; i < fit->conceded; i++) {
        if (fit->policy->concessions[i].omit)
            fit->policy->concessions[i].omit(batch);
    }
}

static tbt_status open_tape(struct fit *fit, tbt_session *session, tbt_reader **reader)
{
    return replay_open(&fit->tape, session, (struct tape_visitor){make_omissions, fit}, reader);
}

/* A reader of about `samples` of the tape's samples. */
static tbt_status open_thinned(void *context, tbt_session *session, uint64_t samples,
                               tbt_reader **reader)
{
    struct fit *fit = context;
    TRY(open_tape(fit, session, reader));
    return fit->policy->thin(reader, (double)MAX(fit->tape.samples, 1) / (double)samples);
}

static tbt_status measure(struct fit *fit, uint64_t samples, uint64_t *size)
{
    return trials_measure(&fit->trials, &(struct candidate){open_thinned, fit, .rows = samples},
                          size);
}

static void announce(const struct fit *fit, const struct concession *concession)
{
    if (concession->severity == TBT_WARNING)
        session_warn(fit->base.session, "%s", concession->message);
    else
        session_note(fit->base.session, "%s", concession->message);
}

static tbt_status record_converted(struct fit *fit, const struct concession *concession,
                                   tbt_reader **reader, struct tape *converted)
{
    TRY(open_tape(fit, fit->base.session, reader));
    TRY(concession->convert(reader));
    TRY(prepare_for_thinning(reader, fit->trials.format));
    return record_tape(fit, *reader, converted);
}

static tbt_status convert_unless_fitting(struct fit *fit, const struct concession *concession)
{
    uint64_t size;
    TRY(measure(fit, MAX(fit->tape.samples, 1), &size));
    if (size <= fit->trials.limit)
        return TBT_OK;
    announce(fit, concession);
    tbt_reader *reader = NULL;
    struct tape converted = {0};
    tbt_status status = record_converted(fit, concession, &reader, &converted);
    tbt_reader_free(reader);
    tape_release(&fit->tape);
    fit->tape = converted;
    return status;
}

/* Leaves out what would crowd out the samples, if the format stores it at all. */
static tbt_status omit_if_large(struct fit *fit, size_t number)
{
    uint64_t share = fit->trials.limit / BULK_SHARE;
    if (fit->bulks.items[number] <= share)
        return TBT_OK;
    size_t before = fit->conceded;
    uint64_t with, without, whole;
    TRY(measure(fit, 1, &with));
    fit->conceded = number + 1;
    TRY(measure(fit, 1, &without));
    fit->conceded = before;
    bool helps = without < with && (with - without > share || with > fit->trials.limit);
    if (!helps)
        return TBT_OK;
    TRY(measure(fit, MAX(fit->tape.samples, 1), &whole));
    fit->conceded = whole > fit->trials.limit ? number + 1 : before;
    return TBT_OK;
}

static tbt_status consider(struct fit *fit, size_t number)
{
    const struct concession *concession = &fit->policy->concessions[number];
    if (fit->bulks.items[number] == 0 ||
        (concession->is_possible && !concession->is_possible(fit->base.session, fit->tape.traits)))
        return TBT_OK;
    return concession->omit ? omit_if_large(fit, number) : convert_unless_fitting(fit, concession);
}

/* Markers get what all the samples leave, or else their share. */
static tbt_status limit_markers(struct fit *fit)
{
    uint64_t limit = fit->trials.limit;
    uint64_t all = MAX(fit->tape.samples, 1);
    uint64_t with, without, whole = limit;
    if (!fit->markers.bulk)
        return TBT_OK;
    TRY(measure(fit, 1, &with));
    if (with <= limit / BULK_SHARE)
        return TBT_OK;
    marker_budget_allow(&fit->markers, 0);
    TRY(measure(fit, 1, &without));
    if (with > without && all <= limit)
        TRY(measure(fit, all, &whole));
    uint64_t room =
        MAX(limit - MIN(whole, limit), MIN(limit / BULK_SHARE, limit - MIN(without, limit)));
    fit->markers.is_limited = with > without + room;
    if (!fit->markers.is_limited)
        return TBT_OK;
    for (double share = 1; with > without + room;) {
        share *= MARKER_MARGIN * (double)room / (double)(with - without);
        marker_budget_allow(&fit->markers, share);
        TRY(measure(fit, 1, &with));
        with = fit->markers.room ? with : without;
    }
    session_warn(fit->base.session,
                 "to make room for samples, the most frequent markers are thinned or left out");
    return TBT_OK;
}

static tbt_status refuse(const struct fit *fit, uint64_t least)
{
    const char *hint = fit->policy->advice(fit->base.session->catalog);
    return session_fail(fit->base.session, TBT_BAD_REQUEST,
                        "%s: does not fit in %" PRIu64 " bytes, since as %s it takes %" PRIu64
                        " with the fewest samples; %s",
                        fit->base.name, fit->trials.limit, fit->trials.format->name, least, hint);
}

static tbt_status search_samples(struct fit *fit, uint64_t *samples)
{
    uint64_t all = MAX(fit->tape.samples, 1);
    struct size_search search =
        size_search_begin(fit->trials.limit, all, fit->trials.limit / GUESSED_SAMPLE_SIZE);
    uint64_t size;
    while (search.amount) {
        TRY(measure(fit, search.amount, &size));
        size_search_learn(&search, size);
    }
    *samples = search.fitting.amount;
    if (*samples == 0)
        return refuse(fit, search.excessive.size);

    /* The search stops when it is near, but size can level off, and then the whole run may fit. */
    while (*samples < all && !search.excessive.amount) {
        uint64_t more = *samples < all / 2 ? 2 * *samples : all;
        TRY(measure(fit, more, &size));
        if (size > fit->trials.limit)
            break;
        *samples = more;
    }
    return TBT_OK;
}

static tbt_status plan(struct fit *fit)
{
    tbt_session *session = fit->base.session;
    const struct fit_policy *policy = fit->policy;
    if (!ARRAY_EXTEND_TO(&fit->bulks, policy->concession_count))
        return session_out_of_memory(session);
    survey_init(&fit->survey, session);
    TRY(record_tape(fit, fit->base.source, &fit->tape));
    TRY(trials_begin(&fit->trials, session));
    if (fit->survey.rows > fit->survey.sample_rows)
        return fit_timeline(&fit->trials, &fit->tape, &fit->survey, &fit->result);
    for (size_t i = 0; i < policy->concession_count; i++)
        TRY(consider(fit, i));
    TRY(limit_markers(fit));
    uint64_t samples;
    TRY(search_samples(fit, &samples));

    for (size_t i = 0; i < fit->conceded; i++) {
        if (policy->concessions[i].omit)
            announce(fit, &policy->concessions[i]);
    }
    return trials_open(&fit->trials, &(struct candidate){open_thinned, fit, .rows = samples},
                       session, &fit->result);
}

static tbt_status fit_next(tbt_reader *reader, tbt_batch **batch)
{
    struct fit *fit = (struct fit *)reader;
    if (!fit->result)
        TRY(plan(fit));
    return tbt_reader_next(fit->result, batch);
}

static void fit_release(tbt_reader *reader)
{
    struct fit *fit = (struct fit *)reader;
    tbt_reader_free(fit->result);
    tape_release(&fit->tape);
    ARRAY_RELEASE(&fit->bulks);
    map_release(&fit->markers.bulks);
    survey_release(&fit->survey);
    trials_release(&fit->trials);
}

tbt_status fit_to_size(tbt_reader **reader, const tbt_format *format, uint64_t size,
                       const struct fit_policy *policy)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct fit), .next = fit_next, .release = fit_release};
    TRY(stage_bind(reader));
    TRY(prepare_tracks_for_thinning(reader));
    TRY(prepare_for_thinning(reader, format));
    struct fit *fit = stage_new(reader, &ops, 0);
    if (!fit)
        return session_out_of_memory((*reader)->session);
    fit->trials.format = format;
    fit->trials.limit = size;
    fit->policy = policy;
    /* Each trial ends in the same stages, and nothing else comes before the writer. */
    return prepare_for_format(reader, format);
}
