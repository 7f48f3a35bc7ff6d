/* Sorts an event's members by their keys. */
#include "formats/trace_json/reading/event.h"

static const char *const key_names[KEY_OTHER] = {"pid", "tid", "ts",   "dur",  "name",
                                                 "ph",  "cat", "args", OWN_KEY};

#define IS_KEY(key, name) \
    ((key).length == sizeof(name) - 1 && memcmp((key).data, name, sizeof(name) - 1) == 0)

static inline enum event_key classify(struct bytes key)
{
    switch (key.data[0]) {
    case 'p':
        return IS_KEY(key, "ph") ? KEY_PHASE : IS_KEY(key, "pid") ? KEY_PID : KEY_OTHER;
    case 't':
        if (IS_KEY(key, "ts"))
            return KEY_TIME;
        return IS_KEY(key, "tid") ? KEY_TID : IS_KEY(key, OWN_KEY) ? KEY_OWN : KEY_OTHER;
    case 'n':
        return IS_KEY(key, "name") ? KEY_NAME : KEY_OTHER;
    case 'd':
        return IS_KEY(key, "dur") ? KEY_DURATION : KEY_OTHER;
    case 'c':
        return IS_KEY(key, "cat") ? KEY_CATEGORY : KEY_OTHER;
    default:
        return IS_KEY(key, "args") ? KEY_ARGUMENTS : KEY_OTHER;
    }
}

static void put_member(struct buffer *out, struct bytes key, struct bytes value)
{
    buffer_put_text(out, ",\"");
    buffer_put(out, key);
    buffer_put_text(out, "\":");
    json_put_compact(out, value);
}

void event_keep_member(const struct trace_event *event, enum event_key key, struct buffer *others)
{
    put_member(others, bytes_of_text(key_names[key]), event->values[key]);
}

void event_parse(struct json *json, struct trace_event *event, struct buffer *others)
{
    const uint8_t *start = json->at;
    event->keys = 0;
    event->has_twice = event->has_escapes = event->has_spaced_arguments = false;
    others->length = 0;
    json->has_begun = false;
    for (struct bytes name, value; json_next_member(json, &name, &value); json->has_space = false) {
        enum event_key key = classify(name);
        if (key == KEY_OTHER) {
            event->keys |= value.data[0] == '[' ? 1U << KEY_LIST : 0;
            put_member(others, name, value);
            continue;
        }
        event->has_twice |= event->keys >> key & 1;
        event->has_escapes |= json->has_escape;
        event->has_spaced_arguments |= key == KEY_ARGUMENTS && json->has_space;
        event->keys |= 1U << key;
        event->values[key] = value;
    }
    struct bytes phase = event_value(event, KEY_PHASE);
    event->phase = !phase.length                                ? 0
                   : phase.length == 3 && json_is_string(phase) ? phase.data[1]
                                                                : '?';
    event->text = bytes_of(start, (size_t)(json->at - start));
}
