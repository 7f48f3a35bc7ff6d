/* Hashes that are the same on every machine, since run and file ids are made from them. */
#ifndef LIBTRACE_BASE_HASH_H
#define LIBTRACE_BASE_HASH_H

#include "libtrace/base/cursor.h"

static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
    uint64_t mixed = (first ^ (first >> 31)) * 0x9e3779b97f4a7c15U + second;
    mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93U;
    return mixed ^ (mixed >> 32);
}

static inline uint64_t hash_bytes(uint64_t seed, struct bytes bytes)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    uint64_t hash = hash_pair(seed, bytes.length);
    while (cursor_left(&cursor) >= sizeof(uint64_t))
        hash = hash_pair(hash, cursor_u64(&cursor));
    uint64_t tail = 0;
    while (cursor_left(&cursor) > 0)
        tail = tail << 8 | cursor_u8(&cursor);
    return hash_pair(hash, tail);
}

#endif
