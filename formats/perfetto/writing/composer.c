/* Names, categories, and the keys and strings of arguments are interned. */
#include "formats/perfetto/writing/composer.h"

#include "libtrace/base/hash.h"
#include "libtrace/base/json.h"

enum {
    UUID_MASK = (1 << 28) - 1, /* four bytes */
    COUNT_KEY = 0,             /* in place of a table, in the sequence's entries */
    SEEN_KEY = 1 << 16,        /* likewise, for names that have been used once */
    FIRST_STREAK = 8,
    MOST_NESTING = 8, /* deeper values stay JSON */
};

void composer_release(struct composer *composer)
{
    map_release(&composer->tracks);
    map_release(&composer->uuids);
    buffer_release(&composer->event);
    buffer_release(&composer->text);
}

uint64_t composer_track(struct composer *composer, uint64_t subject, bool *is_new)
{
    uint64_t uuid = map_get(&composer->tracks, subject, 0);
    *is_new = !uuid;
    if (uuid)
        return uuid;
    for (uuid = subject & UUID_MASK; !uuid || map_find(&composer->uuids, uuid, 0);)
        uuid++;
    composer->envelopes->failed |=
        !map_set(&composer->tracks, subject, 0, uuid) || !map_set(&composer->uuids, uuid, 0, 1);
    return uuid;
}

struct buffer *composer_open_descriptor(struct composer *composer, uint64_t uuid)
{
    wire_put_varint(&composer->event, TRACK_UUID, uuid);
    return &composer->event;
}

void composer_close_descriptor(struct composer *composer)
{
    wire_put_message(envelope_open_plain(composer->envelopes, composer->sequence, ABSENT),
                     PACKET_DESCRIPTOR, &composer->event);
    outlet_close(&composer->envelopes->outlet);
}

/* `key` stands for the text, which is a JSON string's if `is_escaped`. */
static uint64_t intern(struct composer *composer, enum interned_table table, uint64_t key,
                       struct bytes text, bool is_escaped)
{
    struct map *entries = &composer->sequence->entries;
    uint64_t id = map_get(entries, table, key);
    if (id)
        return id;
    id = map_get(entries, COUNT_KEY, table) + 1;
    composer->envelopes->failed |=
        !map_set(entries, COUNT_KEY, table, id) || !map_set(entries, table, key, id);
    struct buffer *out = &composer->envelopes->entries;
    size_t entry = wire_open(out, table);
    wire_put_varint(out, ENTRY_ID, id);
    size_t start = wire_open(out, ENTRY_TEXT);
    if (is_escaped)
        json_put_text(out, text);
    else
        buffer_put(out, text);
    wire_close(out, start);
    wire_close(out, entry);
    return id;
}

static uint64_t intern_string(struct composer *composer, enum interned_table table, uint32_t string)
{
    return intern(composer, table, string, catalog_bytes(composer->catalog, string), false);
}

static uint64_t intern_escaped(struct composer *composer, enum interned_table table,
                               struct bytes text)
{
    return intern(composer, table, hash_bytes(0, text) | UINT64_C(1) << 63, text, true);
}

/* A name is interned at its second use, so that the short ids go to those that repeat. */
static void put_name(struct composer *composer, uint32_t name)
{
    struct map_entry *seen = map_entry(&composer->sequence->entries, SEEN_KEY, name);
    composer->envelopes->failed |= !seen;
    if (seen && seen->value++ == 0)
        wire_put_bytes(&composer->event, EVENT_NAME, catalog_bytes(composer->catalog, name));
    else
        wire_put_varint(&composer->event, EVENT_NAME_ID,
                        intern_string(composer, TABLE_EVENT_NAMES, name));
}

void composer_begin(struct composer *composer, uint64_t track, enum track_event_type type,
                    uint32_t name, uint32_t category)
{
    struct buffer *out = &composer->event;
    envelope_refresh(composer->envelopes, composer->sequence);
    composer->streak = track == composer->last_track ? composer->streak + 1 : 0;
    composer->last_track = track;
    if (track != composer->default_track && composer->streak >= composer->needed_streak) {
        composer->needed_streak = 2 * composer->needed_streak + FIRST_STREAK;
        composer->default_track = track;
        size_t start = wire_open(out, DEFAULTS_TRACK_EVENT);
        wire_put_varint(out, EVENT_TRACK, track);
        wire_close(out, start);
        envelope_need_defaults(composer->envelopes, composer->sequence, buffer_bytes(out), true);
        out->length = 0;
    }
    wire_put_number(out, EVENT_TYPE, type);
    if (track != composer->default_track)
        wire_put_varint(out, EVENT_TRACK, track);
    if (name)
        put_name(composer, name);
    if (category)
        wire_put_varint(out, EVENT_CATEGORY_IDS,
                        intern_string(composer, TABLE_CATEGORIES, category));
}

static void put_value(struct composer *composer, struct bytes value)
{
    struct buffer *out = &composer->event;
    int64_t whole;
    double real;
    if (json_is_string(value))
        wire_put_varint(out, ANNOTATION_STRING_ID,
                        intern_escaped(composer, TABLE_ARGUMENT_STRINGS, json_unquoted(value)));
    else if (value.data[0] == 't' || value.data[0] == 'f')
        wire_put_varint(out, ANNOTATION_BOOLEAN, value.data[0] == 't');
    else if (json_fixed(value, 0, &whole) == JSON_EXACT)
        wire_put_varint(out, ANNOTATION_SIGNED, (uint64_t)whole);
    else if (memchr(value.data, '.', value.length) && json_real(value, &real))
        wire_put_double(out, ANNOTATION_REAL, real);
    else
        wire_put_bytes(out, ANNOTATION_JSON, value);
}

/* Objects become members, since their keys and strings are worth interning. Arrays stay JSON. */
void composer_add_arguments(struct composer *composer, struct bytes object)
{
    struct buffer *out = &composer->event;
    struct {
        struct json json;
        size_t start;
    } open[MOST_NESTING] = {{.json = json_over(object)}};
    for (size_t depth = bytes_start_with(object, "{"); depth;) {
        struct bytes key, value;
        if (!json_next_member(&open[depth - 1].json, &key, &value)) {
            if (--depth)
                wire_close(out, open[depth].start);
            continue;
        }
        size_t start = wire_open(out, depth == 1 ? EVENT_ANNOTATION : ANNOTATION_MEMBER);
        wire_put_varint(out, ANNOTATION_NAME_ID,
                        intern_escaped(composer, TABLE_ARGUMENT_NAMES, key));
        if (bytes_start_with(value, "{\"") && depth < MOST_NESTING) {
            open[depth].json = json_over(value);
            open[depth++].start = start;
        } else {
            put_value(composer, value);
            wire_close(out, start);
        }
    }
}

void composer_add_label(struct composer *composer, const struct label *label)
{
    struct buffer *out = &composer->event;
    size_t start = wire_open(out, EVENT_ANNOTATION);
    wire_put_varint(out, ANNOTATION_NAME_ID,
                    intern_string(composer, TABLE_ARGUMENT_NAMES, label->key));
    if (label->text)
        wire_put_varint(out, ANNOTATION_STRING_ID,
                        intern_string(composer, TABLE_ARGUMENT_STRINGS, label->text));
    else
        wire_put_varint(out, ANNOTATION_SIGNED, (uint64_t)label->number);
    wire_close(out, start);
}

void composer_finish(struct composer *composer, uint64_t time, const struct row_changes *changes)
{
    struct buffer *out = envelope_open(composer->envelopes, composer->sequence, time);
    composer->envelopes->failed |= composer->event.failed || composer->text.failed;
    wire_put_message(out, PACKET_TRACK_EVENT, &composer->event);
    changes_put(changes, time, out);
    outlet_close(&composer->envelopes->outlet);
}
