/* The Firefox Profiler's formats: processed and Gecko are read, and processed is written. */
#include "formats/firefox/reading/reader.h"
#include "formats/firefox/writing/writer.h"
#include "formats/registry.h"
#include "libtrace/model/firefox_source.h"

const tbt_format firefox_format = {
    .name = FIREFOX_FORMAT,
    .extensions = {".firefox.json"},
    .flags = FORMAT_FRACTIONS | FORMAT_LABELS,
    .bid = firefox_bid,
    .open = firefox_open,
    .writer = &firefox_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_FLAT | STREAM_ORDERED |
                    STREAM_WEIGHED,
};
