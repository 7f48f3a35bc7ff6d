/* Where packets go: to the output as they are, or by way of compressed packets. */
#ifndef FORMATS_PERFETTO_WRITING_OUTLET_H
#define FORMATS_PERFETTO_WRITING_OUTLET_H

#include "formats/perfetto/structure/own.h"
#include "libtrace/io/output.h"

struct outlet {
    struct output *output;
    struct buffer *out; /* to which packets are appended: the output's, or `held` */
    struct buffer held;
    struct buffer packed;
    size_t start; /* of the packet that is open */
    bool has_packets;
};

void outlet_start(struct outlet *outlet, struct output *output);
void outlet_release(struct outlet *outlet);

/* Compresses all packets from now on. */
void outlet_compress(struct outlet *outlet);

/* Compresses what is held. */
void outlet_flush(struct outlet *outlet);

/* The packet's fields are appended to the result, up to outlet_close. */
static inline struct buffer *outlet_open(struct outlet *outlet)
{
    outlet->start = wire_open(outlet->out, TRACE_PACKET);
    return outlet->out;
}

void outlet_close(struct outlet *outlet);

/* A whole packet, with its tag and length. */
void outlet_put(struct outlet *outlet, struct bytes framed);

#endif
