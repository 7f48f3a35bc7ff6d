/* Gathers the pieces of the keys beside the events, which are written last. What is much waits in a
 * temporary file. */
#ifndef FORMATS_TRACE_JSON_WRITING_KEYS_H
#define FORMATS_TRACE_JSON_WRITING_KEYS_H

#include "libtrace/base/map.h"
#include "libtrace/io/output.h"
#include "libtrace/model/trace_source.h"

/* Zeroed is empty. */
struct top_keys {
    ARRAY(struct top_key) of;
    struct map numbers; /* by recording and document, and a hash of the key; from 1 */
    struct map seen;    /* the pieces without a time, and the stack frames */
    size_t held;        /* bytes in memory */
    int descriptor;
    uint64_t file_size; /* 0 while there is no file */
};

void top_keys_release(struct top_keys *keys);

/* `recording` is the id of the piece's run. */
TBT_MUST_CHECK tbt_status top_keys_add(struct top_keys *keys, tbt_session *session,
                                       uint64_t recording, struct trace_piece piece, bool has_time);

/* Writes each key after a comma: as a member, or in a bare array as a metadata event. A key that
 * several recordings have gets a number from the second on. */
TBT_MUST_CHECK tbt_status top_keys_write(struct top_keys *keys, struct output *output,
                                         bool as_events);

#endif
