/* What every unit test has: registration, a scratch directory, files and seeded randomness.
 *
 * Each file is a suite: `CK_RUN_SUITE=base tests/unit-tests` runs tests/unit/base.c alone. */
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#include <check.h>

#include "libtrace/base/buffer.h"

/* Defines and registers a test. It runs in a process and an empty working directory of its own. */
#define TEST(name)                                                 \
    static void name##_body(void);                                 \
    START_TEST(name)                                               \
    {                                                              \
        name##_body();                                             \
    }                                                              \
    END_TEST                                                       \
    __attribute__((constructor)) static void name##_register(void) \
    {                                                              \
        harness_register(__FILE__, name);                          \
    }                                                              \
    static void name##_body(void)

/* Check's own assertions write to a file on success too, which is slow in a long loop. */
#define REQUIRE(condition, ...)        \
    do {                               \
        if (!(condition))              \
            ck_abort_msg(__VA_ARGS__); \
    } while (0)

#define REQUIRE_OK(session, call) REQUIRE((call) == TBT_OK, "%s", tbt_session_error(session))

void harness_register(const char *file, const TTest *test);

/* The path of a file in fixtures/, until the next call. */
const char *fixture_path(const char *name);

struct buffer read_file(const char *path);
void write_file(const char *path, struct bytes content);

struct random {
    uint64_t state;
};

/* Seeded from $TEST_SEED, or with 1. It prints the seed. */
struct random random_seeded(const char *purpose);
uint64_t random_below(struct random *random, uint64_t bound);

#endif
