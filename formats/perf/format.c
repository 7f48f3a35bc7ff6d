/* Linux perf's perf.data. */
#include "formats/perf/reading/reader.h"
#include "formats/perf/writing/writer.h"
#include "formats/registry.h"

const tbt_format perf_format = {
    .name = "perf",
    .extensions = {".data"},
    .flags = FORMAT_BINARY,
    .bid = perf_bid,
    .open = perf_open,
    .bid_directory = perf_bid_directory,
    .open_directory = perf_open_directory,
    .writer = &perf_writer_ops,
};
