/* Reads the keys beside the events, in pieces that need little memory. */
#ifndef FORMATS_TRACE_JSON_READING_TOP_LEVEL_H
#define FORMATS_TRACE_JSON_READING_TOP_LEVEL_H

#include "formats/trace_json/reading/state.h"

/* The step at a key of the top object. */
void trace_take_key(struct trace_reader *trace);

/* The step within a large value. */
void trace_take_piece(struct trace_reader *trace);

#endif
