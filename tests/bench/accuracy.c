/* Measures how faithful downsampling is: `accuracy INPUT FACTOR...` prints a table.
 *
 * It compares the weights of the input's busiest event before and after. The yardstick is the error
 * to be expected from keeping as many samples at random, which is computed rather than drawn. */
#include <math.h>
#include <stdio.h>

#include "libtrace/model/label.h"
#include "libtrace/pipeline/reader.h"

enum {
    TOP = 100,
    SLICE_NS = 500000000,
};

enum measure {
    SELF,
    INCLUSIVE,
    THREAD,
    SLICE,
    MEASURE_COUNT,
};

struct sum {
    double weight;
    double squares;
    double thinned;
    uint64_t last_sample;
};

struct study {
    struct strings names; /* these outlive the sessions */
    struct buffer label;
    ARRAY(uint32_t) frame_names;
    uint32_t event;
    struct map samples_of_event;
    struct map numbers; /* by measure and subject */
    ARRAY(struct sum) sums;
    struct sum total;
    uint64_t samples;
    bool is_thinned;
};

static void require(bool condition, const char *problem)
{
    if (condition)
        return;
    (void)fprintf(stderr, "accuracy: %s\n", problem);
    exit(EXIT_FAILURE);
}

static void add_weight(const struct study *study, struct sum *sum, const struct sample *sample)
{
    double weight = (double)sample->weight;
    if (sum->last_sample == study->samples)
        return;
    sum->last_sample = study->samples;
    if (study->is_thinned) {
        sum->thinned += weight;
    } else {
        sum->weight += weight;
        sum->squares += weight * weight / (double)sample->count;
    }
}

static void add(struct study *study, enum measure measure, uint64_t subject,
                const struct sample *sample)
{
    struct map_entry *entry = map_entry(&study->numbers, measure, subject);
    require(entry && ARRAY_EXTEND_TO(&study->sums, study->numbers.entries.count), "out of memory");
    add_weight(study, &study->sums.items[entry - study->numbers.entries.items], sample);
}

static uint32_t function_of(struct study *study, const tbt_batch *batch, uint32_t node)
{
    uint32_t *name = &study->frame_names.items[batch->nodes.items[node].frame];
    if (!*name) {
        study->label.length = 0;
        frame_put_label(batch, batch_frame_of(batch, node), &study->label);
        *name = strings_intern(&study->names, buffer_bytes(&study->label));
    }
    return *name;
}

static uint32_t event_of(struct study *study, const tbt_batch *batch, const struct sample *sample)
{
    const struct catalog *catalog = batch->session->catalog;
    return strings_intern(&study->names,
                          catalog_bytes(catalog, catalog_event(catalog, sample->event)->name));
}

static tbt_status count_events(void *context, tbt_batch *batch)
{
    struct study *study = context;
    ARRAY_EACH(sample, &batch->samples) {
        uint32_t event = event_of(study, batch, sample);
        uint64_t samples = map_get(&study->samples_of_event, event, 0) + sample->count;
        require(map_set(&study->samples_of_event, event, 0, samples), "out of memory");
        if (samples > map_get(&study->samples_of_event, study->event, 0))
            study->event = event;
    }
    return TBT_OK;
}

static tbt_status weigh(void *context, tbt_batch *batch)
{
    struct study *study = context;
    study->frame_names.count = 0;
    require(ARRAY_EXTEND_TO(&study->frame_names, batch->frames.count), "out of memory");
    ARRAY_EACH(sample, &batch->samples) {
        if (event_of(study, batch, sample) != study->event)
            continue;
        study->samples++;
        add_weight(study, &study->total, sample);
        add(study, SELF, function_of(study, batch, sample->stack), sample);
        for (uint32_t node = sample->stack; node; node = batch_caller_of(batch, node))
            add(study, INCLUSIVE, function_of(study, batch, node), sample);
        add(study, THREAD, sample->tid, sample);
        add(study, SLICE, sample->time / SLICE_NS, sample);
    }
    return TBT_OK;
}

/* Names are looked up after thinning, as they are when a viewer opens the result. */
static void read_input(const char *path, double factor,
                       tbt_status (*consume)(void *context, tbt_batch *batch), struct study *study)
{
    tbt_session *session = tbt_session_new();
    require(session, "out of memory");
    tbt_reader *reader;
    bool done = tbt_reader_open(session, path, &reader) == TBT_OK &&
                (factor == 1 || tbt_reader_downsample(&reader, factor) == TBT_OK) &&
                (consume != weigh || tbt_reader_resolve(&reader) == TBT_OK) &&
                reader_drain(reader, consume, study) == TBT_OK;
    require(done, tbt_session_error(session));
    tbt_reader_free(reader);
    tbt_session_free(session);
}

static int compare_sums(const void *left, const void *right)
{
    return COMPARE(((const struct sum *)right)->weight, ((const struct sum *)left)->weight);
}

static void print_measure(const struct study *study, enum measure measure, double factor)
{
    ARRAY(struct sum) top = {0};
    for (size_t i = 0; i < study->sums.count; i++) {
        if (study->numbers.entries.items[i].first == measure)
            require(ARRAY_PUSH(&top, study->sums.items[i]), "out of memory");
    }
    ARRAY_SORT(&top, compare_sums);
    top.count = measure == SLICE ? top.count : MIN(top.count, (size_t)TOP);
    double error = 0;
    double random_error = 0;
    ARRAY_EACH(sum, &top) {
        error += (sum->thinned - sum->weight) * (sum->thinned - sum->weight);
        random_error += (factor - 1) * sum->squares * (1 - sum->weight / study->total.weight);
    }
    printf(" %.4f (%.1fx) |", 100 * sqrt(error / (double)top.count) / study->total.weight,
           sqrt(random_error / error));
    ARRAY_RELEASE(&top);
}

int main(int count, char **arguments)
{
    require(count >= 3, "usage: accuracy INPUT FACTOR...");
    static struct study study;
    read_input(arguments[1], 1, count_events, &study);
    read_input(arguments[1], 1, weigh, &study);
    study.is_thinned = true;
    puts("| factor | rows kept | self | inclusive | threads | half seconds |\n"
         "|---|---|---|---|---|---|");
    for (int i = 2; i < count; i++) {
        double factor = strtod(arguments[i], NULL);
        uint64_t before = study.samples;
        study.total.thinned = 0;
        ARRAY_EACH(sum, &study.sums)
            sum->thinned = 0;
        read_input(arguments[1], factor, weigh, &study);
        require(study.total.thinned == study.total.weight, "the total has changed");
        printf("| %g | %llu |", factor, (unsigned long long)(study.samples - before));
        for (enum measure measure = SELF; measure < MEASURE_COUNT; measure++)
            print_measure(&study, measure, factor);
        puts("");
    }
    return EXIT_SUCCESS;
}
