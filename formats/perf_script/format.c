/* The perf-script format: the text that `perf script` prints. */
#include "formats/perf_script/perf_script.h"
#include "formats/registry.h"

static enum bid script_bid(struct bytes head, const char *name)
{
    (void)name;
    return script_survey(head).bid;
}

const tbt_format perf_script_format = {
    .name = "perf-script",
    .extensions = {".perf.txt"},
    .bid = script_bid,
    .open = script_open,
    .writer = &script_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_FLAT | STREAM_ORDERED,
};
