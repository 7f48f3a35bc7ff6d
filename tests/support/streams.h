/* Streams for tests: made up from batches, and reduced to something that can be compared. */
#ifndef TESTS_SUPPORT_STREAMS_H
#define TESTS_SUPPORT_STREAMS_H

#include "libtrace/pipeline/reader.h"
#include "tests/support/harness.h"

/* A reader of these batches, which it takes over. It claims to be of the format tb. */
tbt_reader *reader_of_batches(tbt_session *session, tbt_batch *const *batches, size_t count);

/* A sample as hashes that do not depend on the session. */
struct fingerprint {
    uint64_t time;
    uint64_t weight;
    uint64_t count;
    uint64_t identity; /* time, ids, count, and the stack's addresses */
    uint64_t names;    /* of the event, the thread, and the frames' modules and functions */
    uint64_t event;    /* its name */
};

struct fingerprints {
    ARRAY(struct fingerprint) of;
};

/* Reads to the end, adding a fingerprint for each sample. */
tbt_status fingerprints_take(struct fingerprints *fingerprints, tbt_reader *reader);
void fingerprints_sort(struct fingerprints *fingerprints);

/* Among sorted fingerprints; NULL if there is none. */
const struct fingerprint *fingerprints_find(const struct fingerprints *sorted, uint64_t identity);

#endif
