/* SipHash-2-4 by Aumasson and Bernstein: a keyed hash that cannot be foretold without the key. */
#ifndef LIBTRACE_BASE_SIPHASH_H
#define LIBTRACE_BASE_SIPHASH_H

#include "libtrace/base/bytes.h"

/* The 16 bytes of a key, as two little-endian numbers. */
struct siphash_key {
    uint64_t low;
    uint64_t high;
};

uint64_t siphash(struct siphash_key key, struct bytes message);

#endif
