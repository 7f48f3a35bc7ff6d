/* Writes text as `perf script --ns -F +pid` prints it, without the fields that a sample lacks. */
#include <inttypes.h>

#include "formats/perf_script/perf_script.h"
#include "libtrace/base/line_name.h"
#include "libtrace/base/words.h"
#include "libtrace/model/label.h"
#include "libtrace/model/weight.h"

enum {
    NS_PER_SECOND = 1000000000,
    ADDRESS_DIGITS = 16,
    /* A larger count is really a weight, as in folded stacks that hold nanoseconds. */
    MOST_REPEATS = 100000,
    /* Linux gives out no id above 4,194,304. */
    ID_STRIDE = 10000000,
};

enum name_kind {
    NAME_THREAD,
    NAME_EVENT,
    NAME_FUNCTION,
    NAME_MODULE,
    NAME_FILE,
};

struct script_writer {
    tbt_writer base;
    bool has_header;
    uint64_t run_id;       /* of the last sample */
    struct map recordings; /* by id */
    struct map id_owners;  /* by pid or tid: 1 + the first recording that used it */
    struct strings names;  /* escaped */
    struct map name_numbers;
    struct buffer scratch;
    struct buffer lines;            /* of the batch's frames */
    ARRAY(struct span) frame_lines; /* by frame */
};

static void escape_name(struct buffer *out, struct bytes name, enum name_kind kind)
{
    static const char *const specials[] = {[NAME_THREAD] = "",
                                           [NAME_EVENT] = " ",
                                           [NAME_FUNCTION] = "",
                                           [NAME_MODULE] = "()",
                                           [NAME_FILE] = ""};
    bool has_field =
        kind == NAME_THREAD && (bytes_end_with(name, ":") || words_contain(name, ": "));
    line_name_put(out, name, has_field ? ":" : specials[kind]);
}

static void put_name(struct script_writer *script, struct buffer *out, uint32_t string,
                     enum name_kind kind)
{
    struct map_entry *entry = map_entry(&script->name_numbers, string, kind);
    if (entry && !entry->value) {
        script->scratch.length = 0;
        escape_name(&script->scratch, catalog_bytes(script->base.session->catalog, string), kind);
        entry->value = strings_intern(&script->names, buffer_bytes(&script->scratch));
    }
    if (entry)
        buffer_put(out, strings_bytes(&script->names, (uint32_t)entry->value));
    out->failed |= !entry || script->scratch.failed || script->names.failed;
}

static void put_address(struct buffer *out, const tbt_batch *batch, const struct frame *frame)
{
    uint64_t offset = frame_offset(batch, frame);
    bool is_offset =
        frame->form == FRAME_OFFSET || (offset <= UINT32_MAX && frame->mode != MODE_KERNEL);
    uint64_t address = is_offset ? offset : frame->form == FRAME_NAME ? 0 : frame->address;
    bool looks_like_offset =
        !is_offset && address && address <= UINT32_MAX && frame_module(batch, frame);
    char padding[ADDRESS_DIGITS];
    memset(padding, looks_like_offset ? '0' : ' ', sizeof padding);
    buffer_put_u8(out, '\t');
    buffer_put(out, bytes_of(padding, (size_t)__builtin_clzll(address | 1) / 4));
    buffer_put_hex(out, address);
    buffer_put_u8(out, ' ');
}

static void put_function(struct script_writer *script, const struct symbol *symbol, uint64_t offset)
{
    struct buffer *out = &script->lines;
    struct bytes name = catalog_bytes(script->base.session->catalog, symbol->name);
    if (name.length == 0) {
        buffer_put_text(out, UNKNOWN_LABEL);
        return;
    }
    put_name(script, out, symbol->name, NAME_FUNCTION);
    bool has_offset = offset != ABSENT && offset >= symbol->start;
    if (has_offset || script_strip_offset(name).length < name.length) {
        buffer_put_text(out, "+0x");
        buffer_put_hex(out, has_offset ? offset - symbol->start : 0);
    }
}

/* As the field srcline has it. */
static void put_source(struct script_writer *script, const struct symbol *symbol)
{
    if (!(symbol->flags & SYMBOL_FROM_DWARF) || !symbol->file)
        return;
    buffer_put_text(&script->lines, "  ");
    put_name(script, &script->lines, symbol->file, NAME_FILE);
    buffer_printf(&script->lines, ":%" PRIu32 "\n", symbol->line);
}

static struct bytes lines_of_frame(struct script_writer *script, const tbt_batch *batch,
                                   uint32_t number)
{
    struct catalog *catalog = script->base.session->catalog;
    struct buffer *out = &script->lines;
    struct span *span = &script->frame_lines.items[number];
    const struct frame *frame = &batch->frames.items[number];
    if (span->length == 0) {
        span->offset = (uint32_t)out->length;
        uint32_t path = catalog_intern(catalog, module_path(catalog, frame_module(batch, frame)));
        uint32_t symbol = frame->symbol;
        do {
            put_address(out, batch, frame);
            const struct symbol *function = catalog_symbol(catalog, symbol);
            put_function(script, function, frame_offset(batch, frame));
            symbol = function->outer;
            buffer_put_text(out, " (");
            if (symbol || !path)
                buffer_put_text(out, symbol ? SCRIPT_INLINED : UNKNOWN_LABEL);
            else
                put_name(script, out, path, NAME_MODULE);
            buffer_put_text(out, ")\n");
            put_source(script, function);
        } while (symbol);
        span->length = (uint32_t)(out->length - span->offset);
    }
    return bytes_head(bytes_after(buffer_bytes(out), span->offset), span->length);
}

/* Other tools know no runs in this text, so an id that another recording has used is moved out of
 * its way. */
static void put_id(struct script_writer *script, const struct sample *sample, uint32_t id)
{
    const struct catalog *catalog = script->base.session->catalog;
    struct buffer *out = &script->base.output->pending;
    if (id == ABSENT_ID || id == 0) {
        buffer_put_text(out, id ? "-1" : "0");
        return;
    }
    uint64_t run_id = catalog_run(catalog, catalog_event(catalog, sample->event)->run)->id;
    const struct map_entry *recording = map_entry(&script->recordings, run_id, 0);
    struct map_entry *owner = map_entry(&script->id_owners, id, 0);
    if (!recording || !owner) {
        out->failed = true;
        return;
    }
    uint64_t number = (uint64_t)(recording - script->recordings.entries.items) + 1;
    owner->value = owner->value ? owner->value : number;
    if (owner->value != number) {
        id = (uint32_t)((id + number * ID_STRIDE) % INT32_MAX);
        session_note(script->base.session,
                     "where runs share a pid or tid, one has a multiple of 10,000,000 added to it");
    }
    buffer_put_decimal(out, id);
}

static void put_heading(struct script_writer *script, const struct sample *sample,
                        struct counter counted)
{
    struct buffer *out = &script->base.output->pending;
    if (sample->thread_name) {
        put_name(script, out, sample->thread_name, NAME_THREAD);
    } else {
        buffer_put_u8(out, ':');
        put_id(script, sample, sample->tid);
    }
    buffer_put_u8(out, ' ');
    if (sample->pid != ABSENT_ID) {
        put_id(script, sample, sample->pid);
        buffer_put_u8(out, '/');
    }
    put_id(script, sample, sample->tid);
    if (sample->cpu != ABSENT_ID)
        buffer_printf(out, " [%03" PRIu32 "]", sample->cpu);
    if (sample->time != ABSENT)
        buffer_printf(out, " %5" PRIu64 ".%09" PRIu64 ":", sample->time / NS_PER_SECOND,
                      sample->time % NS_PER_SECOND);
    buffer_printf(out, " %10" PRIu64 " ", counted.weight);
    uint32_t name = catalog_event(script->base.session->catalog, counted.event)->name;
    if (name)
        put_name(script, out, name, NAME_EVENT);
    buffer_put_text(out, name ? ": \n" : "samples: \n");
}

static tbt_status put_sample(struct script_writer *script, const tbt_batch *batch,
                             const struct sample *sample, struct counter counted)
{
    struct buffer *out = &script->base.output->pending;
    put_heading(script, sample, counted);
    for (uint32_t node = sample->stack; node; node = batch_caller_of(batch, node))
        buffer_put(out, lines_of_frame(script, batch, batch->nodes.items[node].frame));
    buffer_put_u8(out, '\n');
    out->failed |= script->lines.failed;
    return output_drain(script->base.output);
}

/* As in perf's own text, each member of a counter group is a sample. */
static tbt_status put_row(struct script_writer *script, const tbt_batch *batch,
                          const struct sample *sample)
{
    const struct event *event = catalog_event(script->base.session->catalog, sample->event);
    if (weight_is_negative(event_notation(event), sample->weight))
        return session_fail(script->base.session, TBT_UNUSABLE,
                            "perf-script cannot hold negative values; write pprof or folded");
    if (event->decimals)
        session_warn(script->base.session,
                     "perf-script has no fractions: its periods are the values times 1e%" PRIu32,
                     event->decimals);
    uint64_t repeats = sample->count > MOST_REPEATS ? 1 : sample->count;
    if (repeats < sample->count)
        session_warn(script->base.session,
                     "perf-script has no counts: a stack with over 100,000 samples is written as "
                     "one sample of their whole weight");
    for (uint64_t i = 0; i < repeats; i++) {
        uint64_t weight = sample->weight / repeats + (i < sample->weight % repeats);
        TRY(put_sample(script, batch, sample, (struct counter){weight, sample->event}));
    }
    for (uint32_t i = 0; i < sample->counters.length; i++) {
        struct counter counter = batch->counters.items[sample->counters.offset + i];
        if (counter.weight)
            TRY(put_sample(script, batch, sample, counter));
    }
    return TBT_OK;
}

static tbt_status script_write(tbt_writer *writer, const tbt_batch *batch)
{
    struct script_writer *script = (struct script_writer *)writer;
    const struct catalog *catalog = writer->session->catalog;
    script->lines.length = 0;
    script->frame_lines.count = 0;
    if (!ARRAY_EXTEND_TO(&script->frame_lines, batch->frames.count))
        return session_out_of_memory(writer->session);
    ARRAY_EACH(sample, &batch->samples) {
        uint32_t run = catalog_event(catalog, sample->event)->run;
        uint64_t run_id = catalog_run(catalog, run)->id;
        if (!script->has_header)
            script_write_header(&writer->output->pending, catalog, run);
        if (!script->has_header || run_id != script->run_id)
            script_write_run_id(&writer->output->pending, run_id);
        script->run_id = run_id;
        script->has_header = true;
        TRY(put_row(script, batch, sample));
    }
    return TBT_OK;
}

static void script_release(tbt_writer *writer)
{
    struct script_writer *script = (struct script_writer *)writer;
    map_release(&script->recordings);
    map_release(&script->id_owners);
    map_release(&script->name_numbers);
    strings_release(&script->names);
    buffer_release(&script->scratch);
    buffer_release(&script->lines);
    ARRAY_RELEASE(&script->frame_lines);
}

const struct writer_ops script_writer_ops = {
    .size = sizeof(struct script_writer),
    .write = script_write,
    .release = script_release,
};
