/* A key's text is its stretches in the file, and then what is still in memory. */
#include "formats/trace_json/writing/keys.h"

#include <inttypes.h>
#include <unistd.h>

#include "libtrace/base/json.h"
#include "libtrace/base/words.h"
#include "libtrace/io/file.h"
#include "libtrace/io/temporary.h"

enum {
    MOST_HELD = 4 * MIB,
    MOST_SEEN = 1000000,
};

struct stored_text {
    uint64_t offset;
    size_t length;
};

struct top_key {
    enum piece_kind kind;
    uint64_t namesakes; /* among the keys before it */
    bool has_text;
    struct buffer name;
    ARRAY(struct stored_text) stored;
    struct buffer held;
};

void top_keys_release(struct top_keys *keys)
{
    ARRAY_EACH(key, &keys->of) {
        buffer_release(&key->name);
        ARRAY_RELEASE(&key->stored);
        buffer_release(&key->held);
    }
    ARRAY_RELEASE(&keys->of);
    map_release(&keys->numbers);
    map_release(&keys->seen);
    if (keys->file_size)
        close(keys->descriptor);
}

/* Viewers know these by their names alone, so all recordings add to one value. Merge keeps the ids
 * in them apart. */
static bool is_joint(struct trace_piece *piece)
{
    if (words_equal(piece->key, STACK_FRAMES_KEY))
        return trace_piece_unwrap(piece, PIECE_MEMBERS);
    return (words_equal(piece->key, "samples") || words_equal(piece->key, FRAGMENTS_KEY)) &&
           trace_piece_unwrap(piece, PIECE_ELEMENTS);
}

/* NULL when out of memory. The pair (0, name) counts the keys of that name. */
static struct top_key *find_key(struct top_keys *keys, uint64_t owner,
                                const struct trace_piece *piece, bool goes_on)
{
    uint64_t name = hash_bytes(0, piece->key);
    uint64_t number = map_get(&keys->numbers, owner, name);
    /* A whole value cannot be added to, as when thinning twice gives two summaries. */
    if (number && goes_on && piece->kind != PIECE_VALUE &&
        keys->of.items[number - 1].kind == piece->kind)
        return &keys->of.items[number - 1];
    struct top_key key = {piece->kind, .namesakes = map_get(&keys->numbers, 0, name)};
    if (!map_set(&keys->numbers, 0, name, key.namesakes + 1) || !ARRAY_PUSH(&keys->of, key) ||
        !map_set(&keys->numbers, owner, name, keys->of.count))
        return NULL;
    buffer_put(&ARRAY_LAST(&keys->of)->name, piece->key);
    return ARRAY_LAST(&keys->of);
}

static tbt_status store_held(struct top_keys *keys, tbt_session *session)
{
    if (!keys->file_size)
        TRY(temporary_open(session, &keys->descriptor));
    ARRAY_EACH(key, &keys->of) {
        struct stored_text stored = {keys->file_size, key->held.length};
        keys->file_size += stored.length;
        if (!file_write(keys->descriptor, buffer_bytes(&key->held)))
            return temporary_fail(session);
        if (stored.length && !ARRAY_PUSH(&key->stored, stored))
            return session_out_of_memory(session);
        buffer_release(&key->held);
    }
    keys->held = 0;
    return TBT_OK;
}

static void add_text(struct top_keys *keys, struct top_key *key, struct bytes text)
{
    if (key->kind != PIECE_CHARACTERS && text.length && key->has_text)
        buffer_put_u8(&key->held, ',');
    buffer_put(&key->held, text);
    key->has_text |= text.length > 0;
    keys->held += text.length;
}

/* Whether the content comes for the first time. False also when out of memory, which marks
 * `failed`. */
static bool is_new(struct top_keys *keys, uint64_t owner, uint64_t content, bool *failed)
{
    struct map_entry *seen = map_entry(&keys->seen, owner, content);
    *failed |= !seen;
    return seen && !seen->value++;
}

/* Parts each have the frames that they use. Past a bound a frame may be written twice, which does
 * no harm. */
static void add_frames(struct top_keys *keys, struct top_key *key, uint64_t owner,
                       struct trace_piece piece)
{
    struct buffer object = {0};
    trace_piece_put_frames(piece, &object);
    struct json json = json_over(buffer_bytes(&object));
    for (struct bytes id, frame; json_next_member(&json, &id, &frame);) {
        struct bytes member = bytes_of(id.data - 1, (size_t)(json.at - id.data) + 1);
        uint64_t content = hash_bytes(0, member);
        if (keys->seen.entries.count < MOST_SEEN ? is_new(keys, owner, content, &key->held.failed)
                                                 : !map_find(&keys->seen, owner, content))
            add_text(keys, key, member);
    }
    key->held.failed |= object.failed;
    buffer_release(&object);
}

tbt_status top_keys_add(struct top_keys *keys, tbt_session *session, uint64_t recording,
                        struct trace_piece piece, bool has_time)
{
    bool is_shared = is_joint(&piece);
    uint64_t owner = hash_pair(is_shared ? 0 : recording, piece.document) | 1;
    bool failed = false;
    /* A whole value is the same whichever recording has it. */
    if (!has_time && !is_shared &&
        !is_new(keys, piece.kind == PIECE_VALUE ? 0 : owner,
                hash_bytes(hash_bytes(piece.number, piece.key), piece.text), &failed))
        return failed ? session_out_of_memory(session) : TBT_OK;
    struct top_key *key = find_key(keys, owner, &piece, is_shared || piece.number > 0);
    if (!key)
        return session_out_of_memory(session);
    if (is_shared && piece.kind == PIECE_MEMBERS)
        add_frames(keys, key, owner, piece);
    else
        add_text(keys, key, piece.text);
    if (key->held.failed || key->name.failed)
        return session_out_of_memory(session);
    return keys->held > MOST_HELD ? store_held(keys, session) : TBT_OK;
}

static tbt_status write_value(const struct top_keys *keys, const struct top_key *key,
                              struct output *output)
{
    struct buffer *out = &output->pending;
    if (key->kind != PIECE_VALUE)
        buffer_put_u8(out, (uint8_t)key->kind);
    ARRAY_EACH(stored, &key->stored) {
        if (!buffer_reserve(out, stored->length))
            return session_out_of_memory(output->session);
        if (!file_read_at(keys->descriptor, out->data + out->length, stored->length,
                          stored->offset))
            return temporary_fail(output->session);
        out->length += stored->length;
        TRY(output_drain(output));
    }
    buffer_put(out, buffer_bytes(&key->held));
    if (key->kind != PIECE_VALUE)
        buffer_put_u8(out, key->kind == PIECE_MEMBERS    ? '}'
                           : key->kind == PIECE_ELEMENTS ? ']'
                                                         : '"');
    return TBT_OK;
}

tbt_status top_keys_write(struct top_keys *keys, struct output *output, bool as_events)
{
    struct buffer *out = &output->pending;
    ARRAY_EACH(key, &keys->of) {
        buffer_put_text(out, as_events ? ",\n{\"ph\":\"M\",\"pid\":0,\"name\":\"" : ",\n\"");
        buffer_put(out, buffer_bytes(&key->name));
        if (key->namesakes)
            buffer_printf(out, " (%" PRIu64 ")", key->namesakes + 1);
        buffer_put_text(out, as_events ? "\",\"args\":{\"value\":" : "\":");
        TRY(write_value(keys, key, output));
        buffer_put_text(out, as_events ? "}}" : "");
    }
    return TBT_OK;
}
