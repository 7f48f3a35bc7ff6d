/* Two rounds for each word of the message, and four to finish. */
#include "libtrace/base/siphash.h"

#include "libtrace/base/cursor.h"

static uint64_t rotated(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static void stir(uint64_t state[4], unsigned rounds)
{
    for (; rounds > 0; rounds--) {
        state[0] += state[1];
        state[2] += state[3];
        state[1] = rotated(state[1], 13) ^ state[0];
        state[3] = rotated(state[3], 16) ^ state[2];
        state[0] = rotated(state[0], 32) + state[3];
        state[2] += state[1];
        state[1] = rotated(state[1], 17) ^ state[2];
        state[3] = rotated(state[3], 21) ^ state[0];
        state[2] = rotated(state[2], 32);
    }
}

static void absorb(uint64_t state[4], uint64_t word)
{
    state[3] ^= word;
    stir(state, 2);
    state[0] ^= word;
}

uint64_t siphash(struct siphash_key key, struct bytes message)
{
    uint64_t state[4] = {key.low ^ 0x736f6d6570736575U, key.high ^ 0x646f72616e646f6dU,
                         key.low ^ 0x6c7967656e657261U, key.high ^ 0x7465646279746573U};
    struct cursor cursor = cursor_over(message, ORDER_LITTLE);
    while (cursor_left(&cursor) >= sizeof(uint64_t))
        absorb(state, cursor_u64(&cursor));
    uint64_t last = (uint64_t)message.length << 56;
    for (unsigned shift = 0; cursor_left(&cursor) > 0; shift += 8)
        last |= (uint64_t)cursor_u8(&cursor) << shift;
    absorb(state, last);
    state[2] ^= 0xff;
    stir(state, 4);
    return state[0] ^ state[1] ^ state[2] ^ state[3];
}
