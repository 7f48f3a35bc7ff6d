/* What a packet has beside its payload, and the state of the sequences that this builds up.
 *
 * Track events count their time on from the one before. So that damage costs little, a sequence
 * says its time outright every so often, and now and then starts afresh. */
#ifndef FORMATS_PERFETTO_WRITING_ENVELOPE_H
#define FORMATS_PERFETTO_WRITING_ENVELOPE_H

#include "formats/perfetto/writing/outlet.h"
#include "libtrace/base/map.h"

/* What a reader of the file knows of a sequence so far. */
struct written_sequence {
    uint32_t machine;
    uint32_t id;
    bool has_begun;
    bool counts_time;        /* its default clock is the incremental one */
    bool counts_nanoseconds; /* since the first time that was no whole microsecond */
    uint64_t now;            /* on that clock */
    uint32_t since_snapshot;
    uint32_t since_reset;
    struct buffer defaults;
    struct buffer thread;
    struct buffer lasting;  /* entries whose users are unknown, which a reset must restate */
    struct map lasting_ids; /* by table and id */
    struct map entries;     /* by table and id, a hash of each; or by table and text, an id */
};

struct envelopes {
    struct outlet outlet;
    struct map numbers; /* by machine and id: the index in `sequences`, plus 1 */
    ARRAY(struct written_sequence *) sequences;
    struct map clocks;     /* by machine, where that is not the boot clock */
    struct buffer entries; /* for the next packet, which defines them */
    bool failed;
};

void envelopes_release(struct envelopes *envelopes);

/* Made if it is new; NULL when out of memory. */
struct written_sequence *envelopes_sequence(struct envelopes *envelopes, uint32_t machine,
                                            uint32_t id);

/* Says which clock the machine's times are on, unless that has been said. */
void envelopes_name_clock(struct envelopes *envelopes, struct written_sequence *sequence,
                          uint32_t clock);

/* Says what another clock read at that time. */
void envelopes_tie_clock(struct envelopes *envelopes, const struct written_sequence *sequence,
                         uint32_t clock, uint64_t reading, uint64_t time);

/* The steps to a packet that leans on its sequence, in their order. Each may write packets. */

/* Resets the sequence if that is due. */
void envelope_refresh(struct envelopes *envelopes, struct written_sequence *sequence);

/* Adds those fields of InternedData to `entries` that the sequence lacks. It is reset if it knows
 * any of their ids by another meaning. */
void envelope_need_entries(struct envelopes *envelopes, struct written_sequence *sequence,
                           struct bytes some, struct bytes more);

void envelope_need_defaults(struct envelopes *envelopes, struct written_sequence *sequence,
                            struct bytes defaults, bool counts_time);

/* `descriptor` is an older writer's ThreadDescriptor. */
void envelope_need_thread(struct envelopes *envelopes, struct written_sequence *sequence,
                          struct bytes descriptor);

/* Opens a packet, as outlet_open does, and writes its envelope. `time` may be ABSENT. */
struct buffer *envelope_open(struct envelopes *envelopes, struct written_sequence *sequence,
                             uint64_t time);

/* Likewise for a packet that leans on nothing. */
struct buffer *envelope_open_plain(struct envelopes *envelopes,
                                   const struct written_sequence *sequence, uint64_t time);

#endif
