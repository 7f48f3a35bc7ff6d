/* The csv writer: a row for each sample, with its innermost frame. */
#include "formats/registry.h"
#include "libtrace/base/escape.h"
#include "libtrace/model/label.h"

struct csv_writer {
    tbt_writer base;
    struct buffer scratch;
    struct strings fields;    /* escaped, since the same few names fill millions of rows */
    ARRAY(uint32_t) field_of; /* by string in the catalog */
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
        buffer_put_decimal(&csv->scratch, counter->weight);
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
    put_decimal(out, sample->weight, true);
    put_decimal(out, sample->count, true);
    put_hex(out, frame->address, sample->stack && frame->form == FRAME_ADDRESS);
    put_string(csv, catalog_intern(catalog, module_path(catalog, frame_module(batch, frame))));
    put_string(csv, catalog_symbol(catalog, frame->symbol)->name);
    put_hex(out, offset, offset != ABSENT);
    put_string(csv, sample->thread_name);
    if (sample->counters.length)
        put_counters(csv, batch, sample);
    buffer_put_u8(out, '\n');
}

static tbt_status csv_start(tbt_writer *writer)
{
    buffer_put_text(
        &writer->output->pending,
        "time_ns,event,pid,tid,cpu,weight,count,ip,module,function,offset,thread,counters\n");
    return TBT_OK;
}

static tbt_status csv_write(tbt_writer *writer, const tbt_batch *batch)
{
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
    .writer = &csv_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_NAMED,
};
