/* A key's text is its stretches in the file, and then what is still in memory. */
#include "formats/trace_json/writing/keys.h"

#include <inttypes.h>
#include <unistd.h>

#include "libtrace/io/file.h"
#include "libtrace/io/temporary.h"

enum {
    MOST_HELD = 4 * MIB
};

struct stored_text {
    uint64_t offset;
    size_t length;
};

struct top_key {
    enum piece_kind kind;
    uint64_t namesakes; /* among the keys before it */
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

/* NULL when out of memory. The pair (0, name) counts the keys of that name. */
static struct top_key *find_key(struct top_keys *keys, uint64_t owner, const struct trace_piece *piece)
{
    uint64_t name = hash_bytes(0, piece->key);
    uint64_t number = map_get(&keys->numbers, owner, name);
    /* A whole value cannot be added to, as when thinning twice gives two summaries. */
    if (number && piece->kind != PIECE_VALUE && keys->of.items[number - 1].kind == piece->kind)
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

tbt_status top_keys_add(struct top_keys *keys, tbt_session *session, uint64_t recording,
                        const struct trace_piece *piece, bool has_time)
{
    uint64_t owner = hash_pair(recording, piece->document) | 1;
    if (!has_time) {
        /* A whole value is the same whichever recording has it. */
        uint64_t content = hash_bytes(hash_bytes(piece->number, piece->key), piece->text);
        struct map_entry *seen = map_entry(&keys->seen, piece->kind == PIECE_VALUE ? 0 : owner, content);
        if (!seen)
            return session_out_of_memory(session);
        if (seen->value++)
            return TBT_OK;
    }
    struct top_key *key = find_key(keys, owner, piece);
    if (!key)
        return session_out_of_memory(session);
    if (key->kind != PIECE_CHARACTERS && piece->text.length && (key->held.length || key->stored.count))
        buffer_put_u8(&key->held, ',');
    buffer_put(&key->held, piece->text);
    keys->held += piece->text.length;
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
        if (!file_read_at(keys->descriptor, out->data + out->length, stored->length, stored->offset))
            return temporary_fail(output->session);
        out->length += stored->length;
        TRY(output_drain(output));
    }
    buffer_put(out, buffer_bytes(&key->held));
    if (key->kind != PIECE_VALUE)
        buffer_put_u8(out, key->kind == PIECE_MEMBERS ? '}' : key->kind == PIECE_ELEMENTS ? ']' : '"');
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
