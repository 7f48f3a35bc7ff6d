/* Finds the word that a mistyped one was meant to be. */
#ifndef TOOLS_ARGUMENTS_SUGGEST_H
#define TOOLS_ARGUMENTS_SUGGEST_H

#include "tools/tool.h"

/* Set `typed`, and zero the rest. `best` stays NULL unless a candidate is close. */
struct suggestion {
    const char *typed;
    const char *best;
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);

/* Says that there is no such `thing`, as in "command", and what was probably meant. `prefix`, such
 * as "--", is printed before the typed word and the suggested one. */
TBT_MUST_CHECK tbt_status suggestion_complain(const struct suggestion *suggestion,
                                              const char *thing, const char *prefix);

#endif
