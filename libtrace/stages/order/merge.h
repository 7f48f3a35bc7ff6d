/* Reads several inputs as one stream in time order. */
#ifndef LIBTRACE_STAGES_ORDER_MERGE_H
#define LIBTRACE_STAGES_ORDER_MERGE_H

#include "libtrace/pipeline/reader.h"

/* Opens one of the inputs. The caller supplies it, since this stage knows nothing of formats. */
/* It may succeed and leave NULL, for an input that has gone and can be done without. */
typedef tbt_status input_opener(tbt_session *session, const char *path, tbt_reader **reader);

TBT_MUST_CHECK tbt_status merge_open(tbt_session *session, const char *const *paths, size_t count,
                                     input_opener *open, tbt_reader **reader);

#endif
