/* The frame of a reader of lines. */
#include "libtrace/pipeline/text_reader.h"

#include <inttypes.h>

#include "libtrace/base/line_name.h"
#include "libtrace/model/loss.h"
#include "libtrace/model/weight.h"

enum {
    IDENTIFYING_SIZE = 4 * KIB,
    MOST_QUOTED_REMARKS = 3,
    QUOTE_LENGTH = 60,
};

struct bytes text_reader_start(struct text_reader *reader, struct input *input,
                               const struct text_syntax *syntax)
{
    struct bytes head = lines_open(&reader->lines, input);
    reader->syntax = syntax;
    reader->run_id = hash_bytes(0, bytes_head(head, IDENTIFYING_SIZE));
    return head;
}

void text_reader_release(tbt_reader *base)
{
    struct text_reader *reader = (struct text_reader *)base;
    lines_release(&reader->lines);
    buffer_release(&reader->scratch);
}

void text_reader_begin_run(struct text_reader *reader)
{
    struct catalog *catalog = reader->base.session->catalog;
    reader->run = catalog_add_run(catalog, reader->syntax->format);
    if (!reader->run)
        return;
    catalog_run(catalog, reader->run)->id = hash_pair(reader->run_id, reader->lines.number);
    batch_announce_run(reader->batch, reader->run);
}

uint32_t text_reader_add_event(struct text_reader *reader, struct event event)
{
    event.run = reader->run;
    uint32_t added = reader->run ? catalog_add_event(reader->base.session->catalog, event) : 0;
    batch_announce_run(reader->batch, reader->run);
    return added;
}

uint32_t text_reader_name(struct text_reader *reader, struct bytes text)
{
    struct bytes name = line_name_read(text, &reader->scratch);
    reader->batch->failed |= reader->scratch.failed;
    return catalog_intern(reader->base.session->catalog, bytes_head(name, LIMIT_NAME_LENGTH));
}

static void report_bad_lines(struct text_reader *reader)
{
    struct bad_lines bad = reader->bad;
    if (!bad.last_number)
        return;
    reader->bad.last_number = 0;
    struct record loss = loss_found(bad.kind, bad.first.offset, bad.end - bad.first.offset);
    loss.run = reader->run;
    uint64_t first = bad.first.number;
    if (bad.kind == LOSS_TRUNCATED)
        batch_add_loss(reader->batch, loss,
                       "the text ends in the middle of the sample that starts on line %" PRIu64,
                       first);
    else if (bad.kind == LOSS_IMPLAUSIBLE)
        batch_add_loss(reader->batch, loss, "the sample on line %" PRIu64 " is impossibly large",
                       first);
    else if (first == bad.last_number)
        batch_add_loss(reader->batch, loss, "line %" PRIu64 " is not %s", first,
                       reader->syntax->expected);
    else
        batch_add_loss(reader->batch, loss, "lines %" PRIu64 " to %" PRIu64 " do not form %s",
                       first, bad.last_number, reader->syntax->expected);
}

void text_reader_reject(struct text_reader *reader, const struct line *line, enum loss_kind kind)
{
    struct bad_lines *bad = &reader->bad;
    if (line->is_zeroed)
        kind = LOSS_ZEROED;
    if (!bad->last_number)
        *bad = (struct bad_lines){.first = *line, .kind = kind};
    else if (bad->kind != kind)
        bad->kind = LOSS_CORRUPT;
    bad->last_number = line->number;
    bad->end = line->offset + line->length;
}

void text_reader_add_sample(struct text_reader *reader, const struct sample *sample,
                            const struct line *line)
{
    const struct event *event = catalog_event(reader->base.session->catalog, sample->event);
    uint64_t magnitude = weight_magnitude(event_notation(event), sample->weight);
    if (magnitude > INT64_MAX - reader->total_weight) {
        text_reader_reject(reader, line, LOSS_IMPLAUSIBLE);
        return;
    }
    report_bad_lines(reader);
    reader->total_weight += magnitude;
    reader->has_samples = true;
    batch_add_sample(reader->batch, sample);
}

void text_reader_skip_remark(struct text_reader *reader, const struct line *line)
{
    tbt_session *session = reader->base.session;
    struct bytes quote = bytes_head(line->text, QUOTE_LENGTH);
    if (reader->remarks == MOST_QUOTED_REMARKS) {
        session_warn(session, "%s: further such lines are skipped", reader->base.name);
        return;
    }
    reader->remarks++;
    session_warn(session, "%s: line %" PRIu64 " is not %s, and is skipped: %.*s", reader->base.name,
                 line->number, reader->syntax->expected, (int)quote.length,
                 (const char *)quote.data);
}

static tbt_status pause_reading(struct text_reader *reader, bool is_end)
{
    if (reader->syntax->pause)
        reader->syntax->pause(reader, is_end);
    if (!is_end) {
        reader->batch->flags |= BATCH_FLUSH;
        return TBT_OK;
    }
    reader->is_done = true;
    if (!reader->has_samples && !reader->bad.last_number && reader->remarks)
        return session_fail(reader->base.session, TBT_UNUSABLE,
                            "%s: no line is %s, so it is not in the format %s", reader->base.name,
                            reader->syntax->expected, reader->syntax->format);
    report_bad_lines(reader);
    return TBT_OK;
}

tbt_status text_reader_next(tbt_reader *base, tbt_batch **batch)
{
    struct text_reader *reader = (struct text_reader *)base;
    if (reader->is_done)
        return TBT_OK;
    TRY(reader_new_batch(base, BATCH_DETACHED, batch));
    reader->batch = *batch;
    if (!reader->run)
        text_reader_begin_run(reader);
    while (!batch_is_full(*batch)) {
        TRY(session_check(base->session));
        struct line line;
        enum line_outcome outcome = lines_next(&reader->lines, &line);
        if (outcome != LINE_READ)
            return pause_reading(reader, outcome == LINE_NONE);
        TRY(reader->syntax->take_line(reader, &line));
    }
    return TBT_OK;
}
