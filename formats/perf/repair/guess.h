/* Works out a layout from the records themselves, for a file that has lost its attrs.
 * `evidence` is a stretch of the data, which may start and end anywhere and be damaged. */
#ifndef FORMATS_PERF_REPAIR_GUESS_H
#define FORMATS_PERF_REPAIR_GUESS_H

#include "formats/perf/structure/layout.h"

/* A record that was found by its header alone. */
struct outline {
    uint32_t type;
    struct bytes whole;
};

/* Takes from the evidence each record that stands in a row of several. `*in_row` starts as whether
 * the evidence is known to begin with a record. */
bool next_outline(struct bytes *evidence, bool *in_row, enum byte_order order,
                  struct outline *outline);

bool starts_with_row(struct bytes evidence, enum byte_order order);
size_t longest_row(struct bytes evidence, enum byte_order order);

/* The samples and compressed records, up to `most`. */
size_t count_samples(struct bytes evidence, enum byte_order order, size_t most);

/* The body of the first record of the type, if that comes before the samples; or nothing. */
struct bytes first_body_of(struct bytes evidence, enum byte_order order, uint32_t type);

/* Whether it holds a row of perf records. */
bool holds_records(struct bytes evidence);

enum byte_order guess_order(struct bytes evidence);

/* Whether most of the samples, if there are any, can be read with the layout. */
bool layout_fits(const struct perf_layout *layout, struct bytes evidence);

/* What the start of a pipe-mode stream declares. */
struct preamble {
    size_t length;          /* up to the first sample */
    struct bytes evidence;  /* ends where a further event is declared */
    struct bytes described; /* FEATURE_EVENTS, or nothing */
    bool
        is_late; /* all attrs follow samples, as with --tail-synthesize, and it reaches past them */
    bool is_of_pipe; /* it holds attrs or features */
};

/* Adds the events of the preamble's attr records to the layout. */
struct preamble preamble_read(struct perf_layout *layout, tbt_session *session,
                              struct bytes evidence, bool starts_with_record);

/* Each of these fills an empty layout, and is false if it cannot. */
bool guess_like(struct perf_layout *layout, tbt_session *session, const struct perf_layout *model,
                struct bytes evidence);
bool guess_layout(struct perf_layout *layout, tbt_session *session, struct bytes evidence);

#endif
