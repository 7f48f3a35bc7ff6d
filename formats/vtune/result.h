/* A VTune result directory of any collector, and the sample files that are not supported. */
#ifndef FORMATS_VTUNE_RESULT_H
#define FORMATS_VTUNE_RESULT_H

#include "libtrace/pipeline/format.h"

enum bid vtune_bid_result(const char *path);
TBT_MUST_CHECK tbt_status vtune_open_result(tbt_session *session, const char *path,
                                            tbt_reader **reader);

/* Opens one recording of the driverless collector, with the result that it lies in, if any. `path`
 * is its NAME.perf, which need not exist. */
TBT_MUST_CHECK tbt_status vtune_open_recording(tbt_session *session, const char *path,
                                               tbt_reader **reader);

/* The directory that holds a path, which lives as long as the session. */
const char *vtune_parent(tbt_session *session, const char *path);

/* Whether the name is that of a .tb5 or .tb7; and the failure that says what can be done. */
bool vtune_is_unsupported(const char *path);
TBT_MUST_CHECK tbt_status vtune_refuse_unsupported(tbt_session *session, const char *path);

#endif
