/* The source bytes of runs that came from Perfetto.
 *
 * In a file, a packet leans on those before it: for its names, its track and its time. A row does
 * not. It has its packet together with all that the packet needs, so rows can be dropped, sorted
 * and cut like any others, and a writer builds the file's tables anew from the rows that it gets.
 *
 * To give a file back packet for packet, the packets that are not one row each are kept too, as
 * pieces of the kind PIECE_ORIGINAL, and an empty one comes first. They hold only while the rows
 * are all there, unchanged and in order. So they get past no stage that does not promise that. */
#ifndef LIBTRACE_MODEL_PACKET_SOURCE_H
#define LIBTRACE_MODEL_PACKET_SOURCE_H

#include "libtrace/model/trace_source.h"

/* A packet that describes the whole trace is a piece whose key starts so. Its text is a string: a
 * packet source, in hexadecimal. */
#define PACKET_KEY_PREFIX "perfetto."
#define PACKET_EXTENSIONS_KEY PACKET_KEY_PREFIX "extension_descriptor"

/* What `content` is. */
enum packet_content {
    HOLDS_NOTHING = 0,      /* the row is of another origin */
    HOLDS_PACKET = 1,       /* the fields of a TracePacket */
    HOLDS_FTRACE_EVENT = 2, /* those of an FtraceEvent */
    HOLDS_SWITCH = 3,       /* one line of the compact columns, under their field numbers */
    HOLDS_WAKING = 4,
    HOLDS_TREE_ENTRY = 5, /* one process or thread, as a field of a ProcessTree */
    HOLDS_DESCRIPTOR = 6, /* nothing: the row is there for `tracks` or `thread` */
    HOLDS_ENTRY = 7,      /* a field of InternedData whose users are unknown */
    HOLDS_SNAPSHOT = 8,   /* the fields of a ClockSnapshot */
};

enum packet_flag {
    PACKET_IS_ORIGINAL = 1 << 0,      /* `content` is a whole packet of the file */
    PACKET_HAS_TIME = 1 << 1,         /* and needs a timestamp when it is written anew */
    PACKET_LACKS_ARGUMENTS = 1 << 2,  /* thinning has given up its debug annotations */
    PACKET_LACKS_EXTENSIONS = 1 << 3, /* and the fields that PACKET_EXTENSIONS_KEY describes */
};

struct packet_source {
    uint8_t holds;
    uint8_t flags;
    uint32_t machine;
    uint32_t sequence;
    uint32_t clock;          /* the trace's, which the row's time is on */
    uint32_t arguments_size; /* of its debug annotations, with their entries */
    uint64_t skew;           /* what the time to write is later than the row's, modulo 2^64 */

    struct bytes defaults;         /* of its sequence, without the clock */
    struct bytes thread;           /* the ThreadDescriptor of an older writer's sequence */
    struct bytes tracks;           /* descriptors, each as a field of a packet, parents first */
    struct bytes entries;          /* InternedData: what it refers to */
    struct bytes argument_entries; /* likewise, for its debug annotations */
    struct bytes absolutes;        /* fields of a TrackEvent that replace its running values */
    struct bytes content;
};

/* Zeroed for a row of another origin. It points into the batch. */
struct packet_source packet_source_of(const tbt_batch *batch, const struct sample *row);

struct packet_source packet_source_unpack(struct bytes packed);
void packet_source_pack(const struct packet_source *source, struct buffer *out);

/* For a row that has a packet source. */
void packet_source_give_up(tbt_batch *batch, struct sample *row, enum packet_flag lack);

void batch_add_original(tbt_batch *batch, uint32_t run, struct bytes packet);
void batch_drop_originals(tbt_batch *batch);

#endif
