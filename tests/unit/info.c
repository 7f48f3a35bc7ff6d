/* What tbt_info says. */
#include "libtrace/model/loss.h"
#include "tests/support/scene.h"

#define SECOND 1000000000U

/* 101 samples, each standing for 1000 cycles, in one second. */
static struct scene steady_scene(void)
{
    struct scene scene = scene_new();
    catalog_event(scene.catalog, scene.event)->period = 1000;
    for (uint64_t i = 0; i <= 100; i++) {
        struct sample *sample = scene_add_sample(&scene, NULL, 0);
        sample->time = 5 * (uint64_t)SECOND + i * (SECOND / 100);
        sample->weight = 1000;
        sample->pid = i < 30 ? 1 : 2;
    }
    return scene;
}

/* Each of the pieces, up to a NULL, must be in the report's JSON. It releases the scene. */
static void require_json(struct scene scene, const char *const *pieces)
{
    tbt_report *info;
    REQUIRE_OK(scene.session, tbt_info(scene_open(&scene), &info));
    char *json = tbt_report_json(info);
    for (; *pieces; pieces++)
        REQUIRE(strstr(json, *pieces), "%s is not in %s", *pieces, json);
    free(json);
    tbt_report_free(info);
    scene_release(&scene);
}

#define REQUIRE_JSON(scene, ...) require_json(scene, (const char *const[]){__VA_ARGS__, NULL})

TEST(the_advised_period_gives_a_thousand_samples_a_second)
{
    struct scene scene = steady_scene();
    scene.session->inputs.total = 10100;
    REQUIRE_JSON(scene, "\"samples\": 101, \"weight\": 101000, \"period\": 1000", "\"rate\": 101",
                 "\"advised_period\": 101}", "\"bytes_per_hour\": 36360000,",
                 "\"advised_bytes_per_hour\": 360000000,");
}

TEST(a_trace_gets_no_advice_and_a_thinned_event_shows_its_new_period)
{
    struct scene scene = steady_scene();
    catalog_event(scene.catalog, scene.event)->flags = EVENT_TRACE;
    catalog_event(scene.catalog, scene.event)->earlier_factor = 10;
    REQUIRE_JSON(scene, "\"advised_period\": null", "\"period\": 10000", "\"factor\": 10");
}

TEST(a_process_that_slept_gets_no_advice)
{
    struct scene scene = steady_scene();
    catalog_event(scene.catalog, scene.event)->unit =
        catalog_intern_text(scene.catalog, "nanoseconds");
    REQUIRE_JSON(scene, "\"advised_period\": null");

    scene = steady_scene();
    ARRAY_LAST(&scene.batch->samples)->time += 60 * (uint64_t)SECOND;
    REQUIRE_JSON(scene, "\"advised_period\": null");
}

TEST(the_busiest_process_comes_first)
{
    REQUIRE_JSON(steady_scene(),
                 "\"process_count\": 2, \"processes\": [{\"pid\": 2, \"name\": null, "
                 "\"samples\": 71}, {\"pid\": 1");
}

TEST(what_is_unknown_is_null)
{
    struct scene scene = scene_new();
    scene_add_sample(&scene, NULL, 0);
    REQUIRE_JSON(scene, "\"start_ns\": null, \"end_ns\": null", "\"host\": null, \"command\": null",
                 "\"period\": null", "\"rate\": null", "\"timeline\": []", "\"lost_samples\": 0");
}

TEST(a_histogram_takes_its_duration_from_the_wall_clock)
{
    struct scene scene = scene_new();
    struct sample *row = scene_add_sample(&scene, NULL, 0);
    row->count = 8000;
    row->weight = 800000;
    scene_set(&scene, PROPERTY_WALL_START, "1000000000");
    scene_set(&scene, PROPERTY_WALL_END, "3000000000");
    REQUIRE_JSON(scene, "\"duration_ns\": 2000000000", "\"rate\": 4000", "\"advised_period\": 400}",
                 "\"bytes_per_hour\": null");
}

TEST(without_a_duration_cycles_are_advised_on_by_the_processors_speed)
{
    struct scene scene = scene_new();
    struct sample *row = scene_add_sample(&scene, NULL, 0);
    row->count = 8000;
    row->weight = 800000;
    scene_set(&scene, PROPERTY_CPU_HZ, "2900000000");
    REQUIRE_JSON(scene, "\"advised_period\": 2900000}");
}

TEST(losses_add_up_unless_one_is_unknown)
{
    for (int is_unknown = 0; is_unknown <= 1; is_unknown++) {
        struct scene scene = steady_scene();
        struct record loss = loss_found(LOSS_CORRUPT, 0, 1);
        loss.loss.samples = is_unknown ? ABSENT : 4;
        batch_add_loss(scene.batch, loss, "damage");
        loss.loss = (struct loss){.origin = LOSS_RECORDER, .samples = 3};
        batch_add_loss(scene.batch, loss, "overrun");
        REQUIRE_JSON(scene, is_unknown ? "\"lost_samples\": null" : "\"lost_samples\": 7",
                     "\"recorder_lost_samples\": 3");
    }
}

TEST(events_of_one_name_are_one_and_parts_of_a_run_are_listed_once)
{
    struct scene scene = steady_scene();
    for (int part = 0; part < 2; part++) {
        scene.run = catalog_add_run(scene.catalog, "tb6");
        catalog_run(scene.catalog, scene.run)->id = 2;
        scene_set(&scene, PROPERTY_HOST, "second");
        scene.event = scene_add_event(&scene, "cycles");
        batch_announce_run(scene.batch, scene.run);
        scene_add_sample(&scene, NULL, 0);
    }
    REQUIRE_JSON(scene, "\"samples\": 103, \"weight\": 101002, \"period\": null",
                 "null}, {\"format\": \"tb6\", \"host\": \"second\", \"command\": null}]");
}

TEST(the_timeline_holds_every_sample_and_shows_a_pause)
{
    struct scene scene = steady_scene();
    scene_add_sample(&scene, NULL, 0)->time = 9 * (uint64_t)SECOND;
    tbt_report *info;
    REQUIRE_OK(scene.session, tbt_info(scene_open(&scene), &info));
    const tbt_report *timeline = tbt_report_get(info, "timeline");
    uint64_t quarters[4] = {0};
    for (size_t i = 0; i < tbt_report_count(timeline); i++)
        quarters[4 * i / tbt_report_count(timeline)] +=
            tbt_report_integer(tbt_report_at(timeline, i));
    ck_assert_uint_ge(quarters[0], 99);
    ck_assert_uint_eq(quarters[0] + quarters[1], 101);
    ck_assert_uint_eq(quarters[2], 0);
    ck_assert_uint_eq(quarters[3], 1);
    tbt_report_free(info);
    scene_release(&scene);
}
