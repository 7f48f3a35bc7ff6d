/* The writer of trace-event JSON: strict, with one event on each line. */
#ifndef FORMATS_TRACE_JSON_WRITING_WRITER_H
#define FORMATS_TRACE_JSON_WRITING_WRITER_H

#include "libtrace/pipeline/writer.h"

extern const struct writer_ops trace_json_writer_ops;

#endif
