/* Reads the samples of a pprof profile. Each becomes a row of the default type, with the other
 * values as its counters. Only where several events have a count of samples each, as in a profile
 * made from perf.data, does each of those get a row. */
#include "formats/pprof/reader.h"

#include "libtrace/base/words.h"
#include "libtrace/model/loss.h"

/* Some labels also say what a row has a field for. */
static void take_label(struct pprof_reader *pprof, tbt_batch *batch, struct bytes message,
                       struct sample *row)
{
    struct wire_numbers numbers = wire_numbers_of(message);
    struct label label = {
        .number = (int64_t)numbers.of[LABEL_NUMBER],
        .key = pprof_string(pprof, numbers.of[LABEL_KEY]),
        .text = pprof_string(pprof, numbers.of[LABEL_TEXT]),
        .unit = pprof_string(pprof, numbers.of[LABEL_UNIT]),
    };
    if (label.key || label.text)
        batch_add_label(batch, row, label);
    struct bytes key = catalog_bytes(pprof->base.session->catalog, label.key);
    bool is_id = !numbers.of[LABEL_TEXT] && numbers.of[LABEL_NUMBER] < ABSENT_ID;
    if (words_equal(key, PPROF_THREAD_LABEL) || words_equal(key, PPROF_OTHER_THREAD_LABEL))
        row->thread_name = label.text;
    else if (words_equal(key, "comm"))
        row->process_name = label.text;
    else if (is_id && words_equal(key, "pid"))
        row->pid = (uint32_t)label.number;
    else if (is_id && words_equal(key, "tid"))
        row->tid = (uint32_t)label.number;
    else if (is_id && words_equal(key, "cpu"))
        row->cpu = (uint32_t)label.number;
}

static bool take_number(struct pprof_reader *pprof, unsigned field, uint64_t number)
{
    if (field == SAMPLE_VALUES)
        pprof->failed |= !ARRAY_PUSH(&pprof->values, number);
    else
        pprof->failed |= !ARRAY_PUSH(&pprof->location_ids, number);
    return pprof->values.count <= LIMIT_EVENTS && pprof->location_ids.count <= LIMIT_STACK_DEPTH;
}

/* Repeated numbers come one to a field, or packed into one. */
static bool parse_sample(struct pprof_reader *pprof, struct bytes message)
{
    pprof->labels.count = 0;
    pprof->values.count = 0;
    pprof->location_ids.count = 0;
    struct cursor cursor = cursor_over(message, ORDER_LITTLE);
    for (struct wire_field field; wire_next(&cursor, &field);) {
        if (field.number == SAMPLE_LABEL) {
            pprof->failed |= !ARRAY_PUSH(&pprof->labels, field.bytes);
            if (pprof->labels.count > LIMIT_EVENTS)
                return false;
            continue;
        }
        if (!field.is_nested && !take_number(pprof, field.number, field.value))
            return false;
        for (struct cursor packed = cursor_over(field.bytes, ORDER_LITTLE); cursor_left(&packed);) {
            if (!take_number(pprof, field.number, cursor_varint(&packed)) || packed.failed)
                return false;
        }
    }
    return pprof->values.count && pprof->values.count == pprof->index.types.count;
}

/* A difference of profiles has negative values. The run must say so before its first row. */
static void find_signed_columns(struct pprof_reader *pprof)
{
    struct cursor cursor = pprof->cursor;
    for (struct wire_field field; !pprof->failed && pprof_next_field(&cursor, &field);) {
        if (field.number != PROFILE_SAMPLE || !parse_sample(pprof, field.bytes) || pprof->failed)
            continue;
        ARRAY_EACH(column, &pprof->columns) {
            if (pprof->values.items[column->weight] > INT64_MAX)
                catalog_event(pprof->base.session->catalog, column->event)->flags |= EVENT_SIGNED;
        }
    }
}

static uint64_t magnitude_of(uint64_t value)
{
    return value > INT64_MAX ? -value : value;
}

static bool has_own_row(const struct pprof_reader *pprof, const struct pprof_column *column)
{
    return column->count != SIZE_MAX &&
           (pprof->values.items[column->count] || pprof->values.items[column->weight]);
}

/* A row counts at least one sample. Where the profile states none, or a negative number, the row's
 * source bytes keep that for the writer. */
static void count_row(struct pprof_reader *pprof, tbt_batch *batch,
                      const struct pprof_column *column, struct sample *row)
{
    if (column->count == SIZE_MAX) {
        uint64_t time = magnitude_of(row->weight);
        bool is_multiple = time && column->sample_time && time % column->sample_time == 0;
        row->count = is_multiple ? time / column->sample_time : 1;
        return;
    }
    uint64_t stated = pprof->values.items[column->count];
    row->count = stated ? magnitude_of(stated) : 1;
    if (row->count == stated)
        return;
    pprof->scratch.length = 0;
    buffer_put_varint(&pprof->scratch, stated);
    pprof->failed |= pprof->scratch.failed;
    row->source = batch_add_bytes(batch, buffer_bytes(&pprof->scratch));
}

static void add_row(struct pprof_reader *pprof, tbt_batch *batch, const struct pprof_column *column,
                    uint32_t stack, bool has_counters)
{
    struct sample row = BLANK_SAMPLE;
    row.stack = stack;
    row.event = column->event;
    row.weight = pprof->values.items[column->weight];
    count_row(pprof, batch, column, &row);
    ARRAY_EACH(label, &pprof->labels)
        take_label(pprof, batch, *label, &row);
    if (!row.process_name)
        row.process_name = row.thread_name;
    for (size_t i = 0; has_counters && i < pprof->columns.count; i++) {
        const struct pprof_column *other = &pprof->columns.items[i];
        struct counter counter = {pprof->values.items[other->weight], other->event};
        if (counter.weight && other != column && !has_own_row(pprof, other))
            batch_add_counter(batch, &row, counter);
    }
    batch_add_sample(batch, &row);
}

static void add_rows(struct pprof_reader *pprof, tbt_batch *batch)
{
    pprof->frames.count = 0;
    ARRAY_EACH(id, &pprof->location_ids) {
        struct frame frame = pprof_frame(pprof, batch, *id);
        pprof->failed |= !ARRAY_PUSH(&pprof->frames, frame);
    }
    uint32_t stack = batch_add_stack(batch, pprof->frames.items, pprof->frames.count);
    size_t rows = 0;
    ARRAY_EACH(column, &pprof->columns) {
        if (has_own_row(pprof, column))
            add_row(pprof, batch, column, stack, rows++ == 0);
    }
    if (rows == 0)
        add_row(pprof, batch, &pprof->columns.items[pprof->default_column], stack, true);
}

static void take_sample(struct pprof_reader *pprof, tbt_batch *batch, struct bytes message,
                        size_t offset)
{
    bool is_sound = parse_sample(pprof, message) && !pprof->failed;
    for (size_t i = 0; is_sound && i < pprof->values.count; i++) {
        uint64_t magnitude = magnitude_of(pprof->values.items[i]);
        is_sound = magnitude <= UINT64_MAX - pprof->total;
        pprof->total += is_sound ? magnitude : 0;
    }
    if (is_sound)
        add_rows(pprof, batch);
    else
        batch_add_loss(batch, loss_found(LOSS_IMPLAUSIBLE, offset, pprof->cursor.position - offset),
                       "a sample's values do not fit the profile's sample types");
}

static void report_damage(struct pprof_reader *pprof, tbt_batch *batch, size_t offset)
{
    struct bytes bad = bytes_of(pprof->index.all.data + offset, pprof->cursor.position - offset);
    struct cursor cursor = cursor_over(bad, ORDER_LITTLE);
    cursor_skip(&cursor, 1);
    pprof->is_cut = cursor_left(&pprof->cursor) == 0 &&
                    (cursor_varint(&cursor) > cursor_left(&cursor) || cursor.failed);
    enum loss_kind kind = bytes_are_zero(bad) ? LOSS_ZEROED
                          : pprof->is_cut     ? LOSS_TRUNCATED
                                              : LOSS_CORRUPT;
    batch_add_loss(batch, loss_found(kind, offset, bad.length), "%s%s",
                   pprof->is_cut ? "the profile ends in the middle of a field"
                                 : "bytes that are no field of a profile",
                   pprof->is_cut && pprof->lacks_names
                       ? ", and names were at the lost end; the counts are kept"
                       : "");
}

static void report_lost_names(struct pprof_reader *pprof, tbt_batch *batch)
{
    if (!pprof->lacks_names || pprof->is_cut)
        return;
    struct record loss = loss_found(LOSS_HEADER, pprof->index.all.length, ABSENT);
    batch_add_loss(batch, loss,
                   "names or addresses that the samples refer to are lost, as when the end is cut "
                   "off; the counts are kept");
}

static tbt_status pprof_next(tbt_reader *reader, tbt_batch **batch)
{
    struct pprof_reader *pprof = (struct pprof_reader *)reader;
    if (pprof->is_done)
        return TBT_OK;
    TRY(reader_new_batch(reader, BATCH_DETACHED, batch));
    if (pprof->cursor.position == 0)
        batch_announce_run(*batch, pprof->run);
    while (!batch_is_full(*batch) && !pprof->failed && !pprof->is_done) {
        size_t offset = pprof->cursor.position;
        struct wire_field field;
        pprof->is_done = !pprof_next_field(&pprof->cursor, &field);
        if (pprof->is_done)
            report_lost_names(pprof, *batch);
        else if (field.number == PROFILE_SAMPLE)
            take_sample(pprof, *batch, field.bytes, offset);
        else if (field.number == 0)
            report_damage(pprof, *batch, offset);
    }
    (*batch)->failed |= pprof->failed;
    return TBT_OK;
}

static void pprof_release(tbt_reader *reader)
{
    struct pprof_reader *pprof = (struct pprof_reader *)reader;
    pprof_index_release(&pprof->index);
    ARRAY_RELEASE(&pprof->columns);
    ARRAY_RELEASE(&pprof->locations);
    ARRAY_RELEASE(&pprof->strings);
    ARRAY_RELEASE(&pprof->location_ids);
    ARRAY_RELEASE(&pprof->values);
    ARRAY_RELEASE(&pprof->labels);
    ARRAY_RELEASE(&pprof->frames);
    ARRAY_RELEASE(&pprof->lines);
    buffer_release(&pprof->scratch);
}

tbt_status pprof_open(struct input *input, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct pprof_reader), .next = pprof_next, .release = pprof_release};
    tbt_session *session = input->session;
    struct bytes all;
    TRY(input_peek_all(input, &all));
    input_take(input, all.length);
    struct pprof_reader *pprof = reader_new(session, &ops, reader);
    if (!pprof || !pprof_index_build(&pprof->index, all) ||
        !ARRAY_EXTEND_TO(&pprof->strings, pprof->index.strings.count) ||
        !ARRAY_EXTEND_TO(&pprof->locations, pprof->index.entries.count))
        return session_out_of_memory(session);
    if (pprof->index.types.count == 0)
        return session_fail(session, TBT_UNUSABLE,
                            "%s: has no sample types, so it is no pprof profile, or its start is "
                            "destroyed",
                            input->name);
    pprof->cursor = cursor_over(all, ORDER_LITTLE);
    pprof_describe_run(pprof);
    TRY(session_check(session));
    find_signed_columns(pprof);
    pprof_keep_header(pprof);
    return pprof->failed ? session_out_of_memory(session) : session_check(session);
}
