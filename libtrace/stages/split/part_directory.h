/* The directory that split fills: the parts' names, and what becomes of earlier parts.
 *
 * From a file, parts wait under provisional names until all are written, so that a failure leaves
 * the directory as it was. From a pipe, each gets its name at once. */
#ifndef LIBTRACE_STAGES_SPLIT_PART_DIRECTORY_H
#define LIBTRACE_STAGES_SPLIT_PART_DIRECTORY_H

#include "libtrace/pipeline/session.h"

struct part_directory {
    tbt_session *session;
    const char *path;
    const char *extension;
    bool was_made;
    bool is_live;
    ARRAY(uint32_t) earlier; /* strings: the paths of the parts that were there */
    ARRAY(uint32_t) waiting; /* strings: the final paths of the parts so far */
    size_t count;
    struct buffer text;
};

/* Both strings are borrowed. Release the directory whether this succeeds or not. */
tbt_status part_directory_open(struct part_directory *directory, tbt_session *session,
                               const char *path, const char *extension);

/* Removes the parts that still wait. Also takes a zeroed directory. */
void part_directory_release(struct part_directory *directory);

/* Where to write the next part, until the next call. `label` may be empty, and holds any bytes. */
tbt_status part_directory_next(struct part_directory *directory, struct bytes label,
                               const char **path);

/* Removes the earlier parts, and gives the new ones their names. */
tbt_status part_directory_publish(struct part_directory *directory);

#endif
