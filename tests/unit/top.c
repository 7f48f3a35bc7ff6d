/* What tbt_top counts. */
#include <inttypes.h>

#include "tests/support/made_up.h"
#include "tests/support/scene.h"

static uint32_t symbol_of(struct scene *scene, const char *name, uint64_t start, uint32_t outer)
{
    struct symbol symbol = {start, catalog_intern_text(scene->catalog, name), .outer = outer};
    return catalog_intern_symbol(scene->catalog, symbol);
}

/* Each letter is a function, innermost first. */
static struct sample *add_stack(struct scene *scene, const char *letters, uint64_t weight)
{
    struct frame frames[16];
    for (size_t i = 0; letters[i]; i++) {
        uint32_t symbol = symbol_of(scene, (char[]){letters[i], 0}, ABSENT, 0);
        frames[i] = (struct frame){.symbol = symbol, .form = FRAME_NAME};
    }
    struct sample *sample = scene_add_sample(scene, frames, strlen(letters));
    sample->weight = weight;
    return sample;
}

static uint64_t number_in(const tbt_report *report, const char *key)
{
    return tbt_report_integer(tbt_report_get(report, key));
}

/* `expected` is the event, and then "NAME samples/self/total" for each row. */
static void require_rows(struct scene scene, tbt_grouping grouping, size_t limit,
                         const char *expected)
{
    tbt_report *top;
    scene.batch->flags = 0;
    REQUIRE_OK(scene.session, tbt_top(scene_open(&scene), grouping, limit, &top));
    buffer_printf(&scene.text, "%s:", tbt_report_text(tbt_report_get(top, "event")));
    const tbt_report *rows = tbt_report_get(top, "rows");
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        const tbt_report *row = tbt_report_at(rows, i);
        buffer_printf(&scene.text, " %s %" PRIu64 "/%" PRIu64 "/%" PRIu64,
                      tbt_report_text(tbt_report_get(row, "name")), number_in(row, "samples"),
                      number_in(row, "self"), number_in(row, "total"));
    }
    ck_assert_str_eq(buffer_text(&scene.text), expected);
    tbt_report_free(top);
    scene_release(&scene);
}

TEST(a_recursive_function_counts_once_in_its_total)
{
    struct scene scene = scene_new();
    add_stack(&scene, "abam", 10);
    add_stack(&scene, "bam", 5);
    add_stack(&scene, "abm", 1);
    require_rows(scene, TBT_BY_NOTHING, 0, "cycles: a 2/11/16 b 1/5/16 m 0/0/16");
}

TEST(a_histogram_row_counts_as_its_samples_and_a_stackless_one_as_unknown)
{
    struct scene scene = scene_new();
    add_stack(&scene, "a", 700)->count = 7;
    add_stack(&scene, "", 3);
    require_rows(scene, TBT_BY_FUNCTION, 0, "cycles: a 7/700/700 [unknown] 1/3/3");
}

TEST(a_short_list_holds_the_heaviest_rows_and_ties_go_by_name)
{
    struct scene scene = scene_new();
    for (const char *letter = "qwertyuiop"; *letter; letter++)
        add_stack(&scene, (char[]){*letter, 0}, *letter == 'o' ? 2 : 1);
    require_rows(scene, TBT_BY_FUNCTION, 2, "cycles: o 1/2/2 e 1/1/1");
}

static struct scene scene_of_places(void)
{
    struct scene scene = scene_new();
    uint32_t mapping = scene_map(&scene, "/lib/demo", NULL);
    uint64_t start = scene_mapping(&scene, mapping)->start;
    uint32_t caller = symbol_of(&scene, "caller", 0x10, 0);
    const struct frame frames[] = {
        {start + 0x14, mapping, symbol_of(&scene, "inlined", ABSENT, caller)},
        {start + 0x24, mapping, symbol_of(&scene, "twin", 0x20, 0)},
        {start + 0x38, mapping, symbol_of(&scene, "twin", 0x30, 0)},
        {0x999},
    };
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        scene_add_sample(&scene, &frames[i], 1)->weight = 10 - i;
    return scene;
}

TEST(inlined_calls_count_for_their_callers_and_functions_of_one_name_stay_apart)
{
    require_rows(scene_of_places(), TBT_BY_FUNCTION, 0,
                 "cycles: inlined 1/10/10 twin 1/9/9 twin 1/8/8 [unknown] 1/7/7 caller 0/0/10");
}

TEST(places_can_be_counted_by_module_or_address)
{
    require_rows(scene_of_places(), TBT_BY_MODULE, 0, "cycles: demo 3/27/27 [unknown] 1/7/7");
    require_rows(scene_of_places(), TBT_BY_ADDRESS, 0,
                 "cycles: demo+0x14 1/10/10 twin+0x4 1/9/9 twin+0x8 1/8/8 0x999 1/7/7");
}

static struct scene scene_of_tasks(void)
{
    struct scene scene = scene_new();
    static const struct {
        uint64_t time;
        uint32_t tid;
        const char *name;
    } tasks[] = {{20, 100, "server"}, {10, 100, "shell"}, {15, 101, "worker"}};
    for (uint32_t i = 0; i < COUNT_OF(tasks); i++) {
        struct sample *sample = add_stack(&scene, "a", 2);
        sample->time = tasks[i].time;
        sample->tid = tasks[i].tid;
        sample->cpu = i % 2;
        sample->thread_name = sample->process_name =
            catalog_intern_text(scene.catalog, tasks[i].name);
    }
    struct sample *anonymous = add_stack(&scene, "a", 1);
    anonymous->pid = anonymous->tid = ABSENT_ID;
    return scene;
}

TEST(a_task_goes_by_its_latest_name)
{
    require_rows(scene_of_tasks(), TBT_BY_PROCESS, 0, "cycles: server (100) 3/6/6 [unknown] 1/1/1");
    require_rows(scene_of_tasks(), TBT_BY_THREAD, 2,
                 "cycles: server (100) 2/4/4 worker (101) 1/2/2");
    require_rows(scene_of_tasks(), TBT_BY_CPU, 0,
                 "cycles: cpu 0 2/4/4 cpu 1 1/2/2 [unknown] 1/1/1");
}

TEST(runs_share_their_events_and_functions_but_not_their_processes)
{
    for (int by_process = 0; by_process <= 1; by_process++) {
        struct scene scene = scene_new();
        add_stack(&scene, "a", 2);
        scene.run = catalog_add_run(scene.catalog, "perf");
        catalog_run(scene.catalog, scene.run)->id = 2;
        scene.event = scene_add_event(&scene, "cycles");
        add_stack(&scene, "a", 1);
        require_rows(scene, by_process ? TBT_BY_PROCESS : TBT_BY_FUNCTION, 0,
                     by_process ? "cycles: [unknown] (100) 1/2/2 [unknown] (100) 1/1/1"
                                : "cycles: a 2/3/3");
    }
}

TEST(the_event_with_most_samples_is_shown_unless_another_is_named)
{
    for (int is_named = 0; is_named <= 1; is_named++) {
        struct scene scene = scene_new();
        add_stack(&scene, "z", 1000);
        uint32_t member = scene_add_event(&scene, "misses");
        scene.event = scene_add_event(&scene, "faults");
        batch_add_counter(scene.batch, add_stack(&scene, "a", 2), (struct counter){50, member});
        batch_add_counter(scene.batch, add_stack(&scene, "b", 1), (struct counter){0, member});
        if (is_named)
            tbt_session_set_text(scene.session, TBT_OPTION_EVENT, "misses");
        require_rows(scene, TBT_BY_FUNCTION, 0,
                     is_named ? "misses: a 1/50/50" : "faults: a 1/2/2 b 1/1/1");
    }
}

TEST(top_by_event_is_refused)
{
    struct scene scene = scene_new();
    tbt_report *top;
    ck_assert_int_eq(tbt_top(scene_open(&scene), TBT_BY_EVENT, 0, &top), TBT_BAD_REQUEST);
    ck_assert_ptr_null(top);
    scene_release(&scene);
}

TEST(totals_over_many_batches_equal_those_of_walking_each_sample)
{
    struct recipe recipe = {.seed = 5, .samples = 5000, .batch_rows = 300};
    struct outcome walked = outcome_of_recipe(&recipe);
    tbt_session *session = tbt_session_new();
    tbt_reader *reader = made_up_run(session, &recipe);
    tbt_report *top;
    REQUIRE_OK(session, tbt_top(&reader, TBT_BY_FUNCTION, 0, &top));

    const tbt_report *rows = tbt_report_get(top, "rows");
    ck_assert_uint_eq(tbt_report_count(rows), walked.inclusive_weights.entries.count);
    for (size_t i = 0; i < tbt_report_count(rows); i++) {
        const tbt_report *row = tbt_report_at(rows, i);
        uint64_t key = hash_bytes(0, bytes_of_text(tbt_report_text(tbt_report_get(row, "name"))));
        ck_assert_uint_eq(number_in(row, "self"), map_get(&walked.self_weights, key, 0));
        ck_assert_uint_eq(number_in(row, "total"), map_get(&walked.inclusive_weights, key, 0));
    }
    tbt_report_free(top);
    tbt_reader_free(reader);
    tbt_session_free(session);
    outcome_release(&walked);
}
