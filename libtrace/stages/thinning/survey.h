/* All that thinning has to know about a timeline, gathered once from its rows in any order. */
#ifndef LIBTRACE_STAGES_THINNING_SURVEY_H
#define LIBTRACE_STAGES_THINNING_SURVEY_H

#include "libtrace/stages/thinning/bulk.h"
#include "libtrace/stages/thinning/notes.h"

struct name_total {
    uint64_t spans;
    uint64_t time; /* the sum of their lengths */
    uint64_t instants;
};

/* Rows that stay if their rank is high enough. The rows of a chain have the same. */
struct ranked_rows {
    struct notes notes;
    struct histogram ranks;
};

struct row_survey {
    tbt_session *session;
    uint64_t rows;
    uint64_t exempt_rows;   /* those that are never thinned */
    uint64_t sample_rows;   /* among those, the ones that are no part of a timeline */
    uint64_t counter_rows;  /* which have a note for each of their series */
    uint64_t inexact_below; /* an earlier thinning has left only spans of this length exact */
    uint32_t json_run;      /* the first that came from a trace; 0 if none did */
    bool has_timeline;
    bool has_flows;
    struct time_range time;
    ARRAY(struct name_total) names; /* by string */
    struct bulk bulk;

    struct notes threads;        /* the spans and the steps of flows, by thread */
    struct histogram span_ranks; /* of the rows of spans */
    struct notes counters;       /* by series */
    struct ranked_rows instants;
    struct ranked_rows asyncs;
    struct ranked_rows flows;

    /* These wait for survey_finish. */
    struct notes halves; /* begins and ends, by thread */
    struct notes chains; /* async rows by chain, and instants by name */
};

void survey_init(struct row_survey *survey, tbt_session *session);

/* Also takes a zeroed survey. */
void survey_release(struct row_survey *survey);

/* Whether the batch has rows of a timeline, or announces some. */
bool survey_sees_timeline(const tbt_batch *batch);

static inline uint64_t survey_thinnable_rows(const struct row_survey *survey)
{
    return survey->rows - survey->exempt_rows;
}

/* Failures mark the batch, or are recorded in the session. */
void survey_add(struct row_survey *survey, tbt_batch *batch);

/* Pairs begins with ends. After that, chains_rank completes the survey. */
TBT_MUST_CHECK tbt_status survey_finish(struct row_survey *survey);

/* Whether the row stays without a verdict: names and other states, profile data, samples,
 * and kinds of data such as scheduling. */
bool survey_exempts(const tbt_batch *batch, const struct sample *row);

/* A span's rank is a little above its length, by a varying amount, so that a threshold can fall
 * among spans of one length. One that never ends shows where a program hung, and ranks highest. */
static inline double survey_span_rank(const struct row_survey *survey, const struct note *span)
{
    uint64_t length = span->end - (note_is_unfinished(span) ? survey->time.first : span->time);
    return ((double)length + 1) * (1 + notes_chance(&survey->threads, span->row) / 8);
}

#endif
