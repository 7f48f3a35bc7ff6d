/* Tells the parts of an earlier split from other files whose names look like a part's. */
#ifndef LIBTRACE_STAGES_SPLIT_EARLIER_PARTS_H
#define LIBTRACE_STAGES_SPLIT_EARLIER_PARTS_H

#include "libtrace/io/part_name.h"

struct earlier_part {
    const char *path; /* lives as long as the session */
    struct stat file;
    bool is_ours; /* a split wrote it */
};

struct earlier_parts {
    ARRAY(struct earlier_part) of;
};

/* Adds all files in the directory whose names start like a part's, in the order of their names. */
TBT_MUST_CHECK tbt_status earlier_parts_find(tbt_session *session, const char *directory,
                                             struct earlier_parts *parts);

/* Whether the file of this name is one that a split wrote. */
bool earlier_parts_include(const struct earlier_parts *parts, const char *path);

#endif
