/* Reads the text forms of pprof, which Go writes with debug=1 and gperftools for its heap: a
 * header, a line of values and addresses for each sample, and perhaps a memory map at the end. */
#include <inttypes.h>

#include "formats/pprof_text/comments.h"
#include "formats/pprof_text/values.h"
#include "formats/registry.h"
#include "libtrace/base/words.h"
#include "libtrace/pipeline/memory_map.h"

#define LABELS_START "labels: {"

/* A sample waits here for the "#" lines below it. */
struct held_sample {
    struct line line; /* its number is 0 while none is held */
    struct text_values values;
    ARRAY(struct frame) addresses;
    ARRAY(struct frame) named;
    ARRAY(struct label) labels;
};

struct pprof_text_reader {
    struct text_reader base;
    struct text_profile profile;
    struct memory_map map;
    uint32_t events[MOST_TEXT_VALUES];
    uint64_t totals[MOST_TEXT_VALUES];
    uint64_t listed;
    struct held_sample held;
    bool is_past_samples;
};

static bool is_blank_or_comment(struct bytes text)
{
    text = words_trim(text);
    return text.length == 0 || text.data[0] == '#';
}

static bool starts_memory_map(struct bytes text)
{
    return words_contain(text, "MAPPED_LIBRARIES:") || words_contain(text, "--- Memory map: ---");
}

static enum bid pprof_text_bid(struct bytes head, const char *name)
{
    (void)name;
    struct text_preview preview;
    text_preview_start(&preview, head);
    for (struct bytes text; text_preview_next(&preview, &text);) {
        if (!is_blank_or_comment(text))
            return text_profile_of_header(text).kind ? BID_CERTAIN : BID_NONE;
    }
    return BID_NONE;
}

/* The default type, which is the last, becomes the run's first event. */
static void add_events(struct pprof_text_reader *reader)
{
    struct catalog *catalog = reader->base.base.session->catalog;
    const struct text_value_type *types;
    size_t count = text_profile_types(&reader->profile, &types);
    for (size_t i = 0; i < count; i++) {
        size_t type = (i + count - 1) % count;
        struct event event = {.unit = catalog_intern_text(catalog, types[type].unit)};
        event.name = types[type].name ? catalog_intern_text(catalog, types[type].name)
                                      : text_reader_name(&reader->base, reader->profile.name);
        reader->events[type] = text_reader_add_event(&reader->base, event);
    }
}

/* States the sample types and the period as the binary form would, so that pprof can merge a
 * conversion with its like. doc/tb-format.md gives the layout of these properties. */
static void describe_as_pprof(struct pprof_text_reader *reader)
{
    struct catalog *catalog = reader->base.base.session->catalog;
    uint32_t run = reader->base.run;
    const struct text_value_type *types;
    size_t count = text_profile_types(&reader->profile, &types);
    struct buffer list = {0};
    for (size_t i = 0; i < count; i++) {
        struct bytes name = catalog_bytes(catalog, catalog_event(catalog, reader->events[i])->name);
        buffer_put_blob(&list, name);
        buffer_put_blob(&list, bytes_of_text(*types[i].unit ? types[i].unit : "count"));
        buffer_put_blob(&list, name);
        buffer_put_varint(&list, 0);
    }
    run_set(catalog, run, "pprof.types", buffer_bytes(&list));
    reader->base.batch->failed |= list.failed;
    buffer_release(&list);

    bool is_heap = reader->profile.kind == TEXT_PROFILE_HEAP;
    struct bytes first = catalog_bytes(catalog, catalog_event(catalog, reader->events[0])->name);
    run_set(catalog, run, "pprof.period_type", is_heap ? bytes_of_text("space") : first);
    run_set(catalog, run, "pprof.period_unit", bytes_of_text(is_heap ? "bytes" : "count"));
    run_set_number(catalog, run, "pprof.period", reader->profile.period);
}

/* Go leaves out the names of its runtime's frames at both ends of a stack, so the named frames
 * are the stack. At the outer end that is one frame; if more lack a name, they are kept. */
static uint32_t add_stack(struct pprof_text_reader *reader)
{
    struct held_sample *held = &reader->held;
    tbt_batch *batch = reader->base.batch;
    if (reader->map.mappings.count) {
        batch->flags |= BATCH_UNNAMED;
        ARRAY_EACH(frame, &held->addresses)
            frame->mapping = memory_map_find(&reader->map, batch, reader->base.run, frame->address);
    }
    if (held->named.count == 0)
        return batch_add_stack(batch, held->addresses.items, held->addresses.count);
    size_t place = 0;
    size_t matched = 0;
    for (; place < held->addresses.count && matched < held->named.count; place++)
        matched += held->addresses.items[place].address == held->named.items[matched].address;
    if (held->addresses.count - place > 1) {
        for (; place < held->addresses.count; place++)
            batch->failed |= !ARRAY_PUSH(&held->named, held->addresses.items[place]);
    }
    return batch_add_stack(batch, held->named.items, held->named.count);
}

static bool add_to_totals(struct pprof_text_reader *reader, const struct text_values *values)
{
    for (size_t i = 0; i < values->count; i++) {
        if (values->of[i] > INT64_MAX - reader->totals[i])
            return false;
    }
    for (size_t i = 0; i < values->count; i++)
        reader->totals[i] += values->of[i];
    reader->listed += values->listed;
    return true;
}

static void add_held_sample(struct pprof_text_reader *reader)
{
    struct held_sample *held = &reader->held;
    struct line line = held->line;
    held->line.number = 0;
    if (!line.number)
        return;
    if (!add_to_totals(reader, &held->values)) {
        text_reader_reject(&reader->base, &line, LOSS_IMPLAUSIBLE);
        return;
    }
    tbt_batch *batch = reader->base.batch;
    size_t last = held->values.count - 1;
    struct sample sample = BLANK_SAMPLE;
    sample.event = reader->events[last];
    sample.weight = held->values.of[last];
    sample.count = 1;
    sample.stack = add_stack(reader);
    for (size_t i = 0; i < last; i++) {
        if (held->values.of[i])
            batch_add_counter(batch, &sample,
                              (struct counter){held->values.of[i], reader->events[i]});
    }
    ARRAY_EACH(label, &held->labels)
        batch_add_label(batch, &sample, *label);
    text_reader_add_sample(&reader->base, &sample, &line);
}

static void hold_label(struct pprof_text_reader *reader, struct label label)
{
    reader->base.batch->failed |= !ARRAY_PUSH(&reader->held.labels, label);
}

/* "4: 1024 [9: 4096] @ 0x401235 0x401315" */
static bool hold_sample(struct pprof_text_reader *reader, const struct line *line)
{
    struct held_sample *held = &reader->held;
    struct bytes text = line->text;
    held->addresses.count = held->named.count = held->labels.count = 0;
    if (!words_contain(text, "@") ||
        !text_profile_values(&reader->profile, words_trim(words_take_until(&text, '@')),
                             &held->values))
        return false;
    for (text = words_trim(text); text.length;) {
        uint64_t address;
        if (!pprof_text_address(words_take_first(&text), &address) ||
            held->addresses.count == LIMIT_STACK_DEPTH)
            return false;
        /* Each is where a call returns to, and one less lies within the call. */
        struct frame frame = {.address = address - 1, .mode = MODE_USER};
        if (address)
            reader->base.batch->failed |= !ARRAY_PUSH(&held->addresses, frame);
    }
    if (held->values.object_size) {
        uint32_t key = catalog_intern_text(reader->base.base.session->catalog, "bytes");
        hold_label(reader, (struct label){.key = key, .number = (int64_t)held->values.object_size});
    }
    held->line = *line;
    return true;
}

/* `text` follows the "#". Other comments than frames and labels say nothing about the sample. */
static bool take_comment(struct pprof_text_reader *reader, struct bytes text)
{
    struct held_sample *held = &reader->held;
    if (bytes_start_with(text, "0x")) {
        struct frame frame;
        if (!pprof_text_frame(&reader->base, text, &frame) ||
            held->named.count == LIMIT_STACK_DEPTH)
            return false;
        if (frame.address)
            reader->base.batch->failed |= !ARRAY_PUSH(&held->named, frame);
    } else if (bytes_start_with(text, LABELS_START)) {
        text = bytes_after(text, strlen(LABELS_START));
        for (struct label label; text.length && !words_equal(text, "}");) {
            if (!pprof_text_label(&reader->base, &text, &label))
                return false;
            if (label.key && label.text)
                hold_label(reader, label);
        }
    }
    return true;
}

/* The line may have belonged to the held sample, which is then lost with it. */
static void reject_with_sample(struct pprof_text_reader *reader, const struct line *line)
{
    enum loss_kind kind = line->is_terminated ? LOSS_CORRUPT : LOSS_TRUNCATED;
    if (reader->held.line.number)
        text_reader_reject(&reader->base, &reader->held.line, kind);
    reader->held.line.number = 0;
    text_reader_reject(&reader->base, line, kind);
}

static tbt_status take_header(struct pprof_text_reader *reader, struct bytes text)
{
    reader->profile = text_profile_of_header(text);
    if (!reader->profile.kind)
        return session_fail(reader->base.base.session, TBT_UNUSABLE,
                            "%s: lacks the header of a heap, contention or goroutine profile",
                            reader->base.base.name);
    add_events(reader);
    describe_as_pprof(reader);
    return TBT_OK;
}

static bool take_setting(struct pprof_text_reader *reader, struct bytes text)
{
    if (reader->base.has_samples || !text_profile_take_setting(&reader->profile, text))
        return false;
    describe_as_pprof(reader);
    if (reader->profile.duration)
        run_set_number(reader->base.base.session->catalog, reader->base.run, PROPERTY_DURATION,
                       reader->profile.duration);
    return true;
}

static tbt_status take_line(struct text_reader *base, const struct line *line)
{
    struct pprof_text_reader *reader = (struct pprof_text_reader *)base;
    struct bytes text = words_trim(line->text);
    if (!reader->profile.kind)
        return is_blank_or_comment(text) ? TBT_OK : take_header(reader, text);
    if (line->is_unreadable) {
        /* A profile with a memory map has no "#" lines, so its held sample is whole. */
        if (reader->held.named.count == 0 && reader->map.mappings.count)
            add_held_sample(reader);
        reject_with_sample(reader, line);
    } else if (text.length == 0 || reader->is_past_samples) {
        return TBT_OK;
    } else if (text.data[0] == '#') {
        if (reader->held.line.number && !take_comment(reader, words_trim(bytes_after(text, 1))))
            reject_with_sample(reader, line);
    } else {
        add_held_sample(reader);
        reader->is_past_samples = starts_memory_map(text) || (bytes_start_with(text, "---") &&
                                                              !text_profile_of_header(text).kind);
        if (!reader->is_past_samples && !take_setting(reader, text) &&
            !(line->is_terminated && hold_sample(reader, line)))
            reject_with_sample(reader, line);
    }
    return TBT_OK;
}

static void pause_reading(struct text_reader *base, bool is_end)
{
    struct pprof_text_reader *reader = (struct pprof_text_reader *)base;
    if (!is_end)
        return;
    add_held_sample(reader);
    if (reader->listed < reader->profile.stated_total)
        session_warn(base->base.session,
                     "%s: its header counts %" PRIu64 ", but its samples only %" PRIu64
                     "; it may be cut",
                     base->base.name, reader->profile.stated_total, reader->listed);
}

/* The map comes after the samples that need it, so the text is read twice. */
static tbt_status read_memory_map(struct pprof_text_reader *reader, struct input *input)
{
    struct lines lines;
    lines_open(&lines, input);
    bool is_in_map = false;
    bool has_room = true;
    for (struct line line; has_room && lines_next(&lines, &line) == LINE_READ;) {
        if (!is_in_map)
            is_in_map = starts_memory_map(line.text);
        else if (!line.is_unreadable)
            has_room = memory_map_take_line(&reader->map, input->session->catalog, line.text);
    }
    lines_release(&lines);
    memory_map_sort(&reader->map);
    input_seek(input, 0);
    return has_room ? session_check(input->session) : session_out_of_memory(input->session);
}

static void pprof_text_release(tbt_reader *base)
{
    struct pprof_text_reader *reader = (struct pprof_text_reader *)base;
    memory_map_release(&reader->map);
    ARRAY_RELEASE(&reader->held.addresses);
    ARRAY_RELEASE(&reader->held.named);
    ARRAY_RELEASE(&reader->held.labels);
    text_reader_release(base);
}

static tbt_status pprof_text_open(struct input *input, tbt_reader **base)
{
    static const struct reader_ops ops = {.size = sizeof(struct pprof_text_reader),
                                          .next = text_reader_next,
                                          .release = pprof_text_release};
    static const struct text_syntax syntax = {.format = "pprof-text",
                                              .expected = "a sample",
                                              .take_line = take_line,
                                              .pause = pause_reading};
    TRY(input_make_seekable(input));
    struct pprof_text_reader *reader = reader_new(input->session, &ops, base);
    if (!reader)
        return session_out_of_memory(input->session);
    TRY(read_memory_map(reader, input));
    text_reader_start(&reader->base, input, &syntax);
    return TBT_OK;
}

const tbt_format pprof_text_format = {
    .name = "pprof-text",
    .bid = pprof_text_bid,
    .open = pprof_text_open,
};
