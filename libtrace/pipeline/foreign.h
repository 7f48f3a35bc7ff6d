/* Well-known formats that tbtool does not read, so that a refusal can name them. */
#ifndef LIBTRACE_PIPELINE_FOREIGN_H
#define LIBTRACE_PIPELINE_FOREIGN_H

#include "libtrace/session/session.h"

struct foreign_format {
    const char *what;    /* "a zip archive" */
    const char *way_out; /* what to try instead */
};

/* The format whose signature the start of a file has, or NULL. */
const struct foreign_format *foreign_by_signature(struct bytes head);

/* The format that weaker signs suggest, such as the name. Ask it only of what nobody reads. */
const struct foreign_format *foreign_by_guess(struct bytes head, const char *name);
const struct foreign_format *foreign_of_directory(const char *path);

TBT_MUST_CHECK tbt_status foreign_refuse(tbt_session *session, const char *name,
                                         const struct foreign_format *format);

#endif
