/* The number at the end of a folded line, which may have a sign, a fraction and an exponent. */
#ifndef FORMATS_FOLDED_COUNT_H
#define FORMATS_FOLDED_COUNT_H

#include "libtrace/base/bytes.h"

/* Its magnitude is `digits` times 10 to the `exponent`. A whole number's exponent is not negative.
 */
struct folded_count {
    uint64_t digits;
    int exponent;
    bool is_negative;
};

/* False for what is no number, and for "1,000", whose comma may or may not part thousands. */
bool folded_count_parse(struct bytes word, struct folded_count *count);

/* The magnitude in units of 10 to the minus `decimals`, rounded; UINT64_MAX if it does not fit. */
uint64_t folded_count_scale(struct folded_count count, unsigned decimals);

#endif
