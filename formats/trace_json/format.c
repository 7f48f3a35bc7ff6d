/* Trace-event JSON, as Chrome, PyTorch and many others write it. */
#include "formats/registry.h"
#include "formats/trace_json/reading/reader.h"
#include "formats/trace_json/writing/writer.h"
#include "libtrace/model/trace_source.h"

const tbt_format trace_json_format = {
    .name = TRACE_JSON_FORMAT,
    .extensions = {".trace.json"},
    .flags = FORMAT_LABELS,
    .bid = trace_json_bid,
    .open = trace_json_open,
    .writer = &trace_json_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_NESTED,
};
