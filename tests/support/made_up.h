/* Made-up runs for the tests of the stages, and what can be asked of the streams that they give. */
#ifndef TESTS_SUPPORT_MADE_UP_H
#define TESTS_SUPPORT_MADE_UP_H

#include "tests/support/streams.h"

enum {
    MADE_UP_START = 1000000000, /* the time of the earliest sample */
    MADE_UP_GAP = 100000,       /* between samples */
    MADE_UP_PERIOD = 1000,
    MADE_UP_FIRST_PID = 100,
    MADE_UP_FUNCTIONS = 40,
};

/* A bound and named run of the event "cycles". What is left 0 gives the plainest one. */
struct recipe {
    uint64_t seed; /* also the run's id */
    size_t samples;
    size_t batch_rows;   /* 0: full batches */
    uint64_t delay;      /* added to every time */
    size_t disorder;     /* samples come in reversed stretches of this many */
    uint32_t processes;  /* each has two threads */
    size_t loop;         /* the innermost function goes round so many, instead of being random */
    size_t rare_every;   /* one sample in so many is of the event "faults" */
    unsigned rare_flags; /* of that event */
    size_t record_every; /* a thread name and a native record come before one sample in so many */
    bool has_watermarks;
    bool stalls; /* after each batch */
    bool varies_periods;
    bool has_member; /* "instructions" is counted with "cycles" */
    bool is_histogram;
    bool is_untimed;
};

tbt_reader *made_up_run(tbt_session *session, const struct recipe *recipe);

/* All that a stream held. Weights are keyed by the hashes of names, and 0. */
struct outcome {
    struct fingerprints samples; /* in the stream's order */
    uint64_t count;
    struct map event_weights;
    struct map self_weights;
    struct map inclusive_weights;
    size_t records[RECORD_KIND_COUNT];
    size_t flushes;
    bool is_ordered; /* records and samples together */
};

/* These two also free the reader. */
struct outcome outcome_of(tbt_reader *reader);
tbt_status failure_of(tbt_reader *reader);

struct outcome outcome_of_recipe(const struct recipe *recipe);
void outcome_release(struct outcome *outcome);
uint64_t outcome_weight(const struct outcome *outcome, const char *event);

/* Times, ids, stacks, names and weights must all agree, in any order. */
void require_same_samples(struct outcome *one, struct outcome *other);

bool has_warning(const tbt_session *session, const char *words);

#endif
