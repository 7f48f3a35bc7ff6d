/* The totals of a stream, which `info` shows and a .tb keeps in its index.
 * Its size does not grow with the number of samples. A zeroed tally needs tally_init. */
#ifndef LIBTRACE_MODEL_TALLY_H
#define LIBTRACE_MODEL_TALLY_H

#include "libtrace/base/map.h"
#include "libtrace/model/batch.h"

enum {
    TIMELINE_BUCKETS = 256
};

struct event_tally {
    uint64_t samples; /* 0 for a member of a counter group */
    uint64_t weight;
    uint64_t shared; /* other events' samples without a time that have a value of this one too */
};

struct process_tally {
    uint64_t samples;
    uint32_t run;
    uint32_t pid;
    uint32_t name; /* string: its latest */
    uint16_t life;
};

/* Bucket i counts the samples for which time >> shift is first + i. */
struct timeline {
    uint64_t first;
    unsigned shift;
    uint64_t samples[TIMELINE_BUCKETS];
};

/* What the content is made of, before any compression. */
struct content_tally {
    uint64_t frames;
    uint64_t snapshot_bytes;
    uint64_t source_bytes; /* of samples */
    uint64_t record_bytes;
};

struct tally {
    uint64_t samples;
    struct time_range time;
    ARRAY(uint32_t) runs;
    ARRAY(struct event_tally) events;      /* by number in the catalog; may be shorter */
    ARRAY(struct process_tally) processes; /* from an index, only the busiest */
    uint64_t process_count;
    uint64_t recorder_lost;  /* samples */
    uint64_t damage_lost;    /* samples, now or in an earlier salvage, as far as they are known */
    uint64_t unknown_losses; /* places that lost an unknown number */
    struct timeline timeline;
    struct content_tally content;
    struct time_range batch_time; /* of the batch that was added last */
    struct map process_numbers;
    ARRAY(uint32_t) depths;
};

void tally_init(struct tally *tally);
void tally_release(struct tally *tally);

/* False when out of memory. */
bool tally_add(struct tally *tally, const tbt_batch *batch);

/* Puts the busiest processes first. Nothing may be added afterwards. */
void tally_rank_processes(struct tally *tally);

#endif
