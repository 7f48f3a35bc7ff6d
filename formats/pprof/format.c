/* The pprof format. The input has removed its gzip wrapper before the reader sees it. */
#include "formats/pprof/pprof.h"

const tbt_format pprof_format = {
    .name = "pprof",
    .extensions = {".pb.gz", ".pprof"},
    .flags = FORMAT_BINARY | FORMAT_FRACTIONS | FORMAT_NEGATIVES | FORMAT_LABELS,
    .bid = pprof_bid,
    .open = pprof_open,
    .writer = &pprof_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_FLAT,
};
