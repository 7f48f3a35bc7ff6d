/* Suggestions by edit distance. */
#include "tools/arguments/suggest.h"

#include <string.h>

#include "tools/printing/print.h"

enum {
    LONGEST_WORD = 32
};

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

/* Insertions, deletions, changes and swaps of neighbours each count as one. */
static size_t edit_distance(const char *one, const char *other)
{
    size_t rows = strnlen(one, LONGEST_WORD);
    size_t columns = strnlen(other, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + (one[i - 1] != other[j - 1]));
            if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(suggestion->typed);
    bool abbreviates = length >= 3 && strncmp(candidate, suggestion->typed, length) == 0;
    size_t distance = abbreviates ? 1 : edit_distance(suggestion->typed, candidate);
    if (distance > (length > 4 ? 2 : 1) || (suggestion->best && distance >= suggestion->distance))
        return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}

tbt_status suggestion_complain(const struct suggestion *suggestion, const char *thing,
                               const char *prefix)
{
    if (suggestion->best)
        return complain(TBT_BAD_REQUEST, "there is no %s '%s%s'; did you mean '%s%s'?", thing,
                        prefix, suggestion->typed, prefix, suggestion->best);
    return complain(TBT_BAD_REQUEST, "there is no %s '%s%s'; 'tbtool --help' shows what there is",
                    thing, prefix, suggestion->typed);
}
