/* The csv writer: a row for each sample, with its innermost frame and the columns asked for. */
#include <inttypes.h>
#include <time.h>

#include "formats/registry.h"
#include "libtrace/base/escape.h"
#include "libtrace/base/line_name.h"
#include "libtrace/model/label.h"
#include "libtrace/model/row_labels.h"
#include "libtrace/model/weight.h"
#include "libtrace/session/columns.h"

enum {
    NANOSECONDS_IN_SECOND = 1000000000
};

/* A frame of a stack, or a call that is inlined there. */
struct stack_entry {
    const struct frame *frame;
    uint32_t name; /* string */
};

struct csv_writer {
    tbt_writer base;
    struct buffer scratch;
    struct buffer line;       /* a field that is escaped, and not yet quoted */
    struct strings fields;    /* escaped, since the same few names fill millions of rows */
    ARRAY(uint32_t) field_of; /* by string in the catalog */
    ARRAY(uint32_t) entry_of; /* the same, for a name in a stack */
    ARRAY(struct stack_entry) stack;
    struct further_columns further;
    bool lacks_wall_clock;
    bool has_lines;
};

/* RFC 4180's quoting, and an apostrophe before what a spreadsheet would run as a formula. */
static void quote_line(struct buffer *out, struct buffer *line)
{
    const char *text = buffer_text(line);
    const char *quote = strpbrk(text, ",\"") ? "\"" : "";
    buffer_put_text(out, quote);
    if (*text && strchr("=+-@", *text))
        buffer_put_u8(out, '\'');
    for (const char *inner; (inner = strchr(text, '"')) != NULL; text = inner + 1) {
        buffer_put(out, bytes_of(text, (size_t)(inner - text)));
        buffer_put_text(out, "\"\"");
    }
    buffer_put_text(out, text);
    buffer_put_text(out, quote);
    out->failed |= line->failed;
}

static void quote_field(struct csv_writer *csv, struct buffer *out, struct bytes text)
{
    csv->line.length = 0;
    escape_line(&csv->line, text, "");
    quote_line(out, &csv->line);
}

static void put_field(struct csv_writer *csv, uint32_t string)
{
    struct buffer *out = &csv->base.output->pending;
    if (!ARRAY_EXTEND_TO(&csv->field_of, (size_t)string + 1)) {
        out->failed = true;
        return;
    }
    uint32_t *field = &csv->field_of.items[string];
    if (string && !*field) {
        csv->scratch.length = 0;
        quote_field(csv, &csv->scratch, catalog_bytes(csv->base.session->catalog, string));
        *field = strings_intern(&csv->fields, buffer_bytes(&csv->scratch));
        out->failed |= csv->scratch.failed || csv->fields.failed;
    }
    buffer_put(out, strings_bytes(&csv->fields, *field));
}

static void put_string(struct csv_writer *csv, uint32_t string)
{
    put_field(csv, string);
    buffer_put_u8(&csv->base.output->pending, ',');
}

static void put_decimal(struct buffer *out, uint64_t value, bool is_known)
{
    if (is_known)
        buffer_put_decimal(out, value);
    buffer_put_u8(out, ',');
}

static void put_hex(struct buffer *out, uint64_t value, bool is_known)
{
    if (is_known) {
        buffer_put_text(out, "0x");
        buffer_put_hex(out, value);
    }
    buffer_put_u8(out, ',');
}

static void put_counters(struct csv_writer *csv, const tbt_batch *batch,
                         const struct sample *sample)
{
    const struct catalog *catalog = csv->base.session->catalog;
    csv->scratch.length = 0;
    for (uint32_t i = 0; i < sample->counters.length; i++) {
        const struct counter *counter = &batch->counters.items[sample->counters.offset + i];
        buffer_printf(&csv->scratch, "%s%s=", i ? " " : "",
                      catalog_text(catalog, catalog_event(catalog, counter->event)->name));
        weight_put(&csv->scratch, event_notation(catalog_event(catalog, counter->event)),
                   counter->weight);
    }
    quote_field(csv, &csv->base.output->pending, buffer_bytes(&csv->scratch));
    csv->base.output->pending.failed |= csv->scratch.failed;
}

static void put_wall_time(struct csv_writer *csv, uint32_t run, uint64_t time)
{
    const struct catalog *catalog = csv->base.session->catalog;
    if (time == ABSENT || !run_bytes(catalog, run, PROPERTY_WALL_OFFSET).length) {
        csv->lacks_wall_clock = true;
        return;
    }
    uint64_t wall = time + run_number(catalog, run, PROPERTY_WALL_OFFSET);
    time_t seconds = (time_t)(wall / NANOSECONDS_IN_SECOND);
    struct tm parts;
    char date[sizeof "1970-01-01T00:00:00"];
    if (gmtime_r(&seconds, &parts) && strftime(date, sizeof date, "%FT%T", &parts))
        buffer_printf(&csv->base.output->pending, "%s.%09" PRIu64 "Z", date,
                      wall % NANOSECONDS_IN_SECOND);
}

/* Appends to the line, escaped as in folded stacks. */
static void put_stack_entry(struct csv_writer *csv, const tbt_batch *batch,
                            struct stack_entry entry)
{
    csv->scratch.length = 0;
    if (!entry.name) {
        struct frame unnamed = *entry.frame;
        unnamed.symbol = 0;
        frame_put_label(batch, &unnamed, &csv->scratch);
        line_name_put(&csv->line, buffer_bytes(&csv->scratch), ";");
    } else if (ARRAY_EXTEND_TO(&csv->entry_of, (size_t)entry.name + 1)) {
        uint32_t *field = &csv->entry_of.items[entry.name];
        if (!*field) {
            line_name_put(&csv->scratch, catalog_bytes(batch->session->catalog, entry.name), ";");
            *field = strings_intern(&csv->fields, buffer_bytes(&csv->scratch));
        }
        buffer_put(&csv->line, strings_bytes(&csv->fields, *field));
    } else {
        csv->line.failed = true;
    }
    csv->line.failed |= csv->scratch.failed || csv->fields.failed;
}

static void put_stack(struct csv_writer *csv, const tbt_batch *batch, uint32_t node)
{
    csv->stack.count = 0;
    csv->line.length = 0;
    for (; node; node = batch_caller_of(batch, node)) {
        const struct frame *frame = batch_frame_of(batch, node);
        uint32_t symbol = frame->symbol;
        do {
            const struct symbol *call = catalog_symbol(batch->session->catalog, symbol);
            csv->line.failed |= !ARRAY_PUSH(&csv->stack, (struct stack_entry){frame, call->name});
            symbol = call->outer;
        } while (symbol);
    }
    for (size_t left = csv->stack.count; left > 0; left--) {
        put_stack_entry(csv, batch, csv->stack.items[left - 1]);
        if (left > 1)
            buffer_put_u8(&csv->line, ';');
    }
    quote_line(&csv->base.output->pending, &csv->line);
}

static void put_further(struct csv_writer *csv, const tbt_batch *batch, const struct sample *row,
                        enum further_column column)
{
    struct catalog *catalog = csv->base.session->catalog;
    struct buffer *out = &csv->base.output->pending;
    uint32_t run = catalog_event(catalog, row->event)->run;
    const struct symbol *place = catalog_symbol(catalog, batch_frame_of(batch, row->stack)->symbol);
    csv->has_lines |= place->file || place->line;
    switch (column) {
    case FURTHER_HOST:
        put_field(csv, catalog_intern(catalog, run_bytes(catalog, run, PROPERTY_HOST)));
        break;
    case FURTHER_RUN:
        buffer_printf(out, "%016" PRIx64, catalog_run(catalog, run)->id);
        break;
    case FURTHER_WALL_TIME:
        put_wall_time(csv, run, row->time);
        break;
    case FURTHER_COMM:
        put_field(csv, row->process_name ? row->process_name : row->thread_name);
        break;
    case FURTHER_STACK:
        put_stack(csv, batch, row->stack);
        break;
    case FURTHER_FILE:
        put_field(csv, place->file);
        break;
    case FURTHER_LINE:
        if (place->line)
            buffer_put_decimal(out, place->line);
        break;
    case FURTHER_LABELS:
        csv->scratch.length = 0;
        row_labels_put(batch, row, false, &csv->scratch);
        quote_field(csv, out, buffer_bytes(&csv->scratch));
        out->failed |= csv->scratch.failed;
        break;
    case FURTHER_COLUMN_COUNT:
        break;
    }
}

static void put_row(struct csv_writer *csv, const tbt_batch *batch, const struct sample *sample)
{
    struct catalog *catalog = csv->base.session->catalog;
    struct buffer *out = &csv->base.output->pending;
    const struct frame *frame = batch_frame_of(batch, sample->stack);
    uint64_t offset = frame_offset(batch, frame);

    put_decimal(out, sample->time, sample->time != ABSENT);
    put_string(csv, catalog_event(catalog, sample->event)->name);
    put_decimal(out, sample->pid, sample->pid != ABSENT_ID);
    put_decimal(out, sample->tid, sample->tid != ABSENT_ID);
    put_decimal(out, sample->cpu, sample->cpu != ABSENT_ID);
    weight_put(out, event_notation(catalog_event(catalog, sample->event)), sample->weight);
    buffer_put_u8(out, ',');
    put_decimal(out, sample->count, true);
    put_hex(out, frame->address, sample->stack && frame->form == FRAME_ADDRESS);
    put_string(csv, catalog_intern(catalog, module_path(catalog, frame_module(batch, frame))));
    put_string(csv, catalog_symbol(catalog, frame->symbol)->name);
    put_hex(out, offset, offset != ABSENT);
    put_string(csv, sample->thread_name);
    if (sample->counters.length)
        put_counters(csv, batch, sample);
    ARRAY_EACH(column, &csv->further) {
        buffer_put_u8(out, ',');
        put_further(csv, batch, sample, *column);
    }
    buffer_put_u8(out, '\n');
}

static tbt_status csv_start(tbt_writer *writer)
{
    struct further_columns *further = &((struct csv_writer *)writer)->further;
    struct buffer *out = &writer->output->pending;
    TRY(further_columns_parse(writer->session, writer->session->settings.columns, further));
    buffer_put_text(
        out, "time_ns,event,pid,tid,cpu,weight,count,ip,module,function,offset,thread,counters");
    ARRAY_EACH(column, further)
        buffer_printf(out, ",%s", further_column_name(*column));
    buffer_put_u8(out, '\n');
    return TBT_OK;
}

static void note_what_is_missing(const struct csv_writer *csv, const tbt_batch *batch)
{
    tbt_session *session = csv->base.session;
    if (batch->labels.count && !further_columns_have(&csv->further, FURTHER_LABELS))
        session_note(session, "the labels are left out; --columns labels adds them");
    if (csv->lacks_wall_clock)
        session_note(session, "wall_time is empty where a run has no wall clock; "
                              "'perf record -k monotonic' records one");
    bool wants_lines = further_columns_have(&csv->further, FURTHER_FILE) ||
                       further_columns_have(&csv->further, FURTHER_LINE);
    if (wants_lines && batch->samples.count && !csv->has_lines && !session->settings.inlined_calls)
        session_note(session, "file and line are empty where the input has none; "
                              "--inline looks them up");
}

static tbt_status csv_write(tbt_writer *writer, const tbt_batch *batch)
{
    ARRAY_EACH(sample, &batch->samples) {
        put_row((struct csv_writer *)writer, batch, sample);
        TRY(output_drain(writer->output));
    }
    note_what_is_missing((struct csv_writer *)writer, batch);
    return TBT_OK;
}

static void csv_release(tbt_writer *writer)
{
    struct csv_writer *csv = (struct csv_writer *)writer;
    buffer_release(&csv->scratch);
    strings_release(&csv->fields);
    buffer_release(&csv->line);
    ARRAY_RELEASE(&csv->stack);
    ARRAY_RELEASE(&csv->entry_of);
    ARRAY_RELEASE(&csv->field_of);
}

static const struct writer_ops csv_writer_ops = {
    .size = sizeof(struct csv_writer),
    .start = csv_start,
    .write = csv_write,
    .release = csv_release,
};

const tbt_format csv_format = {
    .name = CSV_FORMAT,
    .extensions = {".csv"},
    .flags = FORMAT_FRACTIONS | FORMAT_NEGATIVES | FORMAT_LABELS,
    .writer = &csv_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_NAMED | STREAM_FLAT,
};
