/* The ways in which files get damaged, and reading a damaged file back. */
#ifndef TESTS_SUPPORT_INJURY_H
#define TESTS_SUPPORT_INJURY_H

#include "tests/support/streams.h"

enum injury {
    INJURY_NOISE,
    INJURY_ZEROS,
    INJURY_DELETION,
    INJURY_INSERTION,
    INJURY_KINDS,
};

struct buffer copy_of(struct bytes bytes);

/* Replaces `length` bytes, or as many as there are. */
void splice_bytes(struct buffer *file, size_t offset, size_t length, struct bytes replacement);
void injure(struct buffer *file, enum injury kind, size_t offset, size_t length,
            struct random *random);

/* What reading gave, with salvage on and without looking at any binary. */
struct rescue {
    tbt_status status;
    struct fingerprints samples; /* in the stream's order */
    size_t read_count;           /* how many those were, also after rescue_release */
    uint64_t places;             /* of damage */
    uint64_t lost;
    bool is_loss_known;
    char kinds[256]; /* of the places, separated by spaces */
};

struct rescue rescue_files(const char *const *paths, size_t count);
struct rescue rescue_bytes(struct bytes file);
void rescue_release(struct rescue *rescue);

/* Converts with salvage on and no symbols. */
tbt_status convert_file(const char *from, const char *format, const char *to);

/* Of the rescued samples, how many are not among the sorted originals, with the same weight. */
size_t count_invented(const struct rescue *rescue, const struct fingerprints *originals);

/* Samples, names and order must all agree. */
bool is_whole(const struct rescue *rescue, const struct rescue *original);

#endif
