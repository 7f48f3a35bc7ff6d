/* Tells a trace from other JSON, and finds what is left of one whose start is gone. */
#include "formats/trace_json/reading/event.h"
#include "formats/trace_json/reading/reader.h"
#include "libtrace/base/words.h"
#include "libtrace/io/encoding.h"
#include "libtrace/io/json_stream.h"

enum {
    LONGEST_EVENT = 64 * KIB,
    MOST_TRIES = 4096,
};

static bool starts_with_event(struct bytes text)
{
    struct buffer others = {0};
    struct trace_event event;
    struct json json = json_over(bytes_head(text, LONGEST_EVENT));
    event_parse(&json, &event, &others);
    buffer_release(&others);
    return event.phase && event.phase != '?' && event.keys & (1U << KEY_TIME | 1U << KEY_PID);
}

static bool holds_event(struct bytes text)
{
    for (size_t tries = 0; text.length && tries < MOST_TRIES; tries++) {
        const uint8_t *brace = memchr(text.data, '{', text.length);
        text = bytes_after(text, brace ? (size_t)(brace - text.data) : text.length);
        if (starts_with_event(text))
            return true;
        text = bytes_after(text, 1);
    }
    return false;
}

enum bid trace_json_bid(struct bytes head, const char *name)
{
    (void)name;
    struct json_preview preview;
    head = json_head_preview(head, &preview);
    head = utf8_without_mark(head);
    struct json json = json_over(head);
    int first = json_peek(&json);
    if (bytes_start_with(head, "{\"" EVENTS_KEY "\""))
        return BID_CERTAIN;
    if (first == '{' && words_contain(head, "\"" EVENTS_KEY "\""))
        return BID_LIKELY;
    /* No other text has whole events in it, but a binary format may hold some. */
    if (!words_contain(head, "\"ph\"") || !holds_event(head))
        return BID_NONE;
    return first == '[' || first == '{' || !words_count_controls(bytes_head(head, KIB))
               ? BID_LIKELY
               : BID_REMAINS;
}
