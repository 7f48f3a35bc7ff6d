/* Reads `perf script` text: finds where each sample starts and ends, and what is no sample. */
#include "formats/perf_script/perf_script.h"
#include "libtrace/base/words.h"
#include "libtrace/model/loss.h"

enum sample_state {
    STATE_BETWEEN,
    STATE_POSSIBLE, /* a line that is a heading only if a frame follows */
    STATE_OPEN,
    STATE_LOST, /* frames now belong to a sample whose start is damaged */
};

struct script_reader {
    struct text_reader base;
    struct script_layout layout;
    struct script_events events;
    struct map process_names; /* by run and pid */
    bool has_single_frames;
    bool has_padded_chains; /* headings that start with a blank, and yet have a call chain */

    /* The current sample. */
    enum sample_state state;
    struct buffer heading_text;
    struct line extent; /* its first line, with the length of all */
    struct script_stack stack;
    bool is_chain;
    bool is_tabbed;     /* its last frame starts with one tab, as perf prints it */
    bool lacks_module;  /* its last frame does, as an inlined one may before its source line */
    unsigned first_gap; /* blank lines before its first frame, in double-spaced text */
    unsigned gap;       /* blank lines since its last line */
    bool is_terminated; /* its last line */
};

/* What a person or perf says has no addresses, times or tabs. */
static bool is_remark(const struct line *line)
{
    struct bytes text = line->text;
    if (line->is_unreadable || !line->is_terminated || words_count_controls(text) ||
        words_contain(text, "+0x") || words_contain(text, "])") || words_contain(text, " (/"))
        return false;
    return !words_contain(text, "\t") && (words_contain(text, " ") || !bytes_end_with(text, ")"));
}

static uint32_t name_thread(struct script_reader *script, const struct script_heading *heading)
{
    uint64_t id;
    bool is_stand_in = bytes_start_with(heading->thread, ":") &&
                       (words_equal(heading->thread, ":-1") ||
                        word_as_decimal(bytes_after(heading->thread, 1), &id));
    return is_stand_in ? 0 : text_reader_name(&script->base, heading->thread);
}

static uint32_t name_process(struct script_reader *script, const struct sample *sample)
{
    if (sample->pid == ABSENT_ID)
        return sample->thread_name;
    if (sample->pid == sample->tid)
        script->base.batch->failed |=
            !map_set(&script->process_names, script->base.run, sample->pid, sample->thread_name);
    uint32_t name = (uint32_t)map_get(&script->process_names, script->base.run, sample->pid);
    return name ? name : sample->thread_name;
}

/* A sample without a call chain has its frame in its heading. */
static void push_single_frame(struct script_reader *script, const struct script_heading *heading)
{
    struct script_frame frame;
    if (script_stack_depth(&script->stack) == 0 &&
        script_parse_frame(heading->frame, script->layout.has_modules, &frame)) {
        script_stack_push(&script->base, &script->stack, &frame, false);
        script->has_single_frames = true;
    }
}

static bool is_heading_padded(const struct script_reader *script)
{
    return bytes_start_with(buffer_bytes(&script->heading_text), " ");
}

static void add_sample(struct script_reader *script)
{
    struct text_reader *reader = &script->base;
    struct script_heading heading = script_parse_heading(buffer_bytes(&script->heading_text));
    push_single_frame(script, &heading);
    struct sample sample = BLANK_SAMPLE;
    sample.event = script_event_of(reader, &script->events, &heading);
    if (!sample.event) {
        text_reader_reject(reader, &script->extent, LOSS_IMPLAUSIBLE);
        return;
    }
    uint64_t period = catalog_event(reader->base.session->catalog, sample.event)->period;
    sample.weight = heading.period != ABSENT ? heading.period : MAX(period, 1);
    sample.time = heading.time;
    sample.pid = heading.pid;
    sample.tid = heading.tid;
    sample.cpu = heading.cpu;
    sample.thread_name = name_thread(script, &heading);
    sample.process_name = name_process(script, &sample);
    sample.stack = script_stack_add(reader, &script->stack, &sample);
    script->layout.has_chains |= script->is_chain;
    script->has_padded_chains |= script->is_chain && is_heading_padded(script);
    text_reader_add_sample(reader, &sample, &script->extent);
}

static void close_sample(struct script_reader *script)
{
    if (script->state == STATE_OPEN) {
        add_sample(script);
    } else if (script->state == STATE_POSSIBLE) {
        script->extent.text = buffer_bytes(&script->heading_text);
        if (is_remark(&script->extent))
            text_reader_skip_remark(&script->base, &script->extent);
        else
            text_reader_reject(&script->base, &script->extent,
                               script->is_terminated ? LOSS_CORRUPT : LOSS_TRUNCATED);
    }
    script->state = STATE_BETWEEN;
}

static void open_sample(struct script_reader *script, const struct line *line, struct bytes heading,
                        enum sample_state state)
{
    close_sample(script);
    script->state = state;
    script->heading_text.length = 0;
    buffer_put(&script->heading_text, heading);
    script->base.batch->failed |= script->heading_text.failed;
    script->extent = *line;
    script->is_chain = script->is_tabbed = false;
    script->is_terminated = line->is_terminated;
    script->gap = 0;
    script_stack_clear(&script->stack);
}

/* A sample is spoilt unless a blank line ended it, or it has a single line. */
static void reject_line(struct script_reader *script, const struct line *line, bool is_frame)
{
    enum loss_kind kind = line->is_terminated ? LOSS_CORRUPT : LOSS_TRUNCATED;
    bool is_inside =
        script->gap == 0 && (script->is_chain || script->layout.has_chains || is_frame);
    if (script->state == STATE_OPEN ? is_inside : script->state == STATE_POSSIBLE && is_frame) {
        text_reader_reject(&script->base, &script->extent, kind);
        script->state = STATE_BETWEEN;
    }
    close_sample(script);
    text_reader_reject(&script->base, line, kind);
    script->state = STATE_LOST;
}

/* Whether the sample so far is one that a frame can continue. */
static bool takes_frame(struct script_reader *script, const struct line *line)
{
    bool has_gap = script->gap > (script->is_chain ? script->first_gap : 0);
    if (!script->layout.has_headings && (script->state == STATE_BETWEEN || has_gap)) {
        open_sample(script, line, bytes_of(NULL, 0), STATE_OPEN);
        return true;
    }
    if (script->state == STATE_POSSIBLE) {
        struct script_heading heading = script_parse_heading(buffer_bytes(&script->heading_text));
        if (script->layout.has_headings && !script_heading_is_clear(&heading))
            return false;
        script->state = STATE_OPEN;
    }
    if (script->state != STATE_OPEN || !has_gap || !script->is_chain)
        return script->state == STATE_OPEN;
    if (script_stack_end(&script->stack) == STACK_FINISHED)
        return false;
    session_warn(script->base.base.session, "%s: blank lines inside call stacks are ignored",
                 script->base.base.name);
    return true;
}

static void take_frame(struct script_reader *script, const struct line *line,
                       struct script_frame *frame)
{
    if (!takes_frame(script, line) || script_stack_depth(&script->stack) >= LIMIT_STACK_DEPTH) {
        reject_line(script, line, true);
        return;
    }
    if (!script->is_chain)
        script->first_gap = script->gap;
    script->is_chain = true;
    script->is_tabbed = line->text.data[0] == '\t' && !bytes_start_with(line->text, "\t\t");
    script->gap = 0;
    script->is_terminated = line->is_terminated;
    script->extent.length = line->offset + line->length - script->extent.offset;
    script->lacks_module = script->layout.has_modules && frame->module.length == 0;
    if (script->lacks_module)
        frame->module = bytes_of_text(SCRIPT_INLINED);
    script_stack_push(&script->base, &script->stack, frame, true);
}

/* "PERF_RECORD_LOST lost 12", from --show-lost-events. Other records say nothing of samples. */
static void take_record(struct script_reader *script, const struct script_heading *heading)
{
    struct bytes text = heading->record;
    struct record loss = loss_found(LOSS_OVERRUN, ABSENT, ABSENT);
    loss.loss.origin = LOSS_RECORDER;
    loss.run = script->base.run;
    loss.time = heading->time;
    close_sample(script);
    if (bytes_start_with(text, "PERF_RECORD_LOST ") &&
        word_as_decimal(words_take_last(&text), &loss.loss.samples))
        batch_add_loss(script->base.batch, loss, "perf could not keep up");
}

static bool is_surely_heading(struct script_reader *script, const struct script_heading *heading)
{
    if (heading->time != ABSENT)
        return true;
    if (!script_heading_is_clear(heading))
        return !script->layout.has_headings && heading->frame.length;
    return !script->layout.has_times || (heading->has_ids && heading->period != ABSENT) ||
           script_knows_event(&script->base, &script->events, heading->event);
}

/* The field srcline has a line of its own after each frame. */
static bool is_source_line(const struct script_reader *script, struct bytes text,
                           struct script_source *source)
{
    return script->state == STATE_OPEN &&
           script->gap <= (script->is_chain ? script->first_gap : 1) &&
           script_parse_source(text, source);
}

static void take_source(struct script_reader *script, const struct line *line,
                        const struct script_source *source)
{
    if (!script->is_chain) {
        struct script_heading heading = script_parse_heading(buffer_bytes(&script->heading_text));
        push_single_frame(script, &heading);
    }
    /* The number in a line that is cut may lack digits. */
    if (line->is_terminated || source->is_inlined)
        script_stack_locate(&script->base, &script->stack, source);
    script->is_terminated = line->is_terminated;
    script->gap = 0;
}

/* Optional fields take the place of the blank line after a call chain. The fields disasm and
 * phys_addr have no label, and differ from frames only in how they are indented. */
static bool ends_chain(const struct script_reader *script, struct bytes text)
{
    if (script->state == STATE_OPEN && script->is_tabbed && script->gap == 0 &&
        (bytes_start_with(text, "\t\t") ||
         (text.data[0] == ' ' && words_consist_of(text, " 0123456789abcdefKMGN/A"))))
        return true;
    return script_is_extras(text);
}

static void take_other_line(struct script_reader *script, const struct line *line)
{
    struct script_heading heading = script_parse_heading(line->text);
    struct script_frame frame;
    struct script_source source;
    bool is_in_stack = script->state == STATE_OPEN && script->gap == 0 &&
                       (script->is_chain || script->layout.has_chains);
    bool may_lack_module = !script->layout.has_modules || is_in_stack;
    bool is_frame = !script_heading_is_clear(&heading) &&
                    script_parse_frame(line->text, script->layout.has_modules, &frame) &&
                    (frame.module.length || (may_lack_module && byte_is_blank(line->text.data[0])));
    if (heading.record.length || bytes_start_with(line->text, "PERF_RECORD_"))
        take_record(script, &heading);
    else if (is_frame && script->layout.has_headings)
        take_frame(script, line, &frame); /* its tab has become spaces */
    else if (is_surely_heading(script, &heading))
        open_sample(script, line, line->text, STATE_OPEN);
    else if (is_source_line(script, line->text, &source))
        take_source(script, line, &source);
    else if (is_in_stack && script->layout.has_headings && is_remark(line) &&
             !byte_is_blank(line->text.data[0]) && !script_heading_is_clear(&heading))
        text_reader_skip_remark(&script->base, line);
    else if (is_in_stack && script->layout.has_headings && !script_heading_is_clear(&heading))
        reject_line(script, line, false);
    else
        open_sample(script, line, line->text, STATE_POSSIBLE);
}

/* A thread's name may start like one. */
static bool is_comment(struct bytes text)
{
    if (!bytes_start_with(text, "# "))
        return words_equal(text, "#");
    struct script_heading heading = script_parse_heading(text);
    return heading.time == ABSENT || !heading.has_ids;
}

static tbt_status script_take_line(struct text_reader *reader, const struct line *line)
{
    struct script_reader *script = (struct script_reader *)reader;
    struct bytes text = line->text;
    struct script_frame frame;
    struct script_source source;
    bool is_double_spacing = text.length == 0 && script->gap < script->first_gap;
    if (script->lacks_module && !is_double_spacing &&
        !(is_source_line(script, text, &source) && source.is_inlined)) {
        text_reader_reject(reader, &script->extent,
                           line->is_terminated ? LOSS_CORRUPT : LOSS_TRUNCATED);
        script->state = STATE_LOST;
    }
    script->lacks_module &= is_double_spacing;
    if (line->is_unreadable) {
        reject_line(script, line, false);
    } else if (text.length == 0) {
        script->gap += line->is_terminated;
    } else if (script_is_source_code(text)) {
        script->gap += script->is_chain;
    } else if (ends_chain(script, text)) {
        script->gap++;
    } else if (text.data[0] == '\t') {
        if (script_parse_frame(text, script->layout.has_modules, &frame))
            take_frame(script, line, &frame);
        else
            reject_line(script, line, true);
    } else if (is_comment(text)) {
        close_sample(script);
        if (line->is_terminated || reader->has_samples)
            script_read_comment(reader, &script->events, text);
        else
            text_reader_reject(reader, line, LOSS_TRUNCATED);
    } else {
        take_other_line(script, line);
    }
    return TBT_OK;
}

/* A last sample of one line, without a newline, is whole if it has what earlier ones had. */
static bool is_heading_whole(struct script_reader *script)
{
    struct script_heading heading = script_parse_heading(buffer_bytes(&script->heading_text));
    struct script_frame frame;
    if (script_parse_frame(heading.frame, script->layout.has_modules, &frame))
        return frame.module.length || !script->layout.has_modules || script->is_terminated;
    /* perf pads the thread's name only if the event has no call chains. */
    if (script->layout.has_chains)
        return script->is_terminated && is_heading_padded(script) && script->base.has_samples &&
               !script->has_padded_chains;
    if (script->is_terminated)
        return true;
    uint32_t name = text_reader_name(&script->base, heading.event);
    uint32_t event = (uint32_t)map_get(&script->events.numbers, name, script->base.run);
    return event && (!script->has_single_frames ||
                     catalog_event(script->base.base.session->catalog, event)->flags & EVENT_TRACE);
}

/* perf ends each call chain with a blank line, but people and programs strip the last one. */
static bool is_last_sample_whole(struct script_reader *script)
{
    if (script->gap || script->lacks_module)
        return !script->lacks_module;
    if (!script->is_chain)
        return is_heading_whole(script);
    enum stack_end end = script_stack_end(&script->stack);
    if (end == STACK_DOUBTFUL)
        session_warn(script->base.base.session,
                     "%s: no blank line ends the last sample; if the text was cut, that sample "
                     "lacks its outer frames",
                     script->base.base.name);
    return end != STACK_UNFINISHED;
}

static void script_pause(struct text_reader *reader, bool is_end)
{
    struct script_reader *script = (struct script_reader *)reader;
    if (is_end && script->state == STATE_OPEN && !is_last_sample_whole(script)) {
        text_reader_reject(reader, &script->extent, LOSS_TRUNCATED);
        script->state = STATE_BETWEEN;
    }
    bool is_over = script->is_chain ? script->gap > script->first_gap
                                    : script->has_single_frames && !script->layout.has_chains;
    if (is_end || (script->state == STATE_OPEN && is_over))
        close_sample(script);
}

static void script_release(tbt_reader *reader)
{
    struct script_reader *script = (struct script_reader *)reader;
    script_events_release(&script->events);
    script_stack_release(&script->stack);
    map_release(&script->process_names);
    buffer_release(&script->heading_text);
    text_reader_release(reader);
}

tbt_status script_open(struct input *input, tbt_reader **reader)
{
    static const struct reader_ops ops = {
        .size = sizeof(struct script_reader),
        .next = text_reader_next,
        .release = script_release,
    };
    static const struct text_syntax syntax = {
        .format = "perf-script",
        .expected = "a sample",
        .take_line = script_take_line,
        .pause = script_pause,
    };
    struct script_reader *script = reader_new(input->session, &ops, reader);
    if (!script)
        return session_out_of_memory(input->session);
    script->layout = script_survey(text_reader_start(&script->base, input, &syntax));
    return TBT_OK;
}
