/* The names of a split's files. A part is part-NUMBER[-LABEL].EXTENSION. From a pipe, it grows as a
 * draft, PART.part. Then it is written anew as a rewrite, PART.1.part, which takes the part's name
 * before the draft is removed. So at any moment the part or else its draft has all the data. */
#ifndef LIBTRACE_IO_PART_NAME_H
#define LIBTRACE_IO_PART_NAME_H

#include "libtrace/session/session.h"

#define PART_PREFIX "part-"
#define DRAFT_ENDING ".part"
#define REWRITE_ENDING ".1.part"

enum {
    PART_DIGITS = 7
};

/* Whether the last name in the path starts as a part's does. */
bool part_name_number(const char *path, size_t *number);

/* For a draft or a rewrite, the path of its part, which lives as long as the session. Else NULL. */
const char *part_name_finished(tbt_session *session, const char *path);

/* Whether this is a draft or a rewrite whose data another file has. */
bool part_is_superseded(tbt_session *session, const char *path);

#endif
