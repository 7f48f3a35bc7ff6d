/* The files of a directory that a split may be filling while it is read. */
#ifndef FORMATS_OPENING_MEMBERS_H
#define FORMATS_OPENING_MEMBERS_H

#include "libtrace/io/input.h"
#include "libtrace/pipeline/reader.h"

struct member_paths {
    ARRAY(const char *) of;
};

/* Takes out the parts whose marks show that the selection needs nothing of them. The earliest and
 * the latest part stay, since windows count from the ends of the run. */
void members_drop_unneeded(const tbt_session *session, struct member_paths *paths);

/* Opens the file, or the part that has replaced it if it was a draft. Leaves NULL if it is gone. */
TBT_MUST_CHECK tbt_status member_open(tbt_session *session, const char *path, struct input **input);

/* Where `input` is a draft whose writer is alive, adds a stage for which its end is no damage. */
TBT_MUST_CHECK tbt_status member_excuse_growth(const struct input *input, tbt_reader **reader);

#endif
