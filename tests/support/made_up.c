/* Made-up runs. Each sample depends only on the seed and its number, whatever the order. */
#include "tests/support/made_up.h"

#include <stdio.h>

#include "libtrace/model/copier.h"

enum {
    FUNCTION_SIZE = 0x400,
    MODULE_START = 0x400000,
};

struct made_up {
    tbt_reader base;
    struct recipe recipe;
    uint32_t run;
    uint32_t cycles;
    uint32_t instructions;
    uint32_t faults;
    uint32_t module;
    uint32_t symbols[MADE_UP_FUNCTIONS];
    uint32_t thread_name;
    size_t given;
    bool has_begun;
};

static uint64_t time_of(const struct recipe *recipe, size_t number)
{
    return recipe->is_untimed ? ABSENT : MADE_UP_START + recipe->delay + number * MADE_UP_GAP;
}

/* Low numbers are the likelier. */
static size_t draw_function(struct random *random)
{
    return random_below(random, random_below(random, MADE_UP_FUNCTIONS) + 1);
}

static uint32_t add_stack(const struct made_up *run, tbt_batch *batch, size_t number, uint32_t pid,
                          struct random *random)
{
    struct mapping mapping = {.start = MODULE_START,
                              .length = MADE_UP_FUNCTIONS * FUNCTION_SIZE,
                              .module = run->module,
                              .run = run->run,
                              .pid = pid};
    struct frame frames[4];
    size_t depth = 2 + random_below(random, COUNT_OF(frames) - 1);
    for (size_t i = 0; i < depth; i++) {
        size_t function =
            i == 0 && run->recipe.loop ? number % run->recipe.loop : draw_function(random);
        frames[i] = (struct frame){
            .address = MODULE_START + function * FUNCTION_SIZE + random_below(random, 8) * 4,
            .mapping = batch_add_mapping(batch, &mapping),
            .symbol = run->symbols[function],
            .mode = MODE_USER,
        };
    }
    return batch_add_stack(batch, frames, depth);
}

static void add_records(const struct made_up *run, tbt_batch *batch, const struct sample *sample)
{
    /* Bytes that do not compress. */
    const uint64_t source[] = {hash_pair(sample->time, 1), hash_pair(sample->time, 2)};
    struct record record = {.kind = RECORD_NAME, .time = sample->time, .run = run->run};
    record.task = (struct task_change){sample->pid, sample->tid, .name = run->thread_name};
    batch_add_record(batch, record, bytes_of(source, sizeof source));
    record.kind = RECORD_NATIVE;
    batch_add_record(batch, record, bytes_of(source, sizeof source));
}

static void add_sample(const struct made_up *run, tbt_batch *batch, size_t number)
{
    const struct recipe *recipe = &run->recipe;
    struct random random = {hash_pair(recipe->seed, number)};
    bool is_rare = recipe->rare_every && number % recipe->rare_every == 0;
    struct sample sample = BLANK_SAMPLE;
    sample.time = time_of(recipe, number);
    sample.event = is_rare ? run->faults : run->cycles;
    sample.pid = MADE_UP_FIRST_PID + 2 * (uint32_t)random_below(&random, MAX(recipe->processes, 1));
    sample.tid = sample.pid + (uint32_t)random_below(&random, 2);
    sample.cpu = (uint32_t)random_below(&random, 4);
    sample.thread_name = sample.process_name = run->thread_name;
    sample.stack = add_stack(run, batch, number, sample.pid, &random);
    sample.count = recipe->is_histogram ? 1 + random_below(&random, 1 << number % 8) : 1;
    sample.weight = sample.count * (recipe->varies_periods
                                        ? random_below(&random, 1 << random_below(&random, 20))
                                        : MADE_UP_PERIOD);
    if (recipe->has_member && !is_rare)
        batch_add_counter(batch, &sample,
                          (struct counter){random_below(&random, 50), run->instructions});
    if (recipe->record_every && number % recipe->record_every == 0)
        add_records(run, batch, &sample);
    batch_add_sample(batch, &sample);
}

static tbt_status made_up_next(tbt_reader *reader, tbt_batch **batch)
{
    struct made_up *run = (struct made_up *)reader;
    const struct recipe *recipe = &run->recipe;
    if (run->has_begun && run->given == recipe->samples)
        return TBT_OK;
    TRY(reader_new_batch(reader, recipe->stalls ? BATCH_FLUSH : 0, batch));
    if (!run->has_begun)
        batch_announce_run(*batch, run->run);
    run->has_begun = true;

    size_t stretch = MAX(recipe->disorder, 1);
    size_t rows = recipe->batch_rows ? recipe->batch_rows : BATCH_SAMPLES;
    for (; run->given < recipe->samples && rows > 0; run->given++, rows--) {
        size_t first = run->given / stretch * stretch;
        add_sample(run, *batch, MIN(first + stretch, recipe->samples) - 1 - (run->given - first));
    }
    struct record watermark = {.kind = RECORD_WATERMARK,
                               .time = time_of(recipe, run->given / stretch * stretch),
                               .run = run->run};
    if (recipe->has_watermarks)
        batch_add_record(*batch, watermark, bytes_of(NULL, 0));
    return TBT_OK;
}

static uint32_t add_event(struct made_up *run, const char *name, unsigned flags)
{
    struct catalog *catalog = run->base.session->catalog;
    return catalog_add_event(catalog, (struct event){.run = run->run,
                                                     .name = catalog_intern_text(catalog, name),
                                                     .flags = flags,
                                                     .period = MADE_UP_PERIOD});
}

tbt_reader *made_up_run(tbt_session *session, const struct recipe *recipe)
{
    static const struct reader_ops ops = {.size = sizeof(struct made_up), .next = made_up_next};
    struct catalog *catalog = session->catalog;
    tbt_reader *reader;
    struct made_up *run = reader_new(session, &ops, &reader);
    REQUIRE(run, "out of memory");
    reader->format = tbt_format_named("tb");
    reader->name = "the made-up run";
    reader->traits = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED;
    run->recipe = *recipe;
    run->run = catalog_add_run(catalog, "made-up");
    catalog_run(catalog, run->run)->id = recipe->seed + 1;
    run->cycles = add_event(run, "cycles", 0);
    run->instructions = recipe->has_member ? add_event(run, "instructions", 0) : 0;
    run->faults = recipe->rare_every ? add_event(run, "faults", recipe->rare_flags) : 0;
    run->thread_name = catalog_intern_text(catalog, "worker");
    run->module = catalog_intern_module(
        catalog, (struct module){.path = catalog_intern_text(catalog, "/made/up")});
    for (size_t i = 0; i < MADE_UP_FUNCTIONS; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "function_%zu", i);
        run->symbols[i] = catalog_intern_symbol(
            catalog, (struct symbol){i * FUNCTION_SIZE, catalog_intern_text(catalog, name)});
    }
    return reader;
}

static void add_weight(struct map *weights, const struct catalog *catalog, uint32_t name,
                       uint64_t weight)
{
    struct map_entry *entry = map_entry(weights, hash_bytes(0, catalog_bytes(catalog, name)), 0);
    REQUIRE(entry, "out of memory");
    entry->value += weight;
}

static uint32_t function_at(const tbt_batch *batch, uint32_t node)
{
    return catalog_symbol(batch->session->catalog, batch_frame_of(batch, node)->symbol)->name;
}

static void weigh(struct outcome *outcome, const tbt_batch *batch, const struct sample *sample)
{
    const struct catalog *catalog = batch->session->catalog;
    add_weight(&outcome->event_weights, catalog, catalog_event(catalog, sample->event)->name,
               sample->weight);
    for (uint32_t i = 0; i < sample->counters.length; i++) {
        const struct counter *counter = &batch->counters.items[sample->counters.offset + i];
        add_weight(&outcome->event_weights, catalog, catalog_event(catalog, counter->event)->name,
                   counter->weight);
    }
    add_weight(&outcome->self_weights, catalog, function_at(batch, sample->stack), sample->weight);
    for (uint32_t node = sample->stack; node; node = batch_caller_of(batch, node)) {
        uint32_t inner = sample->stack;
        while (function_at(batch, inner) != function_at(batch, node))
            inner = batch_caller_of(batch, inner);
        if (inner == node)
            add_weight(&outcome->inclusive_weights, catalog, function_at(batch, node),
                       sample->weight);
    }
}

/* `latest` is twice the time, and one more after a sample, which no record may follow at once. */
static void follow_order(struct outcome *outcome, const tbt_batch *batch, uint64_t *latest)
{
    for (struct batch_place place = {0}; !batch_place_at_end(batch, place);
         place = batch_place_after(batch, place)) {
        const struct record *record =
            batch_place_at_record(batch, place) ? &batch->records.items[place.record] : NULL;
        uint64_t time = record ? record->time : batch->samples.items[place.sample].time;
        if (time == ABSENT || (record && record->kind == RECORD_WATERMARK))
            continue;
        outcome->is_ordered &= 2 * time + !record >= *latest;
        *latest = 2 * time + !record;
    }
}

struct outcome outcome_of(tbt_reader *reader)
{
    tbt_session *session = reader->session;
    struct outcome outcome = {.is_ordered = true};
    for (uint64_t latest = 0;;) {
        tbt_batch *batch;
        REQUIRE_OK(session, tbt_reader_next(reader, &batch));
        if (!batch)
            break;
        outcome.count += batch_sample_count(batch);
        outcome.flushes += (batch->flags & BATCH_FLUSH) != 0;
        ARRAY_EACH(record, &batch->records)
            outcome.records[record->kind]++;
        ARRAY_EACH(sample, &batch->samples)
            weigh(&outcome, batch, sample);
        follow_order(&outcome, batch, &latest);
        tbt_reader *one = reader_of_batches(session, &batch, 1);
        REQUIRE_OK(session, fingerprints_take(&outcome.samples, one));
        tbt_reader_free(one);
    }
    tbt_reader_free(reader);
    return outcome;
}

tbt_status failure_of(tbt_reader *reader)
{
    tbt_status status = tbt_verify(reader);
    tbt_reader_free(reader);
    return status;
}

struct outcome outcome_of_recipe(const struct recipe *recipe)
{
    tbt_session *session = tbt_session_new();
    struct outcome outcome = outcome_of(made_up_run(session, recipe));
    tbt_session_free(session);
    return outcome;
}

void outcome_release(struct outcome *outcome)
{
    ARRAY_RELEASE(&outcome->samples.of);
    map_release(&outcome->event_weights);
    map_release(&outcome->self_weights);
    map_release(&outcome->inclusive_weights);
}

uint64_t outcome_weight(const struct outcome *outcome, const char *event)
{
    return map_get(&outcome->event_weights, hash_bytes(0, bytes_of_text(event)), 0);
}

void require_same_samples(struct outcome *one, struct outcome *other)
{
    ck_assert_uint_eq(one->samples.of.count, other->samples.of.count);
    fingerprints_sort(&one->samples);
    fingerprints_sort(&other->samples);
    for (size_t i = 0; i < one->samples.of.count; i++)
        REQUIRE(memcmp(&one->samples.of.items[i], &other->samples.of.items[i],
                       sizeof(struct fingerprint)) == 0,
                "the samples differ");
    ARRAY_EACH(event, &one->event_weights.entries)
        ck_assert_uint_eq(event->value, map_get(&other->event_weights, event->first, 0));
}

bool has_warning(const tbt_session *session, const char *words)
{
    const tbt_report *warnings = tbt_report_get(tbt_session_summary(session), "warnings");
    for (size_t i = 0; i < tbt_report_count(warnings); i++) {
        if (strstr(tbt_report_text(tbt_report_at(warnings, i)), words))
            return true;
    }
    return false;
}
