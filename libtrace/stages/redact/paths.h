/* Takes directories, hosts of URLs and addresses out of text. */
#ifndef LIBTRACE_STAGES_REDACT_PATHS_H
#define LIBTRACE_STAGES_REDACT_PATHS_H

#include "libtrace/base/buffer.h"

/* The last part of a path or URL, without a query. It is empty for a URL of only a host. */
struct bytes path_last_part(struct bytes path);

/* Appends a name that may hold a path or an address, as in "main (/home/a/b.py:3)". A slash within
 * a word, as in "net/http.Get", starts no path. */
void name_put_without_places(struct buffer *out, struct bytes name);

#endif
