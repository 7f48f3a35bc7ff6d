/* Makes track events out of nothing but names, numbers and JSON, on one sequence. */
#ifndef FORMATS_PERFETTO_WRITING_COMPOSER_H
#define FORMATS_PERFETTO_WRITING_COMPOSER_H

#include "formats/perfetto/writing/envelope.h"

struct composer {
    struct envelopes *envelopes;
    struct written_sequence *sequence;
    const struct catalog *catalog;
    uint64_t default_track; /* whose events need not name it */
    uint64_t last_track;
    uint64_t streak; /* of events on that */
    uint64_t
        needed_streak; /* to become the default; it doubles, as each change costs a reader memory */
    struct map tracks; /* by subject: the uuid */
    struct map uuids;  /* those that are taken */
    struct buffer event; /* the fields of the one that is being made */
    struct buffer text;
};

void composer_release(struct composer *composer);

/* The uuid for a subject, which is any hash. It is short, and as a rule the same in every file.
 * `*is_new` says whether it still needs a descriptor. */
uint64_t composer_track(struct composer *composer, uint64_t subject, bool *is_new);

/* The descriptor's other fields are appended to the result, up to composer_close_descriptor. */
struct buffer *composer_open_descriptor(struct composer *composer, uint64_t uuid);
void composer_close_descriptor(struct composer *composer);

/* Begins an event. `type` may be 0, and so may the name and the category, which are strings. */
void composer_begin(struct composer *composer, uint64_t track, enum track_event_type type,
                    uint32_t name, uint32_t category);

/* Add arguments to it: the members of a JSON object, or one of a row's labels. */
void composer_add_arguments(struct composer *composer, struct bytes object);
void composer_add_label(struct composer *composer, const struct label *label);

void composer_finish(struct composer *composer, uint64_t time, const struct row_changes *changes);

#endif
