/* Gives each thread's samples and then its markers, and at the end what damage has cost. */
#include "formats/firefox/reading/reader.h"

#include "formats/firefox/reading/state.h"
#include "libtrace/model/loss.h"

static uint32_t add_stack(struct firefox_reader *firefox, tbt_batch *batch, struct bytes cell)
{
    struct firefox_tables *tables = &firefox->tables;
    uint32_t number = cell_index(cell);
    if (number >= tables->stacks.count) {
        if (!cell_is_null(cell) && !words_equal(cell, "-1"))
            firefox_flaw(firefox,
                         "samples refer to stacks that do not exist, and are kept without");
        return 0;
    }
    struct firefox_stack *stacks = tables->stacks.items;
    for (; number != NO_INDEX && stacks[number].batch != firefox->batches;
         number = stacks[number].caller)
        batch->failed |= !ARRAY_PUSH(&firefox->path, number);
    uint32_t node = number == NO_INDEX ? 0 : stacks[number].node;
    while (firefox->path.count) {
        struct firefox_stack *stack = &stacks[firefox->path.items[--firefox->path.count]];
        struct loose_frame frame = {.address = ABSENT};
        if (stack->frame < tables->frames.count)
            frame = tables->frames.items[stack->frame];
        else
            firefox_flaw(firefox, "stacks refer to frames that do not exist, which are unknown");
        node = stack->node =
            batch_add_node(batch, node, loose_frame_add(batch, firefox->run, &frame));
        stack->batch = firefox->batches;
    }
    return node;
}

/* False unless it is a number that the run's total has room for. */
static bool take_value(struct firefox_reader *firefox, struct bytes cell, unsigned decimals,
                       int64_t *value)
{
    if (json_fixed(cell, decimals, value) == JSON_NO_NUMBER)
        return false;
    uint64_t magnitude = *value < 0 ? 0 - (uint64_t)*value : (uint64_t)*value;
    if (magnitude > INT64_MAX - firefox->total)
        return false;
    firefox->total += magnitude;
    return true;
}

static void add_sample(struct firefox_reader *firefox, const struct firefox_thread *thread,
                       tbt_batch *batch)
{
    const struct bytes *cells = firefox->rows.cells;
    struct sample row = thread->row;
    const struct event *event = catalog_event(firefox->catalog, row.event);
    bool is_time = words_equal(catalog_bytes(firefox->catalog, event->unit), "nanoseconds");
    int64_t time = firefox_sample_time(firefox, thread);
    if (time != NO_TIME)
        row.time = (uint64_t)(time + firefox->bias);
    else if (cells[CELL_TIME].length || cells[CELL_TIME_DELTA].length)
        firefox_flaw(firefox, "a time is no number or out of range, so samples are kept without");

    /* A count of 1 is true of any row, but a time or a size that is lost cannot be guessed. */
    struct bytes weight = cells[CELL_WEIGHT];
    if (cell_is_null(weight))
        weight = bytes_of_text(event->unit && !firefox->rows.table->is_whole ? "0" : "1");
    int64_t value;
    if (!cells[CELL_STACK].length ||
        !take_value(firefox, weight, is_time ? MS_DECIMALS : event->decimals, &value)) {
        firefox_flaw(firefox, "samples have no stack, or a weight that is no number or too large");
        firefox->skipped++;
        return;
    }
    row.weight = (uint64_t)value;
    row.stack = add_stack(firefox, batch, cells[CELL_STACK]);
    if (firefox->cpu_event && !cell_is_null(cells[CELL_CPU]) &&
        take_value(firefox, cells[CELL_CPU], firefox->cpu_decimals, &value) && value > 0)
        batch_add_counter(batch, &row, (struct counter){(uint64_t)value, firefox->cpu_event});
    batch_add_sample(batch, &row);
}

/* What a fault of the JSON has caused is reported with that. */
static void end_thread(struct firefox_reader *firefox, tbt_batch *batch)
{
    const struct firefox_document *document = &firefox->document;
    bool is_explained = document->stream.fault && firefox->thread == document->threads.count;
    if (firefox->flaw && (!is_explained || firefox->skipped)) {
        struct record loss = loss_found(
            LOSS_IMPLAUSIBLE, document->threads.items[firefox->thread - 1].offset, ABSENT);
        loss.run = firefox->run;
        loss.loss.samples = firefox->skipped;
        batch_add_loss(batch, loss, "in the thread that starts here, %s", firefox->flaw);
    }
    firefox->flaw = NULL;
    firefox->skipped = 0;
}

static void report_damage(struct firefox_reader *firefox, tbt_batch *batch)
{
    struct firefox_document *document = &firefox->document;
    if (document->uneven_offset)
        batch_add_loss(batch, loss_found(LOSS_IMPLAUSIBLE, document->uneven_offset, ABSENT),
                       "a table's columns differ in length, so its names, times or weights are "
                       "left out");
    if (document->stream.fault)
        json_stream_report(
            &document->stream, batch, ABSENT,
            "later threads are lost, and the last may lack names, times and weights");
    input_report_wrapper(firefox->input, batch);
}

/* Moves on to the next table that has rows to give. */
static void advance(struct firefox_reader *firefox, tbt_batch *batch)
{
    struct firefox_document *document = &firefox->document;
    if (firefox->thread && !firefox->is_at_markers) {
        const struct firefox_table *markers =
            document->threads.items[firefox->thread - 1].tables[TABLE_MARKERS];
        bool is_usable = markers && (markers->is_whole || markers->has_schema);
        firefox->rows = firefox_rows_of(document, is_usable ? markers : NULL, TABLE_MARKERS);
        firefox->is_at_markers = true;
        return;
    }
    end_thread(firefox, batch);
    firefox->is_done = firefox->thread == document->threads.count;
    if (firefox->is_done) {
        report_damage(firefox, batch);
        return;
    }
    const struct firefox_owner *thread = &document->threads.items[firefox->thread++];
    firefox_load_tables(firefox, thread);
    firefox->rows = firefox_rows_of(document, thread->tables[TABLE_SAMPLES], TABLE_SAMPLES);
    firefox->is_at_markers = false;
    firefox->clock = 0;
    if (!thread->tables[TABLE_SAMPLES] ||
        (thread->tables[TABLE_SAMPLES]->columns[CELL_DATA].count && !firefox->rows.count))
        firefox_flaw(firefox, "the samples or their schema are missing");
}

static tbt_status firefox_next(tbt_reader *reader, tbt_batch **batch)
{
    struct firefox_reader *firefox = (struct firefox_reader *)reader;
    if (firefox->is_done)
        return TBT_OK;
    TRY(reader_new_batch(reader, BATCH_DETACHED | BATCH_UNNAMED, batch));
    firefox->batches++;
    bool is_announced = false;
    while (!batch_is_full(*batch) && !firefox->is_done && !firefox->catalog->failed) {
        if (firefox->has_news && !is_announced)
            batch_announce_run(*batch, firefox->run);
        is_announced |= firefox->has_news;
        firefox->has_news = false;
        if (!firefox_rows_next(&firefox->rows))
            advance(firefox, *batch);
        else if (firefox->is_at_markers)
            firefox_add_marker(firefox, &firefox->threads.items[firefox->thread - 1], *batch);
        else
            add_sample(firefox, &firefox->threads.items[firefox->thread - 1], *batch);
    }
    (*batch)->failed |= firefox->scratch.failed || firefox->data.failed || firefox->source.failed;
    return TBT_OK;
}

static void firefox_release(tbt_reader *reader)
{
    struct firefox_reader *firefox = (struct firefox_reader *)reader;
    firefox_document_release(&firefox->document);
    firefox_tables_release(&firefox->tables);
    ARRAY_RELEASE(&firefox->threads);
    ARRAY_RELEASE(&firefox->path);
    map_release(&firefox->string_fields);
    map_release(&firefox->notes);
    buffer_release(&firefox->scratch);
    buffer_release(&firefox->data);
    buffer_release(&firefox->source);
    input_free(firefox->decoded);
}

tbt_status firefox_open(struct input *input, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct firefox_reader), .next = firefox_next, .release = firefox_release};
    struct firefox_reader *firefox = reader_new(input->session, &ops, reader);
    if (!firefox)
        return session_out_of_memory(input->session);
    firefox->input = input;
    firefox->catalog = input->session->catalog;
    TRY(json_stream_start(&firefox->document.stream, input, &firefox->decoded));
    TRY(firefox_document_read(&firefox->document));
    return firefox_describe(firefox);
}
