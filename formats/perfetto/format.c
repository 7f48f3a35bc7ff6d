/* Perfetto's traces, as Android, Chromium and the programs that use its SDK write them. */
#include "formats/perfetto/reading/reader.h"
#include "formats/perfetto/structure/arguments.h"
#include "formats/perfetto/writing/writer.h"
#include "formats/registry.h"
#include "libtrace/model/trace_source.h"

const tbt_format perfetto_format = {
    .name = PERFETTO_FORMAT,
    .extensions = {".pftrace", ".perfetto-trace"},
    .flags = FORMAT_BINARY | FORMAT_LABELS,
    .bid = perfetto_bid,
    .open = perfetto_open,
    .writer = &perfetto_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_TRACKED,
    .put_arguments = perfetto_put_arguments,
};
