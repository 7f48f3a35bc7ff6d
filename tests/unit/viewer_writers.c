/* What the viewers' writers make of counter groups, several runs, histograms and missing fields. */
#include "libtrace/reports/track_writer.h"
#include "tests/support/streams.h"
#include "tests/support/transcript.h"

static uint32_t add_event(tbt_batch *batch, uint64_t run_id, const char *name)
{
    struct catalog *catalog = batch->session->catalog;
    uint32_t run = catalog_add_run(catalog, "test");
    catalog_run(catalog, run)->id = run_id;
    uint32_t event = catalog_add_event(
        catalog, (struct event){.run = run, .name = catalog_intern_text(catalog, name)});
    batch_announce_run(batch, run);
    return event;
}

/* `inner`, inlined in `outer`, called from code without a name, in a program loaded at `base`. */
static uint32_t add_stack(tbt_batch *batch, uint64_t base)
{
    struct catalog *catalog = batch->session->catalog;
    struct module module = {catalog_intern_text(catalog, "/bin/a (1)"),
                            catalog_intern_text(catalog, "\x0a\x1b")};
    struct mapping mapping = {
        .start = base, .length = 0x1000, .module = catalog_intern_module(catalog, module)};
    struct symbol symbol = {.start = 0x10, .name = catalog_intern_text(catalog, "outer")};
    symbol.outer = catalog_intern_symbol(catalog, symbol);
    symbol.name = catalog_intern_text(catalog, "inner");
    uint32_t mapped = batch_add_mapping(batch, &mapping);
    struct frame frames[] = {
        {base + 0x18, mapped, .symbol = catalog_intern_symbol(catalog, symbol)},
        {base + 0x200, .mapping = mapped}};
    return batch_add_stack(batch, frames, COUNT_OF(frames));
}

/* Two runs with one pid, a counter group, and a row of a histogram without time or stack. */
static void fill_mixed(tbt_batch *batch)
{
    uint32_t cycles = add_event(batch, 1, "cycles");
    uint32_t misses = add_event(batch, 1, "cache misses");
    uint32_t later_cycles = add_event(batch, 2, "cycles");
    struct sample sample = BLANK_SAMPLE;
    sample.event = cycles;
    sample.count = 2;
    sample.weight = 7;
    batch_add_sample(batch, &sample);
    sample = (struct sample){
        .time = 5, .weight = 100, .count = 1, .event = cycles, .pid = 9, .tid = 9, .cpu = 1};
    sample.thread_name = catalog_intern_text(batch->session->catalog, "a: 1");
    sample.stack = add_stack(batch, 0x7000000000);
    batch_add_counter(batch, &sample, (struct counter){3, misses});
    batch_add_sample(batch, &sample);
    sample.counters = (struct span){0};
    sample.event = later_cycles;
    sample.stack = add_stack(batch, 0x5000000000);
    batch_add_sample(batch, &sample);
}

static void fill_long(tbt_batch *batch)
{
    struct sample sample = BLANK_SAMPLE;
    sample.event = add_event(batch, 1, "cycles");
    for (; sample.weight < TRACK_POINTS_IN_MEMORY + 2; sample.weight++) {
        sample.tid = sample.weight % 2;
        batch_add_sample(batch, &sample);
    }
}

static void fill_nothing(tbt_batch *batch)
{
    add_event(batch, 1, "cycles");
}

/* Writes the batch `repeats` times to the file "output", and gives its text until the next call. */
static const char *written(void (*fill)(tbt_batch *), const char *format, const char *values,
                           unsigned repeats)
{
    static struct buffer text;
    tbt_session *session = tbt_session_new();
    REQUIRE_OK(session, tbt_session_set_number(session, TBT_OPTION_OVERWRITE, 1));
    if (values)
        REQUIRE_OK(session, tbt_session_set_text(session, TBT_OPTION_VALUES, values));
    tbt_batch *batch = tbt_batch_new(session);
    fill(batch);
    tbt_writer *writer;
    REQUIRE_OK(session, tbt_writer_open(session, tbt_format_named(format), "output", &writer));
    while (repeats--)
        REQUIRE_OK(session, tbt_writer_write(writer, batch));
    REQUIRE_OK(session, tbt_writer_finish(writer));
    tbt_writer_free(writer);
    tbt_batch_free(batch);
    tbt_session_free(session);
    buffer_release(&text);
    text = read_file("output");
    return buffer_text(&text);
}

#define REQUIRE_PART(text, part) REQUIRE(strstr(text, part), "%s is not in %.2000s", part, text)

TEST(folded_stacks_hold_one_event_of_all_runs)
{
    ck_assert_str_eq(written(fill_mixed, "folded", NULL, 1),
                     "[unknown] 7\na: 1;a (1)+0x200;outer;inner 200\n");
    ck_assert_str_eq(written(fill_mixed, "folded", "samples", 3),
                     "[unknown] 6\na: 1;a (1)+0x200;outer;inner 6\n");
}

TEST(pprof_keeps_every_event_and_joins_processes)
{
    written(fill_mixed, "pprof", NULL, 1);
    ck_assert_str_eq(transcript_of_file("output", NULL),
                     "cycles||/|||2|7|[unknown]\n"
                     "cycles|a: 1|/|||2|200|a (1)+0x200;outer>inner|cache misses=3\n");
}

TEST(perf_script_spells_out_rows_and_keeps_runs_apart)
{
    written(fill_mixed, "perf-script", NULL, 1);
    ck_assert_str_eq(transcript_of_file("output", NULL),
                     "cycles||/|||1|4|\ncycles||/|||1|3|\n"
                     "cycles|a: 1|9/9|1|5|1|100|a (1)+0x200;outer>inner\n"
                     "cache misses|a: 1|9/9|1|5|1|3|a (1)+0x200;outer>inner\n"
                     "cycles|a: 1|20000009/20000009|1|5|1|100|a (1)+0x200;outer>inner\n");
}

TEST(each_thread_run_and_event_is_a_track)
{
    const char *text = written(fill_mixed, "speedscope", NULL, 1);
    REQUIRE_PART(
        text, "\"all threads, run 1 (cycles)\",\"unit\":\"none\",\"startValue\":0,\"endValue\":7,");
    REQUIRE_PART(
        text,
        "\"a: 1 9/9, run 1 (cache misses)\",\"unit\":\"none\",\"startValue\":0,\"endValue\":3,");
    REQUIRE_PART(
        text, "\"a: 1 9/9, run 2 (cycles)\",\"unit\":\"none\",\"startValue\":0,\"endValue\":100,");
    text = written(fill_mixed, "firefox", "samples", 1);
    REQUIRE_PART(text, "\"pid\":\"9\",\"tid\":\"9\"");
    REQUIRE_PART(text, "\"pid\":\"9.1\",\"tid\":\"9.3\"");
    REQUIRE_PART(text, "\"weight\":[2]");
    ck_assert_ptr_null(strstr(text, "cache misses"));
}

TEST(a_flame_graph_states_samples_and_weight)
{
    const char *text = written(fill_mixed, "svg", NULL, 10);
    REQUIRE_PART(text, "<title>all (40 samples, 2,070 events, 100.00%)</title>");
    REQUIRE_PART(text, "<title>inner (20 samples, 2,000 events, 96.62%)</title>");
    REQUIRE_PART(written(fill_mixed, "svg", "samples", 1),
                 "<title>inner (2 samples, 200 events, 50.00%)");
}

TEST(tracks_that_outgrow_memory_keep_their_order)
{
    const char *text = written(fill_long, "speedscope", NULL, 2);
    REQUIRE_PART(text, "\"weights\":[0,2,4,");
    REQUIRE_PART(text, ",262142,262144,0,2,");
    REQUIRE_PART(text, ",262143,262145]");
}

TEST(a_run_without_samples_gives_an_empty_profile)
{
    ck_assert_str_eq(written(fill_nothing, "folded", NULL, 1), "");
    REQUIRE_PART(written(fill_nothing, "svg", NULL, 1), "all (0 samples");
    REQUIRE_PART(written(fill_nothing, "speedscope", NULL, 1), "\"profiles\":[]");
    REQUIRE_PART(written(fill_nothing, "firefox", NULL, 1), "\"threads\":[]");
    written(fill_nothing, "pprof", NULL, 1);
    ck_assert_str_eq(transcript_of_file("output", NULL), "");
}
