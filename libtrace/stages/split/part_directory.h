/* The directory that split fills: the parts' names, and what becomes of earlier parts.
 *
 * From a file, parts wait under provisional names until all are written, so that a failure leaves
 * the directory as it was. From a pipe, each gets its name at once. */
#ifndef LIBTRACE_STAGES_SPLIT_PART_DIRECTORY_H
#define LIBTRACE_STAGES_SPLIT_PART_DIRECTORY_H

#include "libtrace/io/output.h"
#include "libtrace/stages/split/earlier_parts.h"

struct waiting_part {
    uint32_t path; /* string: the final one */
    ino_t inode;   /* 0 until it is written */
};

struct part_directory {
    tbt_session *session;
    const char *path;
    const char *extension;
    int lock; /* a descriptor of the directory */
    bool was_made;
    struct stat made;
    bool is_live;
    struct earlier_parts earlier;
    ARRAY(struct waiting_part) waiting;
    size_t count;
    size_t number; /* in the last part's name */
    struct buffer text;
};

/* Both strings are borrowed. Release the directory whether this succeeds or not. */
TBT_MUST_CHECK tbt_status part_directory_open(struct part_directory *directory,
                                              tbt_session *session, const char *path,
                                              const char *extension);

/* Removes the parts that still wait. Also takes a zeroed directory. */
void part_directory_release(struct part_directory *directory);

/* Where to write the next part, until the next call. `label` may be empty, and holds any bytes. */
TBT_MUST_CHECK tbt_status part_directory_next(struct part_directory *directory, struct bytes label,
                                              const char **path);

/* Marks that part as one, once its output is committed. */
void part_directory_adopt(struct part_directory *directory, const struct output *output);

/* Removes the earlier parts, and gives the new ones their names. */
TBT_MUST_CHECK tbt_status part_directory_publish(struct part_directory *directory);

#endif
