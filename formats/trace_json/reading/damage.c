/* After a bad quote, inside and outside of strings are swapped, so brackets cannot be counted. Each
 * later brace is tried instead, until a whole event parses. */
#include "formats/trace_json/reading/damage.h"

#include "formats/trace_json/reading/repair.h"
#include "libtrace/base/words.h"

enum {
    SEARCH_STEP = 64 * KIB,
    /* Nested braces could each be parsed to the same far end. Once the search has parsed so many
     * times the input in vain, it finds only events that are no larger than a step. */
    MOST_SEARCHES = 8,
};

#define PHASE_KEY "\"ph\""

static void add_loss(struct trace_reader *trace, struct record loss, const char *cause)
{
    loss.run = trace->maker.names.run;
    batch_add_loss(trace->batch, loss, "%s", cause);
}

void trace_note_repair(struct trace_reader *trace, size_t length, const char *cause)
{
    struct record loss = loss_found(LOSS_CORRUPT, trace->input->offset, length);
    loss.loss.samples = 0;
    loss.loss.repaired = true;
    add_loss(trace, loss, cause);
}

static bool is_plausible(const struct trace_event *event)
{
    return event->phase && event->phase != '?' && !event->has_twice &&
           (event->phase == 'M' ||
            member_as_time(event_value(event, KEY_TIME), 0).number != ABSENT);
}

/* Damage that has swallowed members leaves fewer than other events of the phase have. */
bool trace_repair_event(struct trace_reader *trace)
{
    const unsigned optional = 1U << KEY_ARGUMENTS | 1U << KEY_OWN | 1U << KEY_LIST;
    trace->scratch.length = 0;
    struct json_repair repair = json_repair(
        bytes_head(input_peek(trace->input, LOOKAHEAD_SIZE), LOOKAHEAD_SIZE), &trace->scratch);
    trace->searched += trace->scratch.length;
    if (!repair.length)
        return false;
    struct json json = json_over(buffer_bytes(&trace->scratch));
    struct trace_event event;
    event_parse(&json, &event, &trace->maker.others);
    if (json.fault || !is_plausible(&event) ||
        trace->usual_keys[event.phase] & ~event.keys & ~optional)
        return false;
    trace_note_repair(trace, repair.length, repair.cause);
    row_maker_add(&trace->maker, &event, trace->batch);
    input_take(trace->input, repair.length);
    trace_enter(trace, PLACE_EVENTS, NEEDS_COMMA);
    return true;
}

void trace_lose_place(struct trace_reader *trace, enum json_fault fault)
{
    bool is_large = fault == JSON_SHORT && input_buffered(trace->input).length >= LIMIT_RECORD_SIZE;
    trace->gap = (struct trace_gap){
        .offset = trace->input->offset,
        .place = trace->place,
        .is_short = fault == JSON_SHORT && !is_large,
        .cause = is_large             ? "a value is larger than the limit of 64 MiB"
                 : fault == JSON_DEEP ? "a value is nested deeper than the limit of 1024 levels"
                                      : NULL,
    };
    trace->lacks_start |= trace->place == PLACE_OUTSIDE && trace->documents == 0;
    trace->place = PLACE_LOST;
}

static void skip(struct trace_reader *trace, size_t length)
{
    struct trace_gap *gap = &trace->gap;
    struct bytes text = input_peek(trace->input, length + strlen(PHASE_KEY));
    for (size_t i = 0; i < length && i < text.length; i++) {
        gap->zeros += text.data[i] == 0;
        gap->clutter += text.data[i] && !json_is_space(text.data[i]) && text.data[i] != ',';
        gap->phases += text.data[i] == '"' && bytes_start_with(bytes_after(text, i), PHASE_KEY);
    }
    input_take(trace->input, length);
}

static void report_cut(struct trace_reader *trace, struct record loss)
{
    bool is_in_events = trace->gap.place == PLACE_EVENTS || !trace->has_event_list;
    loss.loss.kind = LOSS_TRUNCATED;
    loss.loss.samples = is_in_events ? ABSENT : 0;
    add_loss(trace, loss,
             !is_in_events        ? "the trace ends after its events, within its other keys"
             : trace->gap.clutter ? "the trace ends in the middle of an event"
                                  : "the trace has no ending, as when its writer is killed");
}

void trace_report_no_ending(struct trace_reader *trace)
{
    trace->gap = (struct trace_gap){.offset = trace->input->offset, .place = PLACE_EVENTS};
    report_cut(trace, loss_found(LOSS_TRUNCATED, trace->input->offset, 0));
}

/* What a hole or a deletion has taken can only be estimated from the size of the other events. */
static void count_lost_events(const struct trace_reader *trace, struct loss *loss)
{
    const struct trace_gap *gap = &trace->gap;
    if (gap->place != PLACE_EVENTS && gap->phases == 0 && !gap->zeros) {
        loss->samples = trace->lacks_start && !trace->events ? ABSENT : 0;
        return;
    }
    uint64_t usual_size = trace->event_bytes / MAX(trace->events, 1);
    bool is_one_event = gap->phases == 1 && gap->zeros < usual_size / 2 + 1 &&
                        (gap->cause || loss->length < 2 * usual_size || !usual_size);
    loss->estimated = !is_one_event && usual_size;
    if (is_one_event)
        loss->samples = 1;
    else if (usual_size)
        loss->samples = MAX(gap->phases, (loss->length + usual_size / 2) / usual_size);
    /* A few bytes may be all that a deletion has left of many events. */
    if (loss->estimated && loss->samples == 0 && gap->clutter) {
        loss->estimated = false;
        loss->samples = ABSENT;
    }
}

static void end_gap(struct trace_reader *trace, enum trace_place next)
{
    const struct trace_gap *gap = &trace->gap;
    struct record loss = loss_found(gap->zeros > gap->clutter ? LOSS_ZEROED : LOSS_CORRUPT,
                                    gap->offset, trace->input->offset - gap->offset);
    bool is_outside = gap->place == PLACE_OUTSIDE;
    if (is_outside && trace->documents && !gap->clutter) {
        loss.loss.kind = LOSS_STRAY;
        loss.loss.samples = 0;
        loss.loss.repaired = true;
        add_loss(trace, loss, "padding follows the end of the trace");
    } else if (is_outside && !trace->documents) {
        add_loss(trace, loss, "the start of the trace is missing or damaged");
    } else if (next == PLACE_END && !is_outside && (gap->is_short || gap->zeros || !gap->clutter)) {
        report_cut(trace, loss);
    } else {
        count_lost_events(trace, &loss.loss);
        add_loss(trace, loss,
                 gap->cause                      ? gap->cause
                 : loss.loss.kind == LOSS_ZEROED ? "zeros stand in place of events"
                 : gap->place == PLACE_EVENTS    ? "bytes that form no event"
                                                 : "the keys around the events are damaged");
    }
    trace->documents = MAX(trace->documents, 1);
    trace->has_event_list |= next == PLACE_EVENTS;
    trace_enter(trace, next, next == PLACE_KEYS ? NEEDS_COMMA : NEEDS_NO_COMMA);
}

/* An object that a closing brace follows is a value within a damaged event. */
static bool is_at_event(struct trace_reader *trace)
{
    bool is_thrifty = trace->searched > MOST_SEARCHES * trace->input->offset + LIMIT_RECORD_SIZE;
    struct trace_event event;
    struct json json = json_over(bytes_head(input_peek(trace->input, SEARCH_STEP), SEARCH_STEP));
    event_parse(&json, &event, &trace->maker.others);
    if (json.fault == JSON_SHORT && !is_thrifty)
        json = trace_scan_event(trace, &event, LIMIT_RECORD_SIZE);
    trace->searched += event.text.length;
    return !json.fault && is_plausible(&event) && json_peek(&json) != '}';
}

/* Whether the keys of the top object go on after this bracket, and no events do. */
static bool is_at_last_bracket(struct trace_reader *trace)
{
    struct bytes text = bytes_head(input_peek(trace->input, SEARCH_STEP), SEARCH_STEP);
    struct json json = json_over(bytes_after(text, 1));
    int next = json_peek(&json);
    if (trace->is_bare || trace->gap.place != PLACE_EVENTS || (next != ',' && next != '}'))
        return trace->is_bare && next < 0;
    json.at++;
    if (next == '}')
        return json_peek(&json) < 0;
    /* Arguments can look the same, but their object is soon closed, and the text goes on. */
    for (struct bytes key, value; json.fault == JSON_SOUND; json.has_begun = true) {
        if (!json.has_begun) {
            json_key(&json);
            json_value(&json);
        } else if (!json_next_member(&json, &key, &value) && !json.fault) {
            trace->searched += (uint64_t)(json.at - text.data);
            return json_peek(&json) < 0;
        }
    }
    trace->searched += (uint64_t)(json.at - text.data);
    return json.fault == JSON_SHORT && text.length == SEARCH_STEP &&
           !words_contain(text, PHASE_KEY);
}

void trace_search(struct trace_reader *trace)
{
    struct input *input = trace->input;
    struct bytes text = bytes_head(input_peek(input, 1), SEARCH_STEP);
    if (text.length == 0) {
        end_gap(trace, PLACE_END);
        return;
    }
    bool has_moved = input->offset > trace->gap.offset;
    uint8_t first = text.data[0];
    if (first == '{' && (has_moved || trace->gap.place != PLACE_EVENTS) && is_at_event(trace)) {
        end_gap(trace, PLACE_EVENTS);
    } else if (first == ']' && is_at_last_bracket(trace)) {
        end_gap(trace, trace->is_bare ? PLACE_OUTSIDE : PLACE_KEYS);
        input_take(input, 1);
    } else {
        text = bytes_head(input_buffered(input), SEARCH_STEP);
        size_t length = 1;
        while (length < text.length && text.data[length] != '{' && text.data[length] != ']')
            length++;
        skip(trace, length);
    }
}
