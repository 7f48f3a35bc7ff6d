/* Time order: the sorter, the stage, and merging. */
#include "libtrace/stages/order/order.h"

#include "libtrace/stages/order/merge.h"
#include "libtrace/stages/order/sorter.h"
#include "tests/support/made_up.h"

static struct outcome ordered(const struct recipe *recipe)
{
    tbt_session *session = tbt_session_new();
    tbt_reader *reader = made_up_run(session, recipe);
    REQUIRE_OK(session, stage_order(&reader));
    struct outcome outcome = outcome_of(reader);
    tbt_session_free(session);
    return outcome;
}

TEST(ordering_keeps_every_item_with_or_without_watermarks)
{
    struct random random = random_seeded("ordering");
    for (int round = 0; round < 24; round++) {
        struct recipe recipe = {.seed = random_below(&random, 1000),
                                .samples = random_below(&random, 3000),
                                .batch_rows = 1 + random_below(&random, 700),
                                .disorder = random_below(&random, 1500),
                                .record_every = 1 + random_below(&random, 40),
                                .has_member = true,
                                .has_watermarks = round % 2,
                                .stalls = round % 3 == 0};
        struct outcome before = outcome_of_recipe(&recipe);
        struct outcome after = ordered(&recipe);
        ck_assert(after.is_ordered);
        ck_assert_uint_eq(after.records[RECORD_NAME], before.records[RECORD_NAME]);
        ck_assert_uint_eq(after.records[RECORD_NATIVE], before.records[RECORD_NATIVE]);
        ck_assert_uint_eq(after.flushes, before.flushes);
        ck_assert(after.records[RECORD_WATERMARK] > 0 || recipe.samples == 0);
        require_same_samples(&before, &after);
        outcome_release(&before);
        outcome_release(&after);
    }
}

TEST(samples_without_times_keep_their_order)
{
    struct recipe recipe = {.samples = 500, .batch_rows = 70, .is_untimed = true};
    struct outcome before = outcome_of_recipe(&recipe);
    struct outcome after = ordered(&recipe);
    ck_assert_uint_eq(after.count, 500);
    ck_assert_mem_eq(before.samples.of.items, after.samples.of.items,
                     500 * sizeof(struct fingerprint));
    outcome_release(&before);
    outcome_release(&after);
}

static uint64_t samples_before_first_flush(tbt_status (*add_stage)(tbt_reader **reader))
{
    tbt_session *session = tbt_session_new();
    struct recipe recipe = {
        .samples = 900, .batch_rows = 250, .disorder = 100, .has_watermarks = true, .stalls = true};
    tbt_reader *reader = made_up_run(session, &recipe);
    REQUIRE_OK(session, add_stage(&reader));
    uint64_t samples = 0;
    for (bool has_flushed = false; !has_flushed;) {
        tbt_batch *batch;
        REQUIRE_OK(session, tbt_reader_next(reader, &batch));
        samples += batch_sample_count(batch);
        has_flushed = batch->flags & BATCH_FLUSH;
        tbt_batch_free(batch);
    }
    tbt_reader_free(reader);
    tbt_session_free(session);
    return samples;
}

TEST(a_stall_releases_up_to_the_watermark_or_promptly_all)
{
    ck_assert_uint_eq(samples_before_first_flush(stage_order), 200);
    ck_assert_uint_eq(samples_before_first_flush(stage_order_promptly), 250);
}

static tbt_batch *only_batch(tbt_session *session, struct recipe recipe)
{
    tbt_reader *reader = made_up_run(session, &recipe);
    tbt_batch *batch;
    REQUIRE_OK(session, tbt_reader_next(reader, &batch));
    tbt_reader_free(reader);
    return batch;
}

TEST(a_watermark_speaks_only_for_its_own_run)
{
    tbt_session *session = tbt_session_new();
    tbt_batch *batches[] = {
        only_batch(session, (struct recipe){.seed = 1}),
        only_batch(session, (struct recipe){.seed = 2, .samples = 50, .has_watermarks = true}),
        only_batch(session, (struct recipe){.seed = 3, .samples = 50, .delay = 1}),
    };
    batch_announce_run(batches[0], batches[2]->records.items[0].run);
    tbt_reader *reader = reader_of_batches(session, batches, COUNT_OF(batches));
    REQUIRE_OK(session, stage_order(&reader));
    struct outcome outcome = outcome_of(reader);
    ck_assert(outcome.is_ordered && outcome.count == 100);
    outcome_release(&outcome);
    tbt_session_free(session);
}

TEST(many_overlapping_batches_sort_within_the_budget)
{
    enum {
        RUNS = 150,
        BUDGET = 256 * KIB
    };
    tbt_session *session = tbt_session_new();
    struct sorter sorter;
    sorter_init(&sorter, session, BUDGET);
    for (uint64_t run = 0; run < RUNS; run++) {
        struct recipe recipe = {.seed = run, .samples = 400, .delay = run % 7, .record_every = 50};
        REQUIRE_OK(session, sorter_put(&sorter, only_batch(session, recipe)));
    }
    ARRAY(tbt_batch *) sorted = {0};
    for (tbt_batch *batch;;) {
        REQUIRE_OK(session, sorter_take(&sorter, ABSENT, &batch));
        if (!batch)
            break;
        ck_assert_uint_lt(sorter.open_count, RUNS / 10);
        ck_assert(ARRAY_PUSH(&sorted, batch));
    }
    struct outcome outcome = outcome_of(reader_of_batches(session, sorted.items, sorted.count));
    ck_assert(outcome.is_ordered);
    ck_assert_uint_eq(outcome.count, RUNS * 400);
    ck_assert_uint_eq(outcome.records[RECORD_NAME], RUNS * 8);
    outcome_release(&outcome);
    ARRAY_RELEASE(&sorted);
    sorter_release(&sorter);
    tbt_session_free(session);
}

/* The file's content is its seed. */
static tbt_status open_made_up(tbt_session *session, const char *path, tbt_reader **reader)
{
    struct buffer content = read_file(path);
    *reader = made_up_run(
        session, &(struct recipe){.seed = content.data[0], .samples = 300, .disorder = 40});
    (*reader)->name = path;
    buffer_release(&content);
    return TBT_OK;
}

TEST(a_merge_announces_every_run_first_and_warns_of_a_copy)
{
    const char *paths[] = {"a", "b", "copy"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        write_file(paths[i], bytes_of_text(i == 1 ? "2" : "1"));
    for (size_t count = 2; count <= 3; count++) {
        tbt_session *session = tbt_session_new();
        tbt_reader *reader;
        tbt_batch *first;
        REQUIRE_OK(session, merge_open(session, paths, count, open_made_up, &reader));
        REQUIRE_OK(session, tbt_reader_next(reader, &first));
        ck_assert_uint_eq(first->records.count, count);
        struct outcome rest = outcome_of(reader);
        ck_assert(rest.is_ordered && rest.count == count * 300 && !rest.records[RECORD_RUN]);
        ck_assert(has_warning(session, "copy has the same samples as a") == (count == 3));
        outcome_release(&rest);
        tbt_batch_free(first);
        tbt_session_free(session);
    }
}
