/* Takes directories, hosts of URLs and addresses out of text. */
#ifndef LIBTRACE_STAGES_REDACT_PATHS_H
#define LIBTRACE_STAGES_REDACT_PATHS_H

#include "libtrace/base/bytes.h"

/* The last part of a path or URL, without a query. It is empty for a URL of only a host. */
struct bytes path_last_part(struct bytes path);

/* Is given what stays of a name, piece by piece. Each piece lies within the name, but for an
 * empty one, which stands where an address was. */
struct name_keeper {
    void (*keep)(void *context, struct bytes piece);
    void *context;
};

/* For a name that may hold a path or an address, as in "main (/home/a/b.py:3)". A slash within a
 * word, as in "net/http.Get", starts no path. */
void name_without_places(struct bytes name, struct name_keeper keeper);

#endif
