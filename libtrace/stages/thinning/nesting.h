/* The open spans of a thread, as its notes are read in order. Spans that overlap are trimmed here,
 * so that all of them nest. */
#ifndef LIBTRACE_STAGES_THINNING_NESTING_H
#define LIBTRACE_STAGES_THINNING_NESTING_H

#include "libtrace/stages/thinning/survey.h"

struct nested_span {
    struct note note;
    struct time_range time; /* after trimming */
    double rank;            /* never above that of the span around it */
};

/* A zeroed one has no open span. */
struct nesting {
    ARRAY(struct nested_span) open; /* the outermost first */
    uint64_t latest_start;
};

/* Where the span starts after trimming. The spans that end by then must be closed before it is
 * opened. One that lies mostly beyond another's end follows that one, and is not its child; the
 * shorter of the two then gives way. */
static inline uint64_t nesting_start(struct nesting *nesting, const struct note *span)
{
    uint64_t start = MAX(span->time, nesting->latest_start);
    if (note_is_unfinished(span))
        return start;
    for (size_t depth = nesting->open.count; depth-- > 0;) {
        struct time_range *other = &nesting->open.items[depth].time;
        if (other->last <= start)
            continue;
        if (other->last >= span->end || other->last - start >= span->end - other->last)
            break;
        if (other->last - other->first < span->end - start)
            other->last = start;
        else
            start = other->last;
    }
    return start;
}

static inline bool nesting_ends_by(const struct nesting *nesting, uint64_t time)
{
    return nesting->open.count && ARRAY_LAST(&nesting->open)->time.last <= time;
}

/* NULL when out of memory, which is recorded in the session. */
static inline const struct nested_span *nesting_open(struct nesting *nesting,
                                                     const struct row_survey *survey,
                                                     const struct note *note, uint64_t start)
{
    if (!ARRAY_RESERVE(&nesting->open, 1)) {
        session_out_of_memory(survey->session);
        return NULL;
    }
    struct nested_span *span = &nesting->open.items[nesting->open.count++];
    *span =
        (struct nested_span){*note, {start, MAX(note->end, start)}, survey_span_rank(survey, note)};
    if (nesting->open.count > 1) {
        span->time.last = MIN(span->time.last, span[-1].time.last);
        span->rank = MIN(span->rank, span[-1].rank);
    }
    nesting->latest_start = start;
    return span;
}

#endif
