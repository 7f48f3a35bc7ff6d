/* Walks through the containers of a trace: an array of events, which an object may hold. */
#include "formats/trace_json/reading/reader.h"

#include "formats/trace_json/reading/damage.h"
#include "formats/trace_json/reading/top_level.h"
#include "libtrace/base/words.h"
#include "libtrace/io/encoding.h"

enum {
    IDENTIFYING_SIZE = 64 * KIB,
    FEWEST_FOR_A_HABIT = 32, /* events, after which one that breaks the format is no quirk */
};

static bool is_at_loose_event(struct trace_reader *trace)
{
    struct trace_event event;
    struct json json = json_over(bytes_head(input_buffered(trace->input), IDENTIFYING_SIZE));
    event_parse(&json, &event, &trace->maker.others);
    return event.phase != 0;
}

static void begin_document(struct trace_reader *trace)
{
    int first = trace_peek(trace);
    if (first < 0 && trace->documents) {
        trace->place = PLACE_END;
        return;
    }
    if (trace->is_in_array && (first == ',' || first == ']')) {
        input_take(trace->input, 1);
        return;
    }
    if (first != '[' && first != '{') {
        trace_lose_place(trace, JSON_BAD);
        return;
    }
    if (trace->documents++)
        trace_note_repair(trace, 0,
                          "another trace follows, and its events are joined to the first");
    trace->is_unlisted = first == '{' && is_at_loose_event(trace);
    trace->has_event_list = trace->is_bare = first == '[' || trace->is_unlisted;
    if (trace->is_unlisted)
        trace_note_repair(trace, 0, "the events stand in no array");
    else
        input_take(trace->input, 1);
    if (first == '[' && trace->documents == 1)
        run_set_number(trace->base.session->catalog, trace->maker.names.run, PROPERTY_BARE, 1);
    trace_enter(trace, trace->is_bare ? PLACE_EVENTS : PLACE_KEYS, NEEDS_NO_COMMA);
}

/* Takes a comma or the closing bracket, if one is due. Gives the next byte otherwise. */
static inline int take_punctuation(struct trace_reader *trace, int closer, enum trace_place after)
{
    int next = trace_peek(trace);
    if (next == ',' && trace->separator == NEEDS_COMMA) {
        input_take(trace->input, 1);
        trace->separator = HAD_COMMA;
        return ',';
    }
    if (next != closer)
        return next == ',' ? 0 : next;
    if (trace->separator == HAD_COMMA)
        trace_note_repair(trace, 0, "a comma stands before a closing bracket");
    input_take(trace->input, 1);
    trace_enter(trace, after, NEEDS_COMMA);
    return ',';
}

static void step_in_keys(struct trace_reader *trace)
{
    /* Without its start, nobody knows whether there was an object around the array. */
    if (trace->lacks_start && trace_peek(trace) < 0) {
        trace->place = PLACE_END;
        return;
    }
    int next = take_punctuation(trace, '}', PLACE_OUTSIDE);
    if (next == '"' && trace->separator != NEEDS_COMMA)
        trace_take_key(trace);
    else if (next != ',')
        trace_lose_place(trace, next < 0 ? JSON_SHORT : JSON_BAD);
}

static void keep_stray(struct trace_reader *trace, struct bytes text)
{
    trace->scratch.length = 0;
    json_put_compact(&trace->scratch, text);
    trace_piece_add(trace->batch, trace->maker.names.run, ABSENT,
                    &(struct trace_piece){PIECE_STRAY, .text = buffer_bytes(&trace->scratch)});
}

/* Whether a deletion has joined the halves of two events so that they still parse. */
static bool is_spliced(const struct trace_reader *trace, const struct trace_event *event)
{
    bool has_time = event->keys & 1U << KEY_TIME;
    if (event->has_twice || !event->phase)
        return event->has_twice || has_time;
    unsigned usual = trace->usual_keys[event->phase];
    bool lacks_time = !has_time && event->phase != 'M' && usual & 1U << KEY_TIME;
    bool has_loose_arguments = event->keys & ~usual & 1U << KEY_LIST &&
                               usual & ~event->keys & 1U << KEY_ARGUMENTS &&
                               !words_contain(buffer_bytes(&trace->maker.others), "stack\":[");
    return (lacks_time || has_loose_arguments || event->phase == '?') &&
           trace->events >= FEWEST_FOR_A_HABIT;
}

/* A trace may follow one that was cut between two events, or stand in an array with others. */
static void meet_document(struct trace_reader *trace)
{
    if (!trace->is_bare)
        trace_report_no_ending(trace);
    trace->is_in_array |= trace->is_bare;
    trace->place = PLACE_OUTSIDE;
}

static void take_event(struct trace_reader *trace)
{
    struct trace_event event;
    struct json json = trace_scan_event(trace, &event, LIMIT_RECORD_SIZE);
    if (json.fault || is_spliced(trace, &event)) {
        if (json.fault != JSON_BAD || !trace_repair_event(trace))
            trace_lose_place(trace, json.fault);
        return;
    }
    if (!event.phase && bytes_start_with(json_member(event.text, EVENTS_KEY), "[")) {
        meet_document(trace);
        return;
    }
    if (trace->separator == NEEDS_COMMA && !trace->is_unlisted)
        trace_note_repair(trace, 0, "a comma is missing between two events");
    if (event.phase)
        row_maker_add(&trace->maker, &event, trace->batch);
    else
        keep_stray(trace, event.text);
    trace->events++;
    trace->event_bytes += event.text.length;
    trace->usual_keys[event.phase] = (uint16_t)event.keys;
    trace->separator = NEEDS_COMMA;
    input_take(trace->input, event.text.length);
}

/* A bare array may lack its bracket, so that a program can write until it dies. */
static void step_in_events(struct trace_reader *trace)
{
    int next = take_punctuation(trace, ']', trace->is_bare ? PLACE_OUTSIDE : PLACE_KEYS);
    if (next == '{')
        take_event(trace);
    else if (next < 0 && (trace->is_bare || trace->lacks_start))
        trace->place = PLACE_END;
    else if (next == '[' && trace->is_bare)
        trace->place = PLACE_OUTSIDE;
    else if (next != ',')
        trace_lose_place(trace, next < 0 ? JSON_SHORT : JSON_BAD);
}

static void step(struct trace_reader *trace)
{
    if (trace->place == PLACE_EVENTS)
        step_in_events(trace);
    else if (trace->place == PLACE_LOST)
        trace_search(trace);
    else if (trace->place == PLACE_VALUE)
        trace_take_piece(trace);
    else if (trace->place == PLACE_KEYS)
        step_in_keys(trace);
    else
        begin_document(trace);
}

/* Whether a live pipe has nothing but white space to give for now. */
static bool stalls(struct trace_reader *trace)
{
    struct json json = json_over(input_buffered(trace->input));
    return json_peek(&json) < 0 &&
           input_stalls(trace->input, input_buffered(trace->input).length + 1);
}

static void note_origin(struct trace_reader *trace)
{
    struct catalog *catalog = trace->base.session->catalog;
    uint64_t offset = trace->origin - trace->maker.bias;
    if (!trace->origin ||
        run_number(catalog, trace->maker.names.run, PROPERTY_WALL_OFFSET) == offset)
        return;
    run_set_number(catalog, trace->maker.names.run, PROPERTY_WALL_OFFSET, offset);
    batch_announce_run(trace->batch, trace->maker.names.run);
}

static tbt_status trace_next(tbt_reader *reader, tbt_batch **batch)
{
    struct trace_reader *trace = (struct trace_reader *)reader;
    if (trace->place == PLACE_END)
        return TBT_OK;
    TRY(reader_new_batch(reader, BATCH_TIMELINE, batch));
    trace->batch = *batch;
    if (trace->maker.names.batches == 0)
        batch_announce_run(*batch, trace->maker.names.run);
    row_maker_begin_batch(&trace->maker);
    while (trace->place != PLACE_END && !batch_is_full(*batch)) {
        if (trace->input->is_pipe && stalls(trace)) {
            (*batch)->flags |= BATCH_FLUSH;
            break;
        }
        step(trace);
        if (trace->place == PLACE_LOST)
            TRY(session_check(reader->session));
    }
    note_origin(trace);
    (*batch)->failed |= trace->scratch.failed || trace->key.failed;
    if (trace->place == PLACE_END && !trace->has_event_list && !trace->events &&
        trace->gap.place == PLACE_OUTSIDE && !trace->lacks_start)
        return session_fail(reader->session, TBT_UNUSABLE,
                            "%s: has no array \"" EVENTS_KEY "\", so it is no trace", reader->name);
    return TBT_OK;
}

static void trace_forgo_stacks(tbt_reader *reader)
{
    ((struct trace_reader *)reader)->maker.only_counts = true;
}

static void trace_release(tbt_reader *reader)
{
    struct trace_reader *trace = (struct trace_reader *)reader;
    row_maker_release(&trace->maker);
    buffer_release(&trace->key);
    buffer_release(&trace->scratch);
    input_free(trace->decoded);
}

tbt_status trace_json_open(struct input *input, tbt_reader **reader)
{
    static const struct reader_ops ops = {.size = sizeof(struct trace_reader),
                                          .next = trace_next,
                                          .release = trace_release,
                                          .forgo_stacks = trace_forgo_stacks};
    tbt_session *session = input->session;
    struct trace_reader *trace = reader_new(session, &ops, reader);
    if (!trace)
        return session_out_of_memory(session);
    if (encoding_of(input_peek(input, 4)).name) {
        TRY(encoding_convert_all(input, &trace->decoded));
        input = trace->decoded;
    }
    /* Ranks of one job start with the same long description of their devices. A live pipe is known
     * by what it sends before its first pause. */
    struct bytes head = input_stalls(input, LOOKAHEAD_SIZE) ? input_buffered(input)
                                                            : input_peek(input, LOOKAHEAD_SIZE);
    input_take(input, head.length - utf8_without_mark(head).length);
    trace->input = input;
    trace->maker.name = input->name;
    trace->maker.names.run = catalog_add_run(session->catalog, TRACE_JSON_FORMAT);
    if (trace->maker.names.run)
        catalog_run(session->catalog, trace->maker.names.run)->id =
            hash_bytes(0, bytes_head(head, LOOKAHEAD_SIZE));
    return session_check(session);
}
