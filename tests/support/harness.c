/* Runs the registered tests. */
#include "tests/support/harness.h"

#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "libtrace/base/hash.h"

enum {
    MOST_TESTS = 1024,
    TIMEOUT_SECONDS = 300,
};

static struct {
    char suite[64];
    const TTest *test;
} registered[MOST_TESTS];
static size_t registered_count;
static char scratch[PATH_MAX];

void harness_register(const char *file, const TTest *test)
{
    if (registered_count == MOST_TESTS)
        abort();
    const char *name = strrchr(file, '/') + 1;
    snprintf(registered[registered_count].suite, sizeof registered[0].suite, "%.*s",
             (int)strcspn(name, "."), name);
    registered[registered_count++].test = test;
}

const char *fixture_path(const char *name)
{
    static char path[PATH_MAX];
    const char *source = getenv("SOURCE_DIR");
    REQUIRE(source, "set SOURCE_DIR to the top of the source tree");
    snprintf(path, sizeof path, "%s/fixtures/%s", source, name);
    return path;
}

struct buffer read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    REQUIRE(file, "cannot open %s", path);
    struct buffer content = {0};
    char block[BUFSIZ];
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;)
        buffer_put(&content, bytes_of(block, length));
    fclose(file);
    return content;
}

void write_file(const char *path, struct bytes content)
{
    /* Truncating a file that has data makes some file systems wait for the disk. */
    unlink(path);
    FILE *file = fopen(path, "wb");
    REQUIRE(file, "cannot create %s", path);
    REQUIRE(content.length == 0 || fwrite(content.data, content.length, 1, file) == 1,
            "cannot write %s", path);
    REQUIRE(fclose(file) == 0, "cannot write %s", path);
}

struct random random_seeded(const char *purpose)
{
    const char *text = getenv("TEST_SEED");
    uint64_t seed = text ? strtoull(text, NULL, 10) : 1;
    printf("%s: TEST_SEED=%" PRIu64 "\n", purpose, seed);
    fflush(stdout);
    return (struct random){hash_bytes(seed, bytes_of_text(purpose))};
}

uint64_t random_below(struct random *random, uint64_t bound)
{
    return hash_pair(hash_pair(++random->state, 0), 0) % bound;
}

static void enter_own_directory(void)
{
    char name[] = "XXXXXX";
    REQUIRE(chdir(scratch) == 0 && mkdtemp(name) && chdir(name) == 0, "no scratch directory");
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk)
{
    (void)file;
    (void)type;
    (void)walk;
    return remove(path);
}

static SRunner *gather_suites(void)
{
    SRunner *runner = srunner_create(NULL);
    TCase *tests = NULL;
    for (size_t i = 0; i < registered_count; i++) {
        if (i == 0 || strcmp(registered[i].suite, registered[i - 1].suite) != 0) {
            Suite *suite = suite_create(registered[i].suite);
            tests = tcase_create(registered[i].suite);
            tcase_set_timeout(tests, TIMEOUT_SECONDS);
            tcase_add_checked_fixture(tests, enter_own_directory, NULL);
            suite_add_tcase(suite, tests);
            srunner_add_suite(runner, suite);
        }
        tcase_add_test(tests, registered[i].test);
    }
    return runner;
}

int main(void)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/tbtool-tests-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch))
        return EXIT_FAILURE;

    SRunner *runner = gather_suites();
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
