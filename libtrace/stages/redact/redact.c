/* What stays of rows and records, and the account of it. */
#include "libtrace/stages/redact/redact.h"

#include "libtrace/base/words.h"
#include "libtrace/model/copier.h"
#include "libtrace/model/timeline.h"
#include "libtrace/model/trace_source.h"
#include "libtrace/stages/redact/redactor.h"

struct redact {
    tbt_reader base;
    struct redactor redactor;
    const tbt_format *perfetto;
    const tbt_batch *from;
    tbt_batch *to;
    ARRAY(uint32_t) nodes; /* the new number of each */
    ARRAY(uint32_t) frames;
    ARRAY(uint32_t) path;
};

static uint32_t redact_stack(struct redact *stage, uint32_t node, enum text_kind kind)
{
    stage->path.count = 0;
    for (; node && !stage->nodes.items[node]; node = batch_caller_of(stage->from, node))
        stage->to->failed |= !ARRAY_PUSH(&stage->path, node);
    uint32_t made = stage->nodes.items[node];
    while (stage->path.count) {
        node = stage->path.items[--stage->path.count];
        uint32_t *frame = &stage->frames.items[stage->from->nodes.items[node].frame];
        if (!*frame)
            *frame = redact_frame(&stage->redactor, stage->from, batch_frame_of(stage->from, node),
                                  kind, stage->to);
        made = stage->nodes.items[node] = batch_add_node(stage->to, made, *frame);
    }
    return made;
}

/* A trace's categories are labels, by which viewers match and colour its events. */
static void redact_labels(struct redact *stage, const struct sample *row, struct sample *made)
{
    struct redactor *redactor = &stage->redactor;
    for (size_t i = 0; i < row_detail(stage->from, row)->labels.length; i++) {
        const struct label *label = row_label(stage->from, row, i);
        struct label kept = {0};
        if (row->shape != SHAPE_SAMPLE && label->text &&
            words_equal(catalog_bytes(redactor->catalog, label->key), CATEGORY_LABEL))
            kept = (struct label){.key = label->key,
                                  .text = redact_string(redactor, TEXT_CATEGORY, label->text)};
        else if (row->shape != SHAPE_SAMPLE && !label->text)
            kept = (struct label){.key = redact_string(redactor, TEXT_KEY, label->key),
                                  .number = label->number};
        if (kept.key)
            batch_add_label(stage->to, made, kept);
        redactor_note(redactor, REMOVED_LABELS, !kept.key);
    }
}

static void redact_detail(struct redact *stage, const struct sample *row, struct sample *made)
{
    const struct row_detail *detail = row_detail(stage->from, row);
    redactor_note(&stage->redactor, REMOVED_SNAPSHOTS, detail->snapshot.length > 0);
    if (row->shape != SHAPE_SAMPLE)
        *batch_own_detail(stage->to, made) = (struct row_detail){
            .id = row->marks & MARK_FURTHER_TRACK
                      ? detail->id
                      : redact_id(&stage->redactor, row_recording(stage->from, row), detail->id),
            .value = detail->value,
            .true_start = detail->true_start,
            .true_end = detail->true_end};
    redact_labels(stage, row, made);
}

static void redact_source(struct redact *stage, const struct sample *row, struct sample *made)
{
    struct redactor *redactor = &stage->redactor;
    made->source = redact_trace_source(redactor, stage->from, row, stage->to);
    redactor_note(redactor, REMOVED_PAYLOADS, made->source.length == 0);
    if (!(row->marks & MARK_ON_TRACK) || shape_holds(row->shape) || shape_is_flow(row->shape) ||
        row_is_supplied_end(row))
        return;
    redactor->arguments.length = 0;
    stage->perfetto->put_arguments(stage->from, row, &redactor->arguments);
    redact_members_as_labels(redactor, buffer_bytes(&redactor->arguments), stage->to, made);
}

static void redact_row(struct redact *stage, const struct sample *row)
{
    struct redactor *redactor = &stage->redactor;
    struct sample made = {.time = row->time,
                          .weight = row->weight,
                          .count = row->count,
                          .pid = row->pid,
                          .tid = row->tid,
                          .cpu = row->cpu,
                          .absorbed = row->absorbed,
                          .process_life = row->process_life,
                          .thread_life = row->thread_life,
                          .shape = row->shape,
                          .marks = row->marks};
    made.event = redact_event(redactor, row->event);
    made.thread_name = redact_string(redactor, TEXT_TASK, row->thread_name);
    made.process_name = redact_string(redactor, TEXT_TASK, row->process_name);
    made.stack =
        redact_stack(stage, row->stack, row->shape == SHAPE_SAMPLE ? TEXT_FUNCTION : TEXT_SPAN);
    for (uint32_t i = 1; i <= row->counters.length; i++) {
        struct counter value = row_value(stage->from, row, i);
        batch_add_counter(stage->to, &made,
                          (struct counter){value.weight, redact_event(redactor, value.event)});
    }
    if (row->detail)
        redact_detail(stage, row, &made);
    if (row->source.length)
        redact_source(stage, row, &made);
    redactor_note(redactor, REMOVED_SNAPSHOTS,
                  catalog_event(redactor->catalog, row->event)->flags & EVENT_UNWOUND);
    batch_add_sample(stage->to, &made);
}

static struct loss loss_that_stays(struct redactor *redactor, const struct loss *loss)
{
    redactor_note(redactor, REMOVED_LOSS_TEXTS, true);
    struct loss made = {.offset = loss->offset,
                        .length = loss->length,
                        .samples = loss->samples,
                        .end_time = loss->end_time,
                        .origin = loss->origin,
                        .kind = loss->kind,
                        .estimated = loss->estimated,
                        .repaired = loss->repaired};
    made.file = catalog_intern_text(redactor->catalog, "the original");
    made.detail = catalog_intern_text(redactor->catalog, "the cause was redacted");
    return made;
}

/* Context is not needed, as each row has its names and mappings. */
static void redact_record(struct redact *stage, const struct record *record)
{
    struct redactor *redactor = &stage->redactor;
    struct record made = {.time = record->time, .kind = record->kind};
    if (record->kind == RECORD_RUN) {
        made.run = redact_description(redactor, record->run);
    } else if (record->kind == RECORD_WATERMARK) {
        made.run = redact_run(redactor, record->run);
    } else if (record->kind == RECORD_LOSS) {
        made.run = redact_run(redactor, record->run);
        made.loss = loss_that_stays(redactor, &record->loss);
    } else {
        redactor_note(redactor, REMOVED_RECORDS, true);
        if (words_equal(trace_piece_of(stage->from, record).key, "samples"))
            session_warn(stage->base.session,
                         "%s: the samples in the trace's own table are left out; a format of "
                         "samples, such as pprof, keeps them",
                         stage->base.name);
        return;
    }
    batch_add_record(stage->to, made, bytes_of(NULL, 0));
}

static tbt_status redact_batch(struct redact *stage, const tbt_batch *from, tbt_batch **to)
{
    unsigned flags = from->flags & (BATCH_DETACHED | BATCH_FLUSH | BATCH_TIMELINE);
    TRY(reader_new_batch(&stage->base, flags & BATCH_TIMELINE ? flags : flags | BATCH_DETACHED,
                         to));
    stage->from = from;
    stage->to = *to;
    stage->nodes.count = stage->frames.count = 0;
    if (!ARRAY_EXTEND_TO(&stage->nodes, from->nodes.count) ||
        !ARRAY_EXTEND_TO(&stage->frames, from->frames.count))
        return session_out_of_memory(stage->base.session);
    for (struct batch_place place = {0}; !batch_place_at_end(from, place);
         place = batch_place_after(from, place)) {
        if (batch_place_at_record(from, place))
            redact_record(stage, &from->records.items[place.record]);
        else
            redact_row(stage, &from->samples.items[place.sample]);
    }
    struct redactor *redactor = &stage->redactor;
    (*to)->failed |= redactor->text.failed || redactor->original.text.failed ||
                     redactor->original.marks.failed || redactor->plain.text.failed ||
                     redactor->plain.marks.failed || redactor->replaced.failed ||
                     redactor->unescaped.failed || redactor->members.failed ||
                     redactor->arguments.failed;
    return pseudonyms_save(&redactor->pseudonyms, stage->base.session);
}

static void give_account(const struct redactor *redactor, tbt_report *summary)
{
    static const char *const removals[REMOVAL_COUNT] = {
        [REMOVED_SNAPSHOTS] = "stack memory and registers",
        [REMOVED_PAYLOADS] = "raw payloads and data addresses",
        [REMOVED_RECORDS] = "records other than samples and a timeline's events",
        [REMOVED_COMMAND] = "command lines",
        [REMOVED_HOST] = "host names",
        [REMOVED_PROPERTIES] = "other descriptions of the machine and the run",
        [REMOVED_DIRECTORIES] = "directories of paths and URLs",
        [REMOVED_ADDRESSES] = "load addresses",
        [REMOVED_LABELS] = "labels",
        [REMOVED_ARGUMENTS] = "args other than numbers",
        [REMOVED_LOSS_TEXTS] = "the wording of losses",
        [REMOVED_BUILD_IDS] = "build ids",
        [REMOVED_NAMES] = "names, for which pseudonyms stand",
        [REMOVED_MATCHES] = "text that matched",
    };
    static const char *const texts[TEXT_KIND_COUNT] = {
        [TEXT_FUNCTION] = "function names",
        [TEXT_SPAN] = "names of spans and other trace events",
        [TEXT_MODULE] = "module names",
        [TEXT_FILE] = "source file names",
        [TEXT_TASK] = "thread and process names",
        [TEXT_CATEGORY] = "trace categories",
        [TEXT_KEY] = "keys of numbers in args",
        [TEXT_EVENT] = "event names and units",
        [TEXT_MACHINE] = "names of the architecture and the clock",
    };
    tbt_report *account = report_object(summary, "redacted");
    tbt_report *list = report_list(account, "removed");
    for (unsigned i = 0; i < REMOVAL_COUNT; i++) {
        if (redactor->removed >> i & 1)
            report_text(list, NULL, removals[i]);
    }
    list = report_list(account, "remaining");
    for (unsigned i = 0; i < TEXT_KIND_COUNT; i++) {
        if (redactor->kept >> i & 1)
            report_text(list, NULL, texts[i]);
    }
    if (redactor->keeps_build_ids)
        report_text(list, NULL, "build ids");
    report_text(account, "pseudonyms", redactor->pseudonyms.table_path);
}

static void warn_of_idle_patterns(const struct redactor *redactor, tbt_session *session)
{
    ARRAY_EACH(pattern, &redactor->patterns) {
        if (!pattern->has_matched)
            session_warn(session, "--match '%s' matched no name%s", pattern->text,
                         strstr(pattern->text, "\\d") ? "; write [0-9] for \\d" : "");
    }
}

static tbt_status redact_next(tbt_reader *reader, tbt_batch **batch)
{
    struct redact *stage = (struct redact *)reader;
    tbt_batch *from;
    TRY(tbt_reader_next(reader->source, &from));
    redact_follow_events(&stage->redactor, from);
    if (!from) {
        give_account(&stage->redactor, reader->session->summary);
        warn_of_idle_patterns(&stage->redactor, reader->session);
        return TBT_OK;
    }
    tbt_status status = redact_batch(stage, from, batch);
    tbt_batch_free(from);
    return status;
}

static void redact_release(tbt_reader *reader)
{
    struct redact *stage = (struct redact *)reader;
    struct redactor *redactor = &stage->redactor;
    ARRAY_RELEASE(&stage->nodes);
    ARRAY_RELEASE(&stage->frames);
    ARRAY_RELEASE(&stage->path);
    ARRAY_EACH(pattern, &redactor->patterns)
        regfree(&pattern->compiled);
    ARRAY_RELEASE(&redactor->patterns);
    pseudonyms_release(&redactor->pseudonyms);
    struct map *maps[] = {&redactor->texts,   &redactor->runs,    &redactor->events,
                          &redactor->modules, &redactor->symbols, &redactor->namesakes,
                          &redactor->strays};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_release(maps[i]);
    struct buffer *buffers[] = {
        &redactor->text,       &redactor->original.text, &redactor->original.marks,
        &redactor->plain.text, &redactor->plain.marks,   &redactor->replaced,
        &redactor->unescaped,  &redactor->members,       &redactor->arguments};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_release(buffers[i]);
}

static tbt_status compile(struct redactor *redactor, tbt_session *session, const char *pattern)
{
    struct pattern *made = &redactor->patterns.items[redactor->patterns.count];
    *made = (struct pattern){.text = catalog_keep_text(session->catalog, pattern)};
    int error = regcomp(&made->compiled, pattern, REG_EXTENDED);
    redactor->patterns.count += !error;
    if (!error || error == REG_ESPACE)
        return error ? session_out_of_memory(session) : TBT_OK;
    char cause[128];
    regerror(error, NULL, cause, sizeof cause);
    return session_fail(session, TBT_BAD_REQUEST,
                        "'%s' is no regular expression: %s; put \\ before a ( [ { * + or ? that is "
                        "part of a name",
                        pattern, cause);
}

tbt_status stage_redact(tbt_reader **reader, const struct redaction *redaction)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct redact), .next = redact_next, .release = redact_release};
    tbt_session *session = (*reader)->session;
    struct redact *stage = stage_new(reader, &ops, 0);
    if (!stage || !ARRAY_RESERVE(&stage->redactor.patterns, redaction->pattern_count + 1))
        return session_out_of_memory(session);
    stage->perfetto = redaction->perfetto;
    stage->redactor.catalog = session->catalog;
    stage->redactor.hides_names = redaction->hides_names;
    for (size_t i = 0; i < redaction->pattern_count; i++)
        TRY(compile(&stage->redactor, session, redaction->patterns[i]));
    return redaction->hides_names || redaction->key_path
               ? pseudonyms_open(&stage->redactor.pseudonyms, session, redaction->key_path)
               : TBT_OK;
}
