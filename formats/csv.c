/* The csv writer: a row for each sample, with its innermost frame. */
#include "formats/registry.h"
#include "libtrace/base/escape.h"
#include "libtrace/base/words.h"
#include "libtrace/model/label.h"
#include "libtrace/model/row_labels.h"
#include "libtrace/model/weight.h"

/* A column that --columns can add. It appends the row's text, which is quoted afterwards. */
struct csv_column {
    const char *name;
    void (*put)(const tbt_batch *batch, const struct sample *row, struct buffer *out);
};

struct csv_writer {
    tbt_writer base;
    struct buffer scratch;
    struct strings fields;    /* escaped, since the same few names fill millions of rows */
    ARRAY(uint32_t) field_of; /* by string in the catalog */
    ARRAY(const struct csv_column *) further;
    bool has_labels;
};

/* RFC 4180's quoting, and an apostrophe before what a spreadsheet would run as a formula. */
static void quote_field(struct buffer *out, struct bytes text)
{
    struct buffer line = {0};
    if (text.length && text.data[0] && strchr("=+-@", text.data[0]))
        buffer_put_u8(&line, '\'');
    escape_line(&line, text, "");
    bool quoted = strpbrk(buffer_text(&line), ",\"") != NULL;
    buffer_put_text(out, quoted ? "\"" : "");
    for (size_t i = 0; i < line.length; i++) {
        if (line.data[i] == '"')
            buffer_put_u8(out, '"');
        buffer_put_u8(out, line.data[i]);
    }
    buffer_put_text(out, quoted ? "\"" : "");
    out->failed |= line.failed;
    buffer_release(&line);
}

static void put_string(struct csv_writer *csv, uint32_t string)
{
    struct buffer *out = &csv->base.output->pending;
    if (!ARRAY_EXTEND_TO(&csv->field_of, (size_t)string + 1)) {
        out->failed = true;
        return;
    }
    uint32_t *field = &csv->field_of.items[string];
    if (string && !*field) {
        csv->scratch.length = 0;
        quote_field(&csv->scratch, catalog_bytes(csv->base.session->catalog, string));
        *field = strings_intern(&csv->fields, buffer_bytes(&csv->scratch));
        out->failed |= csv->scratch.failed || csv->fields.failed;
    }
    buffer_put(out, strings_bytes(&csv->fields, *field));
    buffer_put_u8(out, ',');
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
    quote_field(&csv->base.output->pending, buffer_bytes(&csv->scratch));
    csv->base.output->pending.failed |= csv->scratch.failed;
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
        csv->scratch.length = 0;
        (*column)->put(batch, sample, &csv->scratch);
        buffer_put_u8(out, ',');
        quote_field(out, buffer_bytes(&csv->scratch));
        out->failed |= csv->scratch.failed;
    }
    buffer_put_u8(out, '\n');
}

static void put_labels(const tbt_batch *batch, const struct sample *row, struct buffer *out)
{
    row_labels_put(batch, row, false, out);
}

static const struct symbol *function_of(const tbt_batch *batch, const struct sample *row)
{
    return catalog_symbol(batch->session->catalog, batch_frame_of(batch, row->stack)->symbol);
}

static void put_file(const tbt_batch *batch, const struct sample *row, struct buffer *out)
{
    buffer_put(out, catalog_bytes(batch->session->catalog, function_of(batch, row)->file));
}

static void put_line(const tbt_batch *batch, const struct sample *row, struct buffer *out)
{
    if (function_of(batch, row)->line)
        buffer_put_decimal(out, function_of(batch, row)->line);
}

static const struct csv_column further_columns[] = {
    {"labels", put_labels},
    {"file", put_file},
    {"line", put_line},
};

static tbt_status add_column(struct csv_writer *csv, struct bytes name)
{
    tbt_session *session = csv->base.session;
    for (size_t i = 0; i < COUNT_OF(further_columns); i++) {
        const struct csv_column *column = &further_columns[i];
        if (!words_equal(name, column->name))
            continue;
        buffer_printf(&csv->base.output->pending, ",%s", column->name);
        csv->has_labels |= column->put == put_labels;
        return ARRAY_PUSH(&csv->further, column) ? TBT_OK : session_out_of_memory(session);
    }
    return session_fail(session, TBT_BAD_REQUEST,
                        "there is no column '%.*s' to add; there are labels, file and line",
                        (int)name.length, (const char *)name.data);
}

static tbt_status csv_start(tbt_writer *writer)
{
    const char *further = writer->session->settings.columns;
    buffer_put_text(
        &writer->output->pending,
        "time_ns,event,pid,tid,cpu,weight,count,ip,module,function,offset,thread,counters");
    for (struct bytes names = bytes_of_text(further ? further : ""); names.length;)
        TRY(add_column((struct csv_writer *)writer, words_trim(words_take_until(&names, ','))));
    buffer_put_u8(&writer->output->pending, '\n');
    return TBT_OK;
}

static tbt_status csv_write(tbt_writer *writer, const tbt_batch *batch)
{
    if (batch->labels.count && !((struct csv_writer *)writer)->has_labels)
        session_note(writer->session, "the labels are left out; --columns labels adds them");
    ARRAY_EACH(sample, &batch->samples) {
        put_row((struct csv_writer *)writer, batch, sample);
        TRY(output_drain(writer->output));
    }
    return TBT_OK;
}

static void csv_release(tbt_writer *writer)
{
    struct csv_writer *csv = (struct csv_writer *)writer;
    buffer_release(&csv->scratch);
    strings_release(&csv->fields);
    ARRAY_RELEASE(&csv->further);
    ARRAY_RELEASE(&csv->field_of);
}

static const struct writer_ops csv_writer_ops = {
    .size = sizeof(struct csv_writer),
    .start = csv_start,
    .write = csv_write,
    .release = csv_release,
};

const tbt_format csv_format = {
    .name = "csv",
    .extensions = {".csv"},
    .flags = FORMAT_FRACTIONS | FORMAT_NEGATIVES | FORMAT_LABELS,
    .writer = &csv_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_NAMED | STREAM_FLAT,
};
