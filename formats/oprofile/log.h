/* What operf.log says of a run. */
#ifndef FORMATS_OPROFILE_LOG_H
#define FORMATS_OPROFILE_LOG_H

#include "libtrace/session/session.h"

struct operf_statistics {
    uint64_t taken;
    uint64_t lost; /* by operf or the kernel */
};

/* The log's last run, or zeros where there is no log. */
TBT_MUST_CHECK tbt_status operf_log_read(tbt_session *session, const char *path,
                                         struct operf_statistics *statistics);

#endif
