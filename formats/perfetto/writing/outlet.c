/* Compression is zlib's, which every version of Perfetto reads. */
#include "formats/perfetto/writing/outlet.h"

#include <zlib.h>

enum {
    HELD_SIZE = 256 * KIB, /* Perfetto wants a compressed packet to stay under 512 KB */
    LEVEL = 3,
};

void outlet_start(struct outlet *outlet, struct output *output)
{
    outlet->output = output;
    outlet->out = &output->pending;
}

void outlet_release(struct outlet *outlet)
{
    buffer_release(&outlet->held);
    buffer_release(&outlet->packed);
}

void outlet_compress(struct outlet *outlet)
{
    outlet->out = &outlet->held;
}

void outlet_flush(struct outlet *outlet)
{
    struct buffer *pending = &outlet->output->pending;
    pending->failed |= outlet->held.failed;
    if (!outlet->held.length)
        return;
    uLongf length = compressBound(outlet->held.length);
    if (buffer_reserve(&outlet->packed, length) &&
        compress2(outlet->packed.data, &length, outlet->held.data, outlet->held.length, LEVEL) ==
            Z_OK) {
        size_t start = wire_open(pending, TRACE_PACKET);
        wire_put_bytes(pending, PACKET_ZLIB, bytes_of(outlet->packed.data, length));
        wire_close(pending, start);
    } else {
        pending->failed = true;
    }
    outlet->held.length = 0;
}

static void note_packet(struct outlet *outlet)
{
    outlet->has_packets = true;
    if (outlet->held.length >= HELD_SIZE)
        outlet_flush(outlet);
}

void outlet_close(struct outlet *outlet)
{
    wire_close(outlet->out, outlet->start);
    note_packet(outlet);
}

void outlet_put(struct outlet *outlet, struct bytes framed)
{
    buffer_put(outlet->out, framed);
    note_packet(outlet);
}
