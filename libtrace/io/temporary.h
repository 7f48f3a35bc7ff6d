/* Files under $TMPDIR that have no name, and so cannot outlive the job. */
#ifndef LIBTRACE_IO_TEMPORARY_H
#define LIBTRACE_IO_TEMPORARY_H

#include "libtrace/session/session.h"

TBT_MUST_CHECK tbt_status temporary_open(tbt_session *session, int *descriptor);
TBT_MUST_CHECK tbt_status temporary_fail(tbt_session *session);

#endif
