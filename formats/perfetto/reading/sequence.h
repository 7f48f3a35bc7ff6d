/* What the packets of one writer have said so far, and those after them lean on. */
#ifndef FORMATS_PERFETTO_READING_SEQUENCE_H
#define FORMATS_PERFETTO_READING_SEQUENCE_H

#include "formats/perfetto/reading/clocks.h"
#include "formats/perfetto/structure/fields.h"
#include "libtrace/model/catalog.h"

enum sequence_standing {
    STANDING_UNKNOWN, /* no reset has been seen */
    STANDING_SOUND,
    STANDING_DROPPED, /* the recorder has lost packets since the last reset */
};

struct interned_entry {
    uint32_t offset; /* in the sequence's bytes, of the field of InternedData */
    uint32_t length;
    uint32_t meaning;    /* what a reader has made of it, such as a string; 0 until then */
    uint64_t meaning_in; /* the batch that this holds for, where it does not for all */
    uint64_t gathered;   /* the last call of sequence_gather that took it */
};

/* What an older writer keeps in a ThreadDescriptor, and counts on from there. */
struct old_thread {
    struct buffer descriptor; /* without the running values; empty if there has been none */
    uint32_t pid;
    uint32_t tid;
    uint64_t time_us;
    uint64_t cpu_time_us;
    uint64_t instructions;
};

struct sequence {
    struct clock_scope scope;
    enum sequence_standing standing;
    bool has_defaults;
    bool lacks_defaults; /* they may have been lost, and none that come later stand in */
    uint64_t scouted;    /* the last scouting that has met its reset */

    struct buffer defaults; /* without the clock */
    uint32_t clock;
    uint64_t track;
    ARRAY(uint64_t) extra_tracks;
    struct map running; /* by track: the sum of an incremental counter */
    struct old_thread thread;

    struct map numbers; /* by table and id: the index in `entries`, plus 1 */
    ARRAY(struct interned_entry) entries;
    struct buffer bytes;
    uint64_t gatherings;
    bool failed;
};

/* The entries that a payload needs, each as a field of InternedData. */
struct gathered {
    struct buffer entries;
    struct buffer argument_entries; /* only its debug annotations need these */
};

void sequence_free(struct sequence *sequence);
bool sequence_has_failed(const struct sequence *sequence);

void sequence_reset(struct sequence *sequence);
void sequence_forget_entries(struct sequence *sequence);
void sequence_take_defaults(struct sequence *sequence, struct bytes defaults);

/* For a sequence whose defaults are lost, so that its events do not mix with those of others. */
void sequence_take_unknown_track(struct sequence *sequence);

void sequence_take_thread(struct sequence *sequence, struct bytes descriptor);

/* For a field of InternedData: takes it; says whether its id means something else so far. */
void sequence_define(struct sequence *sequence, const struct wire_field *entry);
bool sequence_contradicts(const struct sequence *sequence, const struct wire_field *entry);

/* The entry, until the next call. One that is missing gets a placeholder. NULL for an undefined id
 * of 0, which means none, and when out of memory. */
struct interned_entry *sequence_entry(struct sequence *sequence, enum interned_table table,
                                      uint64_t id);

/* Its fields, likewise until the next call of sequence_entry. Empty for NULL. */
struct bytes sequence_entry_fields(const struct sequence *sequence,
                                   const struct interned_entry *entry);

/* The text of an entry, as a string of the catalog. */
uint32_t sequence_string(struct sequence *sequence, struct catalog *catalog,
                         enum interned_table table, uint64_t id);

/* Fills `gathered` anew for this field of a packet. */
void sequence_gather(struct sequence *sequence, unsigned packet_field, struct bytes payload,
                     struct gathered *gathered);

#endif
