/* Splitting, and merging the parts again. */
#include <glob.h>
#include <unistd.h>

#include "tests/support/made_up.h"

struct cut {
    const char *format;
    tbt_grouping grouping;
    uint64_t size;
    uint64_t duration;
    bool is_live;
};

/* Splits into the directory "parts". */
static tbt_status split(const struct recipe *recipe, struct cut cut)
{
    tbt_session *session = tbt_session_new();
    tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1);
    session->inputs.has_pipe = cut.is_live;
    tbt_reader *reader = made_up_run(session, recipe);
    tbt_status status = tbt_split(&reader, tbt_format_named(cut.format), "parts", cut.grouping,
                                  cut.size, cut.duration);
    tbt_reader_free(reader);
    tbt_session_free(session);
    return status;
}

static glob_t list_parts(void)
{
    glob_t parts;
    ck_assert_int_eq(glob("parts/*", 0, NULL, &parts), 0);
    return parts;
}

static struct outcome merged(char *const *paths, size_t count)
{
    tbt_session *session = tbt_session_new();
    tbt_reader *reader;
    REQUIRE_OK(session,
               tbt_reader_open_merged(session, (const char *const *)paths, count, &reader));
    struct outcome outcome = outcome_of(reader);
    ck_assert(!has_warning(session, "twice"));
    tbt_session_free(session);
    return outcome;
}

static uint64_t size_of(const char *path)
{
    struct stat file;
    ck_assert_int_eq(stat(path, &file), 0);
    return (uint64_t)file.st_size;
}

static void require_within(char *path, struct cut cut)
{
    ck_assert(!cut.size || size_of(path) <= cut.size);
    struct outcome part = merged(&path, 1);
    ck_assert_uint_gt(part.count, 0);
    uint64_t span = ARRAY_LAST(&part.samples.of)->time - part.samples.of.items[0].time;
    ck_assert(!cut.duration || span < cut.duration);
    outcome_release(&part);
}

TEST(any_split_merges_back_into_the_same_samples)
{
    const tbt_grouping groupings[] = {TBT_BY_NOTHING, TBT_BY_NOTHING, TBT_BY_EVENT,
                                      TBT_BY_PROCESS, TBT_BY_THREAD,  TBT_BY_CPU};
    struct random random = random_seeded("split then merge");
    for (size_t round = 0; round < 3 * COUNT_OF(groupings); round++) {
        struct recipe recipe = {.seed = random_below(&random, 1000),
                                .samples = 1 + random_below(&random, 12000),
                                .batch_rows = 100 + random_below(&random, 5000),
                                .disorder = random_below(&random, 300),
                                .processes = (uint32_t)random_below(&random, 3),
                                .rare_every = 2 + random_below(&random, 9),
                                .record_every = 1 + random_below(&random, 500),
                                .has_watermarks = random_below(&random, 2),
                                .stalls = random_below(&random, 2),
                                .varies_periods = true,
                                .has_member = true};
        struct cut cut = {"tb", groupings[round % COUNT_OF(groupings)], .is_live = recipe.stalls};
        cut.size = random_below(&random, 2) * (20000 + random_below(&random, 50000));
        cut.duration =
            random_below(&random, 2) * (3000 + random_below(&random, 3000)) * MADE_UP_GAP;
        ck_assert_int_eq(split(&recipe, cut), TBT_OK);

        glob_t parts = list_parts();
        for (size_t i = 0; i < parts.gl_pathc; i++)
            require_within(parts.gl_pathv[i], cut);
        struct outcome before = outcome_of_recipe(&recipe);
        struct outcome after = merged(parts.gl_pathv, parts.gl_pathc);
        ck_assert(after.is_ordered);
        ck_assert_uint_eq(after.records[RECORD_NATIVE], before.records[RECORD_NATIVE]);
        require_same_samples(&before, &after);
        outcome_release(&before);
        outcome_release(&after);
        globfree(&parts);
    }
}

TEST(all_parts_but_the_last_are_nearly_full_in_any_format)
{
    const char *formats[] = {"csv", "tb", "perf", "folded", "speedscope", "pprof"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct cut cut = {formats[i], .size = i == 0 || i == 2 ? 200000 : 16000};
        ck_assert_int_eq(split(&(struct recipe){.samples = 10000}, cut), TBT_OK);
        glob_t parts = list_parts();
        ck_assert_uint_gt(parts.gl_pathc, 1);
        for (size_t part = 0; part < parts.gl_pathc; part++) {
            uint64_t size = size_of(parts.gl_pathv[part]);
            REQUIRE(size <= cut.size && (size >= cut.size * 8 / 10 || part + 1 == parts.gl_pathc),
                    "%s has %zu bytes", parts.gl_pathv[part], (size_t)size);
        }
        globfree(&parts);
    }
}

TEST(a_run_without_samples_gives_one_part)
{
    ck_assert_int_eq(split(&(struct recipe){0}, (struct cut){"tb", TBT_BY_CPU}), TBT_OK);
    glob_t parts = list_parts();
    ck_assert_uint_eq(parts.gl_pathc, 1);
    struct outcome outcome = merged(parts.gl_pathv, 1);
    ck_assert_uint_eq(outcome.records[RECORD_RUN], 1);
    outcome_release(&outcome);
    globfree(&parts);
}

TEST(a_split_that_cannot_be_done_leaves_nothing)
{
    struct recipe recipe = {.samples = 100, .is_untimed = true};
    ck_assert_int_eq(split(&recipe, (struct cut){"csv", .size = 20}), TBT_BAD_REQUEST);
    ck_assert_int_eq(split(&recipe, (struct cut){"csv", .duration = 20}), TBT_BAD_REQUEST);
    ck_assert_int_eq(split(&recipe, (struct cut){"csv", TBT_BY_MODULE}), TBT_BAD_REQUEST);
    ck_assert_int_ne(access("parts", F_OK), 0);
}
