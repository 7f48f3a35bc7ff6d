/* The pass over a speedscope file. A profile's lists tell its type. */
#include "formats/speedscope/document.h"

#include <math.h>

#include "libtrace/base/words.h"

static void note_flaw(struct speedscope_document *document, const char *flaw)
{
    if (document->flaw || document->stream.fault)
        return;
    document->flaw = flaw;
    document->flaw_offset = document->stream.input->offset;
}

static uint32_t intern_string(struct speedscope_document *document, struct bytes value)
{
    if (!json_is_string(value))
        return 0;
    document->text.length = 0;
    json_put_text(&document->text, value);
    return catalog_intern(document->stacks.session->catalog,
                          bytes_head(buffer_bytes(&document->text), LIMIT_NAME_LENGTH));
}

/* `otherwise` unless it is a whole number that fits. */
static uint32_t read_index(struct bytes value, uint32_t otherwise)
{
    int64_t number;
    bool is_index =
        json_fixed(value, 0, &number) == JSON_EXACT && number >= 0 && number < UINT32_MAX;
    return is_index ? (uint32_t)number : otherwise;
}

static void take_frames(struct speedscope_document *document)
{
    struct catalog *catalog = document->stacks.session->catalog;
    if (!json_stream_enter(&document->stream, '['))
        return;
    while (json_stream_next_element(&document->stream)) {
        struct bytes text = json_stream_value(&document->stream);
        struct symbol symbol = {.start = ABSENT};
        symbol.name = intern_string(document, json_member(text, "name"));
        symbol.file = intern_string(document, json_member(text, "file"));
        symbol.line = read_index(json_member(text, "line"), 0);
        symbol.column = read_index(json_member(text, "col"), 0);
        struct speedscope_frame frame = {symbol.name ? catalog_intern_symbol(catalog, symbol) : 0,
                                         0};
        if (symbol.file)
            frame.module = catalog_intern_module(catalog, (struct module){.path = symbol.file});
        document->failed |= !ARRAY_PUSH(&document->frames, frame);
    }
    document->has_all_frames = !document->stream.fault;
}

static void take_stack(struct speedscope_document *document, struct speedscope_profile *profile)
{
    struct json_stream *stream = &document->stream;
    document->stack.count = 0;
    bool is_list = json_stream_enter(stream, '[');
    if (!is_list)
        note_flaw(document, "a sample is no list of frames");
    while (is_list && json_stream_next_element(stream)) {
        uint32_t frame = read_index(json_stream_value(stream), UINT32_MAX);
        if (document->stack.count == LIMIT_STACK_DEPTH)
            stream->fault = JSON_DEEP;
        document->failed |= !ARRAY_PUSH(&document->stack, frame);
    }
    if (stream->fault)
        return;
    value_spool_put(&document->stacks, document->stack.count);
    ARRAY_EACH(frame, &document->stack)
        value_spool_put(&document->stacks, *frame);
    profile->stacks.count++;
}

/* Notes the decimals that the number needs, and gives its size. */
static double measure(struct speedscope_profile *profile, struct bytes value)
{
    int64_t fixed;
    double number;
    while (profile->decimals < MOST_DECIMALS &&
           json_fixed(value, profile->decimals, &fixed) == JSON_ROUNDED)
        profile->decimals++;
    return json_real(value, &number) ? fabs(number) : 0;
}

static void take_weight(struct speedscope_document *document, struct speedscope_profile *profile)
{
    struct bytes value = json_unquoted(json_stream_value(&document->stream));
    if (document->stream.fault)
        return;
    profile->bulk += measure(profile, value);
    value_spool_put_text(&document->weights, value);
    profile->weights.count++;
}

static void take_event(struct speedscope_document *document, struct speedscope_profile *profile)
{
    struct bytes text = json_stream_value(&document->stream);
    struct bytes type = json_member(text, "type");
    struct bytes moment = json_unquoted(json_member(text, "at"));
    bool opens = words_equal(type, "\"O\"");
    if (!opens && !words_equal(type, "\"C\"")) {
        note_flaw(document, "an event neither opens nor closes a frame");
        return;
    }
    double size = measure(profile, moment);
    profile->bulk = MAX(profile->bulk, size);
    value_spool_put(&document->events, opens);
    value_spool_put(&document->events, read_index(json_member(text, "frame"), UINT32_MAX));
    value_spool_put_text(&document->events, moment);
    profile->events.count++;
}

typedef void element_taker(struct speedscope_document *document,
                           struct speedscope_profile *profile);

static void take_list(struct speedscope_document *document, struct speedscope_profile *profile,
                      const struct speedscope_list *list, element_taker *take)
{
    if (list->count)
        note_flaw(document, "a profile has one of its lists twice");
    if (!json_stream_enter(&document->stream, '['))
        return;
    while (json_stream_next_element(&document->stream))
        take(document, profile);
}

static void take_profile(struct speedscope_document *document)
{
    struct json_stream *stream = &document->stream;
    struct speedscope_profile profile = {.stacks.place = value_spool_place(&document->stacks),
                                         .weights.place = value_spool_place(&document->weights),
                                         .events.place = value_spool_place(&document->events)};
    if (!json_stream_enter(stream, '{')) {
        note_flaw(document, "a profile is no object");
        return;
    }
    for (struct bytes key; json_stream_next_member(stream, &key);) {
        if (words_equal(key, "name"))
            profile.name = intern_string(document, json_stream_value(stream));
        else if (words_equal(key, "unit"))
            profile.unit = intern_string(document, json_stream_value(stream));
        else if (words_equal(key, "samples"))
            take_list(document, &profile, &profile.stacks, take_stack);
        else if (words_equal(key, "weights"))
            take_list(document, &profile, &profile.weights, take_weight);
        else if (words_equal(key, "events"))
            take_list(document, &profile, &profile.events, take_event);
        else
            json_stream_skip(stream);
    }
    if (profile.weights.count < profile.stacks.count)
        note_flaw(document, "a profile has fewer weights than samples, so some are estimated");
    if (profile.weights.count > profile.stacks.count && !stream->fault)
        session_warn(stream->input->session,
                     "%s: a profile has more weights than samples; the first ones are used",
                     stream->input->name);
    if (profile.stacks.count || profile.events.count)
        document->failed |= !ARRAY_PUSH(&document->profiles, profile);
}

static void take_member(struct speedscope_document *document, struct bytes key)
{
    struct json_stream *stream = &document->stream;
    if (words_equal(key, "name")) {
        document->name = intern_string(document, json_stream_value(stream));
    } else if (words_equal(key, "exporter")) {
        document->exporter = intern_string(document, json_stream_value(stream));
    } else if (words_equal(key, "profiles")) {
        document->has_profiles = json_stream_enter(stream, '[');
        while (document->has_profiles && json_stream_next_element(stream))
            take_profile(document);
        document->has_all_profiles = !stream->fault;
    } else if (!words_equal(key, "shared")) {
        json_stream_skip(stream);
    } else if (json_stream_enter(stream, '{')) {
        while (json_stream_next_member(stream, &key)) {
            if (words_equal(key, "frames"))
                take_frames(document);
            else
                json_stream_skip(stream);
        }
    }
}

void speedscope_document_read(struct speedscope_document *document)
{
    struct json_stream *stream = &document->stream;
    if (json_stream_peek(stream) != '{' || !json_stream_enter(stream, '{'))
        return;
    for (struct bytes key; json_stream_next_member(stream, &key);)
        take_member(document, key);
    json_stream_end(stream);
    document->failed |= document->text.failed;
}

void speedscope_document_release(struct speedscope_document *document)
{
    ARRAY_RELEASE(&document->frames);
    ARRAY_RELEASE(&document->profiles);
    ARRAY_RELEASE(&document->stack);
    value_spool_release(&document->stacks);
    value_spool_release(&document->weights);
    value_spool_release(&document->events);
    buffer_release(&document->text);
}
