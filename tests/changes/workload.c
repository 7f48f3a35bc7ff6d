/* A program of eight functions for check.sh. With an argument, `parse` does half as much again,
 * which is 5% of the whole. */
#include <stdint.h>

enum {
    ROUNDS = 200,
    STEPS_IN_A_PERCENT = 3000,
};

static volatile uint64_t state;

/* Each has its own constant, so that the compiler does not fold them into one. */
#define WORK(name, constant)                                                 \
    __attribute__((noinline)) static void name(int percent)                  \
    {                                                                        \
        uint64_t value = state;                                              \
        for (int i = 0; i < percent * STEPS_IN_A_PERCENT; i++)               \
            value = (value ^ value >> 7) * 0x9e3779b97f4a7c15U + (constant); \
        state = value;                                                       \
    }

WORK(render, 1)
WORK(layout, 2)
WORK(compress, 3)
WORK(parse, 4)
WORK(checksum, 5)
WORK(sort, 6)
WORK(search, 7)
WORK(tidy, 8)

int main(int count, char **arguments)
{
    (void)arguments;
    for (int round = 0; round < ROUNDS; round++) {
        render(30);
        layout(20);
        compress(15);
        parse(count > 1 ? 15 : 10);
        checksum(10);
        sort(8);
        search(5);
        tidy(2);
    }
    return 0;
}
