/* The directory that split fills: the parts' names, and what becomes of earlier parts.
 *
 * From a file, parts wait under provisional names until all are written, so that a failure leaves
 * the directory as it was. From a pipe, each gets its name at once. */
#ifndef LIBTRACE_STAGES_SPLIT_PART_DIRECTORY_H
#define LIBTRACE_STAGES_SPLIT_PART_DIRECTORY_H

#include "libtrace/io/output.h"
#include "libtrace/stages/split/ring.h"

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
    bool is_ring;
    struct earlier_parts earlier; /* those that are to be replaced */
    struct ring ring;
    ARRAY(struct waiting_part) waiting;
    size_t count;
    size_t number; /* in the last part's name */
    struct buffer text;
};

/* Both strings are borrowed. Release the directory whether this succeeds or not. */
TBT_MUST_CHECK tbt_status part_directory_open(struct part_directory *directory,
                                              tbt_session *session, const char *path,
                                              const char *extension, draft_salvager *salvage);

/* Removes the parts that still wait. Also takes a zeroed directory. */
void part_directory_release(struct part_directory *directory);

/* Where to write the next part, until the next call. `label` may be empty, and holds any bytes. */
TBT_MUST_CHECK tbt_status part_directory_next(struct part_directory *directory, struct bytes label,
                                              const char **path);

/* Marks that part as one, once its output is committed. */
void part_directory_adopt(struct part_directory *directory, const struct output *output,
                          const struct extent *extent);

/* For a ring from a pipe: counts in a part that has its name, and deletes the oldest ones. `part`
 * is NULL where only the draft has grown. */
TBT_MUST_CHECK tbt_status part_directory_trim(struct part_directory *directory, const char *part,
                                              uint64_t draft_size);

/* Removes the earlier parts, and gives the new ones their names. */
TBT_MUST_CHECK tbt_status part_directory_publish(struct part_directory *directory);

#endif
