/* An event is its row's columns, and then its source bytes. Where the two differ, the column wins.
 */
#include "formats/trace_json/writing/event.h"

#include <inttypes.h>

#include "formats/registry.h"
#include "libtrace/base/escape.h"
#include "libtrace/base/words.h"
#include "libtrace/model/timeline.h"

#define TRUE_LENGTH_KEY "\"true_dur\":"

/* One row on its way out. */
struct printing {
    struct event_printer *printer;
    const tbt_batch *batch;
    const struct sample *row;
    struct buffer *out;
    struct trace_source source;
};

void event_printer_release(struct event_printer *printer)
{
    strings_release(&printer->escaped);
    ARRAY_RELEASE(&printer->escaped_of);
    buffer_release(&printer->scratch);
    buffer_release(&printer->members);
}

static void put_string(const struct printing *printing, uint32_t string)
{
    struct event_printer *printer = printing->printer;
    if (string >= printer->escaped_of.count &&
        !ARRAY_EXTEND_TO(&printer->escaped_of, (size_t)string + 1)) {
        printing->out->failed = true;
        return;
    }
    uint32_t *escaped = &printer->escaped_of.items[string];
    if (!*escaped) {
        printer->scratch.length = 0;
        escape_json(&printer->scratch, catalog_bytes(printing->batch->session->catalog, string));
        *escaped = strings_intern(&printer->escaped, buffer_bytes(&printer->scratch));
        printing->out->failed |= printer->scratch.failed || printer->escaped.failed;
    }
    buffer_put(printing->out, strings_bytes(&printer->escaped, *escaped));
}

static inline void put_time(struct buffer *out, const char *key, uint64_t time, uint64_t bias)
{
    buffer_put_text(out, key);
    if (time < bias)
        buffer_put_u8(out, '-');
    time = time < bias ? bias - time : time - bias;
    buffer_put_decimal(out, time / NS_PER_US);
    unsigned rest = (unsigned)(time % NS_PER_US);
    uint8_t digits[] = {'.', (uint8_t)('0' + rest / 100), (uint8_t)('0' + rest / 10 % 10),
                        (uint8_t)('0' + rest % 10)};
    buffer_put(out, bytes_of(digits, rest % 10 ? 4 : rest % 100 ? 3 : rest ? 2 : 0));
}

/* Which column the member spells, if any, and whether it still says the same. */
static unsigned column_spelt(const struct printing *printing, struct bytes key, struct bytes value,
                             bool *agrees)
{
    const struct sample *row = printing->row;
    if (words_equal(key, "ts")) {
        *agrees = member_as_time(value, printing->printer->bias).number == row->time;
        return TRACE_TIME;
    }
    if (words_equal(key, "dur")) {
        *agrees = row->shape == SHAPE_SPAN && member_as_time(value, 0).number == row->weight;
        return TRACE_DURATION;
    }
    bool is_pid = words_equal(key, "pid");
    *agrees = member_as_task(value).number == (is_pid ? row->pid : row->tid);
    return is_pid ? TRACE_PID : words_equal(key, "tid") ? TRACE_TID : 0;
}

/* A pid that is a name, such as PyTorch's "Spans", keeps that when a merge has to replace it. */
static bool put_renamed_process(const struct printing *printing, struct bytes pid)
{
    int64_t number;
    if (!json_is_string(pid) || json_fixed(json_unquoted(pid), 0, &number) != JSON_NO_NUMBER)
        return false;
    buffer_put_text(&printing->printer->members, ",\"pid\":\"");
    buffer_put(&printing->printer->members, json_unquoted(pid));
    buffer_printf(&printing->printer->members, " (%" PRIu32 ")\"", printing->row->pid);
    return true;
}

/* Takes the spellings that no longer hold out of the source's members, and gives the flags of the
 * columns that are left to write. */
static unsigned sift_members(struct printing *printing, unsigned columns)
{
    struct trace_source *source = &printing->source;
    if (!(source->flags & TRACE_SPELLINGS) && (columns & ~(unsigned)source->flags) == 0)
        return columns;
    printing->printer->members.length = 0;
    struct json json = json_over(source->members);
    json.has_begun = true;
    const uint8_t *start = json.at;
    for (struct bytes key, value; json_next_member(&json, &key, &value); start = json.at) {
        bool agrees;
        unsigned column = column_spelt(printing, key, value, &agrees) & (columns | source->flags);
        if (!column || agrees)
            buffer_put(&printing->printer->members, bytes_of(start, (size_t)(json.at - start)));
        else if (column == TRACE_PID)
            agrees = put_renamed_process(printing, value);
        columns &= agrees ? ~column : ~0U;
    }
    source->members = buffer_bytes(&printing->printer->members);
    printing->out->failed |= printing->printer->members.failed;
    return columns;
}

static unsigned columns_to_write(const struct printing *printing)
{
    const struct sample *row = printing->row;
    unsigned columns = printing->source.flags & ~(unsigned)TRACE_SPELLINGS;
    if (!printing->source.phase)
        columns = TRACE_PID | TRACE_NAME | TRACE_TIME;
    if (row->pid != ABSENT_ID)
        columns |= TRACE_PID;
    if (row->tid != ABSENT_ID ? row->tid != row->pid || !printing->source.phase
                              : !printing->source.phase && row->shape != SHAPE_STATE)
        columns |= TRACE_TID;
    if (row->shape == SHAPE_SPAN && (row->weight || !printing->source.phase))
        columns |= TRACE_DURATION;
    columns &= row->shape == SHAPE_SPAN ? ~0U : ~(unsigned)TRACE_DURATION;
    return row->time == ABSENT ? columns & ~(unsigned)TRACE_TIME : columns;
}

static void put_columns(const struct printing *printing, unsigned columns)
{
    const struct sample *row = printing->row;
    struct buffer *out = printing->out;
    if (columns & TRACE_NAME) {
        buffer_put_text(out, ",\"name\":");
        put_string(printing, row_name(printing->batch, row));
    }
    if (columns & TRACE_PID) {
        buffer_put_text(out, ",\"pid\":");
        buffer_put_decimal(out, row->pid == ABSENT_ID ? 0 : row->pid);
    }
    if (columns & TRACE_TID) {
        buffer_put_text(out, ",\"tid\":");
        buffer_put_decimal(out, row->tid == ABSENT_ID ? 0 : row->tid);
    }
    if (columns & TRACE_TIME)
        put_time(out, ",\"ts\":", row->time, printing->printer->bias);
    if (columns & TRACE_DURATION)
        put_time(out, ",\"dur\":", row->weight, 0);
}

static bool is_category(const struct printing *printing, const struct label *label)
{
    return label->text && (printing->source.phase ||
                           words_equal(catalog_bytes(printing->batch->session->catalog, label->key),
                                       CATEGORY_LABEL));
}

static void put_category(const struct printing *printing)
{
    for (size_t i = 0; i < row_detail(printing->batch, printing->row)->labels.length; i++) {
        const struct label *label = row_label(printing->batch, printing->row, i);
        if (is_category(printing, label)) {
            buffer_put_text(printing->out, ",\"cat\":");
            put_string(printing, label->text);
            return;
        }
    }
    /* Viewers match chains by their category, and pass over those that have none. */
    if (!printing->source.phase &&
        (shape_is_async(printing->row->shape) || shape_is_flow(printing->row->shape)))
        buffer_put_text(printing->out, ",\"cat\":\"default\"");
}

static void put_marks(const struct printing *printing)
{
    const struct row_detail *detail = row_detail(printing->batch, printing->row);
    struct buffer *out = printing->out;
    const char *before = ",\"" OWN_KEY "\":{";
    for (size_t i = 0; i < COUNT_OF(mark_keys); i++) {
        if (!(printing->row->marks & mark_keys[i].mark))
            continue;
        buffer_put_text(out, before);
        buffer_put_u8(out, '"');
        buffer_put_text(out, mark_keys[i].key);
        buffer_put_text(out, "\":1");
        before = ",";
    }
    if (printing->row->marks & MARK_FURTHER_TRACK)
        buffer_printf(out, "%s\"" OWNER_KEY "\":%" PRIu64, before, detail->id);
    bool has_true_times = printing->row->marks & MARK_TRUE_TIMES;
    if (has_true_times && detail->true_start != ABSENT)
        put_time(out, ",\"ts\":", detail->true_start, printing->printer->bias);
    if (has_true_times && detail->true_end > detail->true_start)
        put_time(out, ",\"dur\":", detail->true_end - detail->true_start, 0);
    buffer_put_u8(out, '}');
}

/* The members and arguments of a row that did not come from JSON. */
static void put_other_origin(const struct printing *printing)
{
    const struct sample *row = printing->row;
    const struct row_detail *detail = row_detail(printing->batch, row);
    struct buffer *out = printing->out;
    if (shape_is_async(row->shape))
        buffer_printf(out, ",\"id2\":{\"%s\":\"0x%" PRIx64 "\"}",
                      row->marks & MARK_GLOBAL_ID ? "global" : "local", detail->id);
    else if (shape_is_flow(row->shape) || (row->shape == SHAPE_COUNTER && detail->id))
        buffer_printf(out, ",\"id\":%" PRIu64 "%s", detail->id,
                      row->shape == SHAPE_FLOW_END ? ",\"bp\":\"e\"" : "");
    size_t start = out->length;
    buffer_put_text(out, ",\"args\":");
    size_t first = out->length;
    if (row->shape == SHAPE_COUNTER) {
        buffer_put_text(out, ",\"value\":");
        json_put_real(out, detail->value);
    } else if (row->shape == SHAPE_STATE && (row->thread_name || row->process_name)) {
        buffer_put_text(out, ",\"name\":");
        put_string(printing, row->thread_name ? row->thread_name : row->process_name);
    }
    for (size_t i = 0; i < detail->labels.length && row->shape != SHAPE_COUNTER; i++) {
        const struct label *label = row_label(printing->batch, row, i);
        if (is_category(printing, label))
            continue;
        buffer_put_u8(out, ',');
        put_string(printing, label->key);
        buffer_put_u8(out, ':');
        if (label->text)
            put_string(printing, label->text);
        else
            buffer_printf(out, "%" PRId64, label->number);
    }
    if (row->marks & MARK_ON_TRACK && !shape_holds(row->shape) && !row_is_supplied_end(row) &&
        perfetto_format.put_arguments(printing->batch, row, out))
        printing->printer->has_left_out = true;
    if (out->length == first || out->failed) {
        out->length = start;
        return;
    }
    out->data[first] = '{';
    buffer_put_u8(out, '}');
}

/* Viewers show only `args`, so that is where a widened span says how long it really was. */
static void put_arguments(const struct printing *printing)
{
    const struct sample *row = printing->row;
    const struct row_detail *detail = row_detail(printing->batch, row);
    struct bytes arguments =
        row_is_supplied_end(row) ? bytes_of(NULL, 0) : printing->source.arguments;
    struct buffer *out = printing->out;
    if (row->marks & MARK_WIDENED && row->shape != SHAPE_END &&
        detail->true_end >= detail->true_start && (!arguments.length || arguments.data[0] == '{') &&
        !bytes_start_with(arguments, "{" TRUE_LENGTH_KEY)) {
        put_time(out, ",\"args\":{" TRUE_LENGTH_KEY, detail->true_end - detail->true_start, 0);
        buffer_put_text(out, arguments.length > 2 ? "," : arguments.length ? "" : "}");
        buffer_put(out, bytes_after(arguments, 1));
    } else if (arguments.length) {
        buffer_put_text(out, ",\"args\":");
        buffer_put(out, arguments);
    }
}

void event_printer_put(struct event_printer *printer, const tbt_batch *batch,
                       const struct sample *row, struct buffer *out)
{
    struct printing printing = {printer, batch, row, out, trace_source_of(batch, row)};
    uint8_t phase = phase_of_row(row, printing.source.phase);
    size_t start = out->length;
    /* A phase that is not one letter stands among the other members. */
    if (phase != '?') {
        buffer_put_text(out, ",\"ph\":\"");
        buffer_put_u8(out, phase);
        buffer_put_u8(out, '"');
    }
    put_category(&printing);
    /* Perfetto refuses a trace in which a member that is an array comes before `ts`. */
    put_columns(&printing, sift_members(&printing, columns_to_write(&printing)));
    buffer_put(out, printing.source.members);
    if (row->marks & (MARK_TRUE_TIMES | MARK_FURTHER_TRACK))
        put_marks(&printing);
    if (printing.source.phase)
        put_arguments(&printing);
    else
        put_other_origin(&printing);
    buffer_put_u8(out, '}');
    if (!out->failed)
        out->data[start] = '{';
}
