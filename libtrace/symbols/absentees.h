/* The modules whose files were not found, gathered for one message. A zeroed list is empty. */
#ifndef LIBTRACE_SYMBOLS_ABSENTEES_H
#define LIBTRACE_SYMBOLS_ABSENTEES_H

#include "libtrace/base/map.h"
#include "libtrace/pipeline/session.h"

struct absentees {
    struct map paths; /* strings */
    struct buffer text;
};

void absentees_release(struct absentees *absentees);
void absentees_add(struct absentees *absentees, struct catalog *catalog, uint32_t module);

static inline bool absentees_any(const struct absentees *absentees)
{
    return absentees->paths.entries.count > 0;
}

/* Lists all their paths under `key` of the report, and gives "a, b, c and 4 more". */
const char *absentees_report(struct absentees *absentees, struct catalog *catalog,
                             tbt_report *report, const char *key);

#endif
