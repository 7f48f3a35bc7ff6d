/* What the parts of the redact stage share. Each makes new entries from what may stay of the old.
 */
#ifndef LIBTRACE_STAGES_REDACT_REDACTOR_H
#define LIBTRACE_STAGES_REDACT_REDACTOR_H

#include <regex.h>

#include "libtrace/model/batch.h"
#include "libtrace/stages/redact/pseudonyms.h"

/* All text that stays is of one of these kinds. */
enum text_kind {
    TEXT_FUNCTION,
    TEXT_SPAN,
    TEXT_MODULE,
    TEXT_FILE,
    TEXT_TASK,
    TEXT_CATEGORY,
    TEXT_KEY,
    TEXT_EVENT,
    TEXT_MACHINE,
    TEXT_KIND_COUNT,
};

/* What the input was found to have, and the output lacks. */
enum removal {
    REMOVED_SNAPSHOTS,
    REMOVED_PAYLOADS,
    REMOVED_RECORDS,
    REMOVED_COMMAND,
    REMOVED_HOST,
    REMOVED_PROPERTIES,
    REMOVED_DIRECTORIES,
    REMOVED_ADDRESSES,
    REMOVED_LABELS,
    REMOVED_ARGUMENTS,
    REMOVED_LOSS_TEXTS,
    REMOVED_BUILD_IDS,
    REMOVED_NAMES,
    REMOVED_MATCHES,
    REMOVAL_COUNT,
};

struct pattern {
    regex_t compiled;
    const char *text; /* it lives as long as the catalog */
    bool has_matched;
};

struct marked_text {
    struct buffer text;
    struct buffer marks; /* 1 for each byte that has matched, and else 0 */
};

struct redactor {
    struct catalog *catalog;
    bool hides_names;
    ARRAY(struct pattern) patterns;
    struct pseudonyms pseudonyms;
    unsigned removed; /* a bit for each removal */
    unsigned kept;    /* likewise for each kind of text */
    bool keeps_build_ids;

    /* From the old numbers to the new. */
    struct map texts;
    struct map runs;
    struct map events;
    struct map modules;
    struct map symbols;
    struct map namesakes; /* how many modules have each new name */
    struct map strays;    /* addresses whose distance into their module is unknown */

    struct buffer text;
    struct marked_text original;
    struct marked_text plain;
    struct buffer replaced;
    struct buffer unescaped;
    struct buffer members;
    struct buffer arguments;
};

static inline void redactor_note(struct redactor *redactor, enum removal removal, bool is_so)
{
    redactor->removed |= (unsigned)is_so << removal;
}

/* wording.c. The first gives what stays of the text, until the next call; the second a string. */
struct bytes redact_text(struct redactor *redactor, enum text_kind kind, struct bytes text);
uint32_t redact_string(struct redactor *redactor, enum text_kind kind, uint32_t string);

/* An id may be an address or a hash of text. Equal ones of a recording stay equal. */
uint64_t redact_id(const struct redactor *redactor, uint64_t recording, uint64_t id);

/* runs.c. The last brings the new events up to date with what has been learnt of the old. */
uint32_t redact_run(struct redactor *redactor, uint32_t run);
uint32_t redact_description(struct redactor *redactor, uint32_t run);
uint32_t redact_event(struct redactor *redactor, uint32_t event);

/* Takes over what has been learnt of the events up to this batch, or up to the end if it is NULL.
 */
void redact_follow_events(struct redactor *redactor, const tbt_batch *batch);

/* frames.c. It gives a frame of `to`. */
uint32_t redact_frame(struct redactor *redactor, const tbt_batch *from, const struct frame *frame,
                      enum text_kind kind, tbt_batch *to);

/* arguments.c. The first gives source bytes in `to`, for a row of a JSON trace. The second adds the
 * whole numbers among `members`, each of which stands after a comma, as labels. */
struct span redact_trace_source(struct redactor *redactor, const tbt_batch *from,
                                const struct sample *row, tbt_batch *to);
void redact_members_as_labels(struct redactor *redactor, struct bytes members, tbt_batch *to,
                              struct sample *row);

#endif
