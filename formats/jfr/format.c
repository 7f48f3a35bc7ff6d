/* The recordings of the JDK's Flight Recorder, which async-profiler writes too. */
#include "formats/jfr/reading/reader.h"
#include "formats/jfr/writing/writer.h"
#include "formats/registry.h"
#include "libtrace/model/chunk_source.h"

const tbt_format jfr_format = {
    .name = JFR_FORMAT,
    .extensions = {".jfr"},
    .flags = FORMAT_BINARY | FORMAT_LABELS,
    .bid = jfr_bid,
    .open = jfr_open,
    .bid_directory = jfr_bid_directory,
    .reads_member = jfr_is_chunk_name,
    .open_directory = jfr_open_directory,
    .writer = &jfr_writer_ops,
};
