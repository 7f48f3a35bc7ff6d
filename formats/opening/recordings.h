/* Finds the recordings that a path stands for. */
#ifndef FORMATS_OPENING_RECORDINGS_H
#define FORMATS_OPENING_RECORDINGS_H

#include "libtrace/session/session.h"

/* A zeroed one is empty. */
struct recordings {
    ARRAY(const char *) paths; /* which live as long as the session */
    uint64_t passed_over;
    bool has_directory; /* some were found in one */
};

/* What becomes of a directory that has only flight recordings, named as no repository names them.
 */
enum flight_recordings {
    FLIGHTS_TOGETHER, /* it is one recording, whose reader puts the chunks in order */
    FLIGHTS_APART,
};

/* Adds the recordings in a directory, in the order of their names, with numbers by their value.
 * Any other path is added as it is: a file, a tool's result, or a directory without recordings. */
TBT_MUST_CHECK tbt_status recordings_add(tbt_session *session, const char *path,
                                         enum flight_recordings flights, struct recordings *found);

#endif
