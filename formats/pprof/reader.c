/* Reads the samples of a pprof profile. Each becomes a row for every event that has its own count
 * of samples; the other values go along as counters. */
#include "formats/pprof/reader.h"

#include "libtrace/base/words.h"
#include "libtrace/model/loss.h"

static void take_label(struct pprof_reader *pprof, struct bytes message, struct sample *sample)
{
    struct wire_numbers label = wire_numbers_of(message);
    struct bytes key =
        catalog_bytes(pprof->base.session->catalog, pprof_string(pprof, label.of[LABEL_KEY]));
    bool is_id = !label.of[LABEL_TEXT] && label.of[LABEL_NUMBER] < ABSENT_ID;
    if (words_equal(key, PPROF_THREAD_LABEL) || words_equal(key, "thread_comm"))
        sample->thread_name = pprof_string(pprof, label.of[LABEL_TEXT]);
    else if (words_equal(key, "comm"))
        sample->process_name = pprof_string(pprof, label.of[LABEL_TEXT]);
    else if (is_id && words_equal(key, "pid"))
        sample->pid = (uint32_t)label.of[LABEL_NUMBER];
    else if (is_id && words_equal(key, "tid"))
        sample->tid = (uint32_t)label.of[LABEL_NUMBER];
    else if (is_id && words_equal(key, "cpu"))
        sample->cpu = (uint32_t)label.of[LABEL_NUMBER];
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
static bool parse_sample(struct pprof_reader *pprof, struct bytes message, struct sample *sample)
{
    pprof->values.count = 0;
    pprof->location_ids.count = 0;
    struct cursor cursor = cursor_over(message, ORDER_LITTLE);
    for (struct wire_field field; wire_next(&cursor, &field);) {
        if (field.number == SAMPLE_LABEL) {
            take_label(pprof, field.bytes, sample);
            continue;
        }
        if (!field.is_nested && !take_number(pprof, field.number, field.value))
            return false;
        for (struct cursor packed = cursor_over(field.bytes, ORDER_LITTLE); cursor_left(&packed);) {
            if (!take_number(pprof, field.number, cursor_varint(&packed)) || packed.failed)
                return false;
        }
    }
    if (!sample->process_name)
        sample->process_name = sample->thread_name;
    return pprof->values.count && pprof->values.count == pprof->index.types.count;
}

static uint64_t count_of(const struct pprof_reader *pprof, const struct pprof_column *column)
{
    uint64_t weight = pprof->values.items[column->weight];
    if (column->count != SIZE_MAX)
        return MAX(pprof->values.items[column->count], weight != 0);
    if (column->sample_time && weight % column->sample_time == 0)
        return weight / column->sample_time;
    return column == pprof->columns.items;
}

static void add_rows(struct pprof_reader *pprof, tbt_batch *batch, struct sample sample)
{
    pprof->frames.count = 0;
    ARRAY_EACH(id, &pprof->location_ids) {
        struct frame frame = pprof_frame(pprof, batch, *id);
        pprof->failed |= !ARRAY_PUSH(&pprof->frames, frame);
    }
    sample.stack = batch_add_stack(batch, pprof->frames.items, pprof->frames.count);
    ARRAY_EACH(column, &pprof->columns) {
        struct counter counter = {pprof->values.items[column->weight], column->event};
        if (counter.weight && count_of(pprof, column) == 0)
            batch_add_counter(batch, &sample, counter);
    }
    ARRAY_EACH(column, &pprof->columns) {
        sample.event = column->event;
        sample.weight = pprof->values.items[column->weight];
        sample.count = count_of(pprof, column);
        if (!sample.count)
            continue;
        batch_add_sample(batch, &sample);
        sample.counters = (struct span){0};
    }
    /* Where no event has a sample, the first counter leads the others. */
    if (sample.counters.length) {
        struct counter first = batch->counters.items[sample.counters.offset++];
        sample.counters.length--;
        sample.event = first.event;
        sample.weight = first.weight;
        sample.count = 1;
        batch_add_sample(batch, &sample);
    }
}

static tbt_status take_sample(struct pprof_reader *pprof, tbt_batch *batch, struct bytes message,
                              size_t offset)
{
    struct sample sample = BLANK_SAMPLE;
    bool is_sound = parse_sample(pprof, message, &sample) && !pprof->failed;
    for (size_t i = 0; is_sound && i < pprof->values.count; i++) {
        if (pprof->values.items[i] > INT64_MAX)
            return session_fail(pprof->base.session, TBT_UNUSABLE,
                                "%s: the sample at byte %zu has a negative value, as in the "
                                "difference of two profiles; read those two instead",
                                pprof->base.name, offset);
        is_sound = pprof->values.items[i] <= UINT64_MAX - pprof->total;
        pprof->total += is_sound ? pprof->values.items[i] : 0;
    }
    if (is_sound)
        add_rows(pprof, batch, sample);
    else
        batch_add_loss(batch, loss_found(LOSS_IMPLAUSIBLE, offset, pprof->cursor.position - offset),
                       "a sample's values do not fit the profile's sample types");
    return TBT_OK;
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
            TRY(take_sample(pprof, *batch, field.bytes, offset));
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
    return pprof->failed ? session_out_of_memory(session) : session_check(session);
}
