/* The folded format. */
#include "formats/folded/folded.h"

const tbt_format folded_format = {
    .name = "folded",
    .extensions = {".folded", ".collapsed"},
    .flags = FORMAT_FRACTIONS | FORMAT_NEGATIVES,
    .bid = folded_bid,
    .open = folded_open,
    .writer = &folded_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_FLAT | STREAM_WEIGHED,
};
