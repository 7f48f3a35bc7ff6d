/* A CPU's last switch, frequency and idle state hold until the next, as a counter's value does. So
 * they have that shape, and a cut restates them. */
#include "formats/perfetto/reading/ftrace.h"

#include "formats/perfetto/structure/atrace.h"
#include "libtrace/model/loss.h"
#include "libtrace/model/timeline.h"

struct bundle {
    struct perfetto_reader *reader;
    uint32_t cpu;
    uint64_t to_boot;  /* added to a time of ftrace's clock */
    uint64_t earliest; /* on the trace's clock */
    bool has_unplaced;
};

/* Gives the row its time, and the source what it takes to get back to the boot clock. */
static bool place(struct bundle *bundle, uint64_t timestamp, struct sample *row,
                  struct packet_source *source)
{
    struct perfetto_reader *reader = bundle->reader;
    uint64_t boot = timestamp + bundle->to_boot;
    row->time = clocks_convert(&reader->clocks, reader->sequence->scope, TRACE_CLOCK_BOOT, boot);
    row->cpu = bundle->cpu;
    source->skew = boot - row->time;
    bundle->earliest = MIN(bundle->earliest, row->time);
    bundle->has_unplaced |= row->time == ABSENT;
    return row->time != ABSENT;
}

static struct sample holding_row(struct perfetto_reader *reader, const char *name, uint64_t cpu,
                                 uint64_t value)
{
    struct sample row = row_begin(reader, SHAPE_COUNTER, KIND_SCHEDULING, ABSENT);
    if (reader->only_counts)
        return row;
    row_set_name(reader, &row, bytes_of_text(name));
    row_set_id(reader, &row, hash_bytes(cpu, bytes_of_text(name)));
    batch_own_detail(reader->batch, &row)->value = (double)value;
    return row;
}

static struct sample switch_row(struct bundle *bundle, uint64_t tid, struct bytes name)
{
    struct perfetto_reader *reader = bundle->reader;
    struct kernel_thread *thread =
        reader->only_counts ? NULL : reader_thread(reader, (uint32_t)tid);
    if (thread && !bytes_equal(name, catalog_bytes(catalog_of(reader), thread->name)))
        thread->name = catalog_intern(catalog_of(reader), bytes_head(name, LIMIT_NAME_LENGTH));
    return holding_row(reader, "sched_switch", bundle->cpu, tid);
}

/* Perfetto pairs by the tid alone, so a thread keeps its process while it has spans open. */
static struct sample atrace_row(struct perfetto_reader *reader, const struct atrace_mark *mark,
                                uint32_t tid)
{
    struct sample row = row_begin(reader, mark->shape, kind_of_shape(mark->shape), ABSENT);
    struct kernel_thread *thread = reader->only_counts ? NULL : reader_thread(reader, tid);
    if (!thread)
        return row;
    row_set_name(reader, &row, mark->name);
    row.tid = tid;
    if (shape_has_id(mark->shape)) {
        row.pid = mark->pid;
        row_set_id(reader, &row, mark->id);
        batch_own_detail(reader->batch, &row)->value = mark->value;
        row_pair(reader, &row, 0);
        return row;
    }
    if (thread->pid == ABSENT_ID || (mark->shape == SHAPE_BEGIN && !thread->open))
        thread->pid = mark->pid;
    thread->open += mark->shape == SHAPE_BEGIN;
    thread->open -= mark->shape == SHAPE_END && thread->open;
    row.pid = thread->pid == ABSENT_ID ? tid : thread->pid;
    row.thread_name = thread->name;
    return row;
}

static struct sample carried_row(struct perfetto_reader *reader, unsigned field, uint32_t tid)
{
    bool is_scheduling =
        field == FTRACE_WAKING || field == FTRACE_WAKEUP || field == FTRACE_BLOCKED;
    struct sample row =
        row_begin(reader, SHAPE_INSTANT, is_scheduling ? KIND_SCHEDULING : KIND_KERNEL, ABSENT);
    struct kernel_thread *thread = reader->only_counts ? NULL : reader_thread(reader, tid);
    row_set_name(reader, &row, bytes_of_text(is_scheduling ? "sched_waking" : "ftrace_event"));
    row.pid = thread ? thread->pid : ABSENT_ID;
    row.tid = tid;
    return row;
}

static struct sample event_row(struct bundle *bundle, const struct wire_field *payload,
                               uint32_t tid)
{
    struct perfetto_reader *reader = bundle->reader;
    struct atrace_mark mark;
    if (payload->number == FTRACE_PRINT &&
        atrace_parse(wire_find(payload->bytes, PRINT_TEXT).bytes, &mark))
        return atrace_row(reader, &mark, tid);
    if (payload->number == FTRACE_SWITCH)
        return reader->only_counts
                   ? switch_row(bundle, 0, payload->bytes)
                   : switch_row(bundle, wire_find(payload->bytes, SWITCH_NEXT_TID).value,
                                wire_find(payload->bytes, SWITCH_NEXT_NAME).bytes);
    if (payload->number == FTRACE_FREQUENCY || payload->number == FTRACE_IDLE)
        return holding_row(reader, payload->number == FTRACE_IDLE ? "cpu_idle" : "cpu_frequency",
                           wire_find(payload->bytes, POWER_CPU).value,
                           wire_find(payload->bytes, POWER_STATE).value);
    return carried_row(reader, payload->number, tid);
}

static void take_event(struct bundle *bundle, struct bytes event)
{
    uint64_t timestamp = 0;
    uint32_t tid = 0;
    struct wire_field payload = {0};
    WIRE_EACH(field, event) {
        if (field->number == FTRACE_TIME)
            timestamp = field->value;
        else if (field->number == FTRACE_TID)
            tid = (uint32_t)field->value;
        else if (field->is_nested)
            payload = *field;
    }
    struct sample row = event_row(bundle, &payload, tid);
    struct packet_source source = {HOLDS_FTRACE_EVENT, .content = event};
    if (place(bundle, timestamp, &row, &source))
        row_add(bundle->reader, &row, &source);
}

/* The switches or the wakings of compact scheduling. */
struct compact_lines {
    enum packet_content holds;
    unsigned time_field;
    unsigned last_field;
    unsigned name_field;
};

struct compact_columns {
    struct cursor of[COMPACT_FIELDS];
    ARRAY(struct bytes) strings;
};

/* A line has its name itself, in the field of the strings. */
static struct sample take_line(struct bundle *bundle, const struct compact_lines *lines,
                               struct compact_columns *columns)
{
    struct perfetto_reader *reader = bundle->reader;
    uint64_t tid = 0;
    struct bytes name = {0};
    reader->scratch.length = 0;
    for (unsigned field = lines->time_field + 1; field <= lines->last_field && !reader->only_counts;
         field++) {
        if (!cursor_left(&columns->of[field]))
            continue;
        uint64_t value = cursor_varint(&columns->of[field]);
        if (field == lines->name_field)
            name = value < columns->strings.count ? columns->strings.items[value] : name;
        else
            wire_put_varint(&reader->scratch, field, value);
        tid = field == COMPACT_SWITCH_TID ? value : tid;
    }
    if (!reader->only_counts)
        wire_put_bytes(&reader->scratch, COMPACT_STRING, name);
    return lines->holds == HOLDS_SWITCH ? switch_row(bundle, tid, name)
                                        : carried_row(reader, FTRACE_WAKING, ABSENT_ID);
}

static void take_compact(struct bundle *bundle, struct bytes compact)
{
    static const struct compact_lines kinds[] = {
        {HOLDS_SWITCH, COMPACT_SWITCH_TIME, COMPACT_SWITCH_NAME, COMPACT_SWITCH_NAME},
        {HOLDS_WAKING, COMPACT_WAKING_TIME, COMPACT_FIELDS - 1, COMPACT_WAKING_NAME},
    };
    struct perfetto_reader *reader = bundle->reader;
    struct compact_columns columns = {0};
    WIRE_EACH(field, compact) {
        if (field->number == COMPACT_STRING)
            reader->batch->failed |= !ARRAY_PUSH(&columns.strings, field->bytes);
        else if (field->number < COMPACT_FIELDS)
            columns.of[field->number] = cursor_over(field->bytes, ORDER_LITTLE);
    }
    for (const struct compact_lines *lines = kinds; lines < kinds + COUNT_OF(kinds); lines++) {
        struct cursor *times = &columns.of[lines->time_field];
        for (uint64_t timestamp = 0; cursor_left(times);) {
            timestamp += cursor_varint(times);
            struct sample row = take_line(bundle, lines, &columns);
            struct packet_source source = {(uint8_t)lines->holds,
                                           .content = buffer_bytes(&reader->scratch)};
            if (place(bundle, timestamp, &row, &source))
                row_add(reader, &row, &source);
            /* A changed row has a packet to itself, where the writer may have had to repeat it. */
            if (packet_has(&reader->packet, PART_OWN) && cursor_left(times) == 1)
                break;
        }
    }
    ARRAY_RELEASE(&columns.strings);
}

static bool says_where_data_begins(unsigned field)
{
    return field == BUNDLE_LAST_READ || field == BUNDLE_PREVIOUS_END;
}

/* A bundle without events, for what else this one says. Perfetto heeds where the data begins only
 * in each CPU's first bundle, so that is a state. */
static void take_rest(struct bundle *bundle, struct bytes fields, bool is_state)
{
    struct perfetto_reader *reader = bundle->reader;
    struct buffer *out = &reader->scratch;
    out->length = 0;
    size_t start = wire_open(out, PACKET_FTRACE);
    wire_put_varint(out, BUNDLE_CPU, bundle->cpu);
    size_t bare = out->length;
    WIRE_EACH(field, fields) {
        bool is_other = (field->number == BUNDLE_HAS_LOSS && field->value) ||
                        field->number > BUNDLE_BOOT_READING;
        if (is_other && says_where_data_begins(field->number) == is_state)
            buffer_put(out, field->whole);
    }
    if (out->length == bare)
        return;
    wire_close(out, start);
    uint64_t time =
        bundle->earliest == ABSENT && reader->latest ? reader->latest : bundle->earliest;
    struct sample row = is_state ? row_begin(reader, SHAPE_STATE, KIND_METADATA, ABSENT)
                                 : row_begin(reader, SHAPE_INSTANT, KIND_KERNEL, time);
    row_set_name(reader, &row, bytes_of_text("ftrace_bundle"));
    row.cpu = bundle->cpu;
    batch_own_detail(reader->batch, &row)->id = is_state ? bundle->cpu : 0;
    row_add(reader, &row, &(struct packet_source){HOLDS_PACKET, .content = buffer_bytes(out)});
}

static void note_overrun(const struct bundle *bundle)
{
    struct record loss = loss_found(LOSS_OVERRUN, ABSENT, ABSENT);
    loss.loss.origin = LOSS_RECORDER;
    loss.time = loss.loss.end_time = bundle->earliest;
    loss.run = bundle->reader->names.run;
    batch_add_loss(bundle->reader->batch, loss, "the kernel lost events of CPU %u",
                   (unsigned)bundle->cpu);
}

bool take_ftrace(struct perfetto_reader *reader)
{
    struct bytes fields = reader->packet.parts[PART_PAYLOAD];
    struct bundle bundle = {reader, .earliest = ABSENT};
    struct bytes compact = {0};
    bool has_loss = false, has_rest = false;
    WIRE_EACH(field, fields) {
        bundle.cpu = field->number == BUNDLE_CPU ? (uint32_t)field->value : bundle.cpu;
        compact = field->number == BUNDLE_COMPACT ? field->bytes : compact;
        bundle.to_boot += field->number == BUNDLE_BOOT_READING    ? field->value
                          : field->number == BUNDLE_CLOCK_READING ? 0 - field->value
                                                                  : 0;
        has_loss |= field->number == BUNDLE_HAS_LOSS && field->value;
        has_rest |= field->number > BUNDLE_BOOT_READING;
    }
    if (has_rest &&
        reader_is_news(reader, hash_pair(PACKET_FTRACE, ~(uint64_t)bundle.cpu), bytes_of(NULL, 0)))
        take_rest(&bundle, fields, true);
    take_compact(&bundle, compact);
    WIRE_EACH(field, fields) {
        if (field->number == BUNDLE_EVENT)
            take_event(&bundle, field->bytes);
    }
    if (has_loss || has_rest)
        take_rest(&bundle, fields, false);
    if (has_loss)
        note_overrun(&bundle);
    return !bundle.has_unplaced;
}
