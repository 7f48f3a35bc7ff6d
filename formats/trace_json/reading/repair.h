/* Mends what producers get wrong in JSON, where the meaning is certain: control characters, stray
 * bytes, backslashes and quotes that are not escaped, NaN, and a key without its opening quote. */
#ifndef FORMATS_TRACE_JSON_READING_REPAIR_H
#define FORMATS_TRACE_JSON_READING_REPAIR_H

#include "libtrace/base/json.h"

struct json_repair {
    size_t length;     /* of the text that was taken; 0 if it cannot be mended */
    const char *cause; /* the first flaw, as a clause */
};

/* Appends the value that `text` starts with as strict JSON. It is taken for an object's member. */
struct json_repair json_repair(struct bytes text, struct buffer *out);

#endif
