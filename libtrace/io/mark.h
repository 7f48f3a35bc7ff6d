/* Marks by which a later job knows the files that this library wrote, and so may remove.
 *
 * A mark is an extended attribute, so a directory lists only the files themselves. It holds a hash
 * of the file's name, so it says nothing about a file that the user has copied or renamed. A mark
 * that cannot be set is no failure: the file then only stays. */
#ifndef LIBTRACE_IO_MARK_H
#define LIBTRACE_IO_MARK_H

#include "libtrace/model/extent.h"
#include "libtrace/session/session.h"

struct part_facts {
    bool is_of_ring;
    struct time_range time;
    struct time_range wall; /* none unless all rows have a wall clock */
    uint64_t recording;
};

#define NO_PART_FACTS ((struct part_facts){.time = NO_TIME_RANGE, .wall = NO_TIME_RANGE})

static inline struct part_facts part_facts_of(const struct extent *extent, bool is_of_ring)
{
    return (struct part_facts){is_of_ring, extent->time,
                               extent_is_dated(extent) ? extent->wall : NO_TIME_RANGE,
                               extent->recording};
}

/* For a .part file, whatever it comes to hold. */
void mark_unfinished(const char *path, const struct stat *file);
bool mark_says_unfinished(const char *path, const struct stat *file);
void mark_clear(int descriptor);

/* For a finished part of a split, until it is changed. Its name may gain or lose the ending .part.
 * On a file system without attributes, the mark is a hidden file beside it. */
void mark_part(const tbt_session *session, const char *path, const struct stat *file,
               const struct part_facts *facts);
bool mark_says_part(const char *path, const struct stat *file);

/* What the mark of such a part says, without opening the part. Of others, it says nothing. */
struct part_facts mark_read_facts(const char *path, const struct stat *file);

/* Whether a file has its final name, and still the mark that it had while it was written. */
bool mark_says_just_finished(const char *path, const struct stat *file);

/* Whether the file has any mark, also one that no longer fits it. */
bool mark_is_present(const char *path);

/* Removes a part's hidden file, once the part is gone. */
void mark_forget_part(const char *path, const struct stat *file);

#endif
