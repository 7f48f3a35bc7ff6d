/* Modules for which a file was not found, gathered for one message. A zeroed list is empty. */
#ifndef LIBTRACE_STAGES_SYMBOLS_ABSENTEES_H
#define LIBTRACE_STAGES_SYMBOLS_ABSENTEES_H

#include "libtrace/base/map.h"
#include "libtrace/session/session.h"

struct absentees {
    struct map paths; /* strings, and how many samples each has */
    struct buffer text;
};

void absentees_release(struct absentees *absentees);

/* Adds to the samples that suffer for want of the file. */
void absentees_add(struct absentees *absentees, struct catalog *catalog, uint32_t module,
                   uint64_t samples);

static inline bool absentees_any(const struct absentees *absentees)
{
    return absentees->paths.entries.count > 0;
}

/* Lists all their paths under `key` of the report, those with the most samples first, and gives "a,
 * b, c and 4 more". */
const char *absentees_report(struct absentees *absentees, struct catalog *catalog,
                             tbt_report *report, const char *key);

#endif
