/* How a merge gets at its inputs. */
#ifndef LIBTRACE_STAGES_ORDER_INPUT_OPENER_H
#define LIBTRACE_STAGES_ORDER_INPUT_OPENER_H

#include "libtrace/pipeline/reader.h"

/* Opens one of the inputs. The caller supplies it, since this stage knows nothing of formats. */
/* It may succeed and leave NULL, for an input that has gone and can be done without. */
typedef tbt_status input_opener(tbt_session *session, const char *path, tbt_reader **reader);

#endif
