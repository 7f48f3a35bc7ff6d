/* The reader of trace-event JSON. doc/traces.md states what it takes, and its limits. */
#ifndef FORMATS_TRACE_JSON_READING_READER_H
#define FORMATS_TRACE_JSON_READING_READER_H

#include "libtrace/pipeline/format.h"

enum bid trace_json_bid(struct bytes head, const char *name);
TBT_MUST_CHECK tbt_status trace_json_open(struct input *input, tbt_reader **reader);

#endif
