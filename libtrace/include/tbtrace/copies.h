/* Finding the copies among many files. */
#ifndef TBTRACE_COPIES_H
#define TBTRACE_COPIES_H

#include <tbtrace/pipeline.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets `firsts[i]` to the index of the first path that `paths[i]` is a copy of and that is no copy
 * itself, or else to `i`. It judges as tbt_are_copies does, without comparing each pair. */
TBT_MUST_CHECK tbt_status tbt_find_copies(tbt_session *session, const char *const *paths,
                                          size_t count, size_t *firsts);

#ifdef __cplusplus
}
#endif

#endif
