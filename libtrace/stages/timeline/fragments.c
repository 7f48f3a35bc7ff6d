/* A fragment is {"set", "n", "text"}. The one that ends a piece also describes it, and the one that
 * ends the set has "last". */
#include "libtrace/stages/timeline/fragments.h"

#include <inttypes.h>

#include "libtrace/base/escape.h"
#include "libtrace/base/json.h"
#include "libtrace/base/words.h"

enum {
    SPOOL_BUDGET = 4 * MIB
};

static void add_element(tbt_batch *out, uint32_t run, uint64_t number, struct bytes element)
{
    struct trace_piece piece = {PIECE_ELEMENTS, .number = number,
                                .key = bytes_of_text(FRAGMENTS_KEY), .text = element};
    trace_piece_add(out, run, ABSENT, &piece);
}

static bool is_within_character(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

void fragmenter_add(struct fragmenter *fragmenter, uint32_t run, const struct trace_piece *piece,
                    bool is_last, tbt_batch *out)
{
    struct bytes rest = bytes_after(piece->text, fragmenter->offset);
    size_t length = MIN(fragmenter->size, rest.length);
    while (length < rest.length && is_within_character(rest.data[length]))
        length++;
    struct buffer element = {0};
    buffer_printf(&element, "{\"set\":\"%" PRIx64 "\",\"n\":%" PRIu64, fragmenter->set,
                  fragmenter->made);
    fragmenter->offset = length < rest.length ? fragmenter->offset + length : 0;
    if (!fragmenter->offset) {
        buffer_printf(
            &element, "%s,\"kind\":%d,\"document\":%" PRIu64 ",\"piece\":%" PRIu64 ",\"key\":\"",
            is_last ? ",\"last\":1" : "", (int)piece->kind, piece->document, piece->number);
        buffer_put(&element, piece->key);
        buffer_put_u8(&element, '"');
    }
    buffer_put_text(&element, ",\"text\":");
    escape_json(&element, bytes_head(rest, length));
    buffer_put_u8(&element, '}');
    add_element(out, run, fragmenter->made++, buffer_bytes(&element));
    out->failed |= element.failed;
    buffer_release(&element);
}

void fragment_joiner_init(struct fragment_joiner *joiner, tbt_session *session)
{
    *joiner = (struct fragment_joiner){0};
    spool_init(&joiner->spool, session, SPOOL_BUDGET);
}

void fragment_joiner_release(struct fragment_joiner *joiner)
{
    spool_release(&joiner->spool);
    map_release(&joiner->spooled);
    map_release(&joiner->counts);
    map_release(&joiner->totals);
}

static uint64_t number_in(struct bytes element, const char *key)
{
    uint64_t number;
    return word_as_decimal(json_member(element, key), &number) ? number : 0;
}

static tbt_status take_element(struct fragment_joiner *joiner, uint32_t run, struct bytes element)
{
    tbt_session *session = joiner->spool.session;
    uint64_t set = hash_bytes(catalog_run(session->catalog, run)->id, json_member(element, "set"));
    uint64_t number = number_in(element, "n");
    if (map_find(&joiner->spooled, set, number))
        return TBT_OK;
    tbt_batch *alone = tbt_batch_new(session);
    if (!alone)
        return session_out_of_memory(session);
    add_element(alone, run, number, element);
    alone->failed |= !map_set(&joiner->spooled, set, number, joiner->spool.entries.count) ||
                     !map_set(&joiner->counts, set, 0, map_get(&joiner->counts, set, 0) + 1) ||
                     (number_in(element, "last") && !map_set(&joiner->totals, set, 0, number + 1));
    return spool_put(&joiner->spool, alone);
}

tbt_status fragment_joiner_take(struct fragment_joiner *joiner, tbt_batch *batch)
{
    struct buffer array = {0};
    tbt_status status = TBT_OK;
    size_t kept = 0;
    ARRAY_EACH(record, &batch->records) {
        struct trace_piece piece = trace_piece_of(batch, record);
        if (!words_equal(piece.key, FRAGMENTS_KEY) || !trace_piece_unwrap(&piece, PIECE_ELEMENTS)) {
            batch->records.items[kept++] = *record;
            continue;
        }
        array.length = 0;
        buffer_put_u8(&array, '[');
        buffer_put(&array, piece.text);
        buffer_put_u8(&array, ']');
        struct json json = json_over(buffer_bytes(&array));
        for (struct bytes element; status == TBT_OK && json_next_element(&json, &element);)
            status = take_element(joiner, record->run, element);
    }
    batch->records.count = kept;
    batch->failed |= array.failed;
    buffer_release(&array);
    return status;
}

static bool is_whole(const struct fragment_joiner *joiner, uint64_t set)
{
    uint64_t count = map_get(&joiner->counts, set, 0);
    for (uint64_t number = 0; number < count; number++) {
        if (!map_find(&joiner->spooled, set, number))
            return false;
    }
    return count == map_get(&joiner->totals, set, 0);
}

/* Whether the piece is what the writer may put between two brackets or quotes. */
static bool is_sound(const struct trace_piece *piece)
{
    const char *ends = piece->kind == PIECE_MEMBERS      ? "{}"
                       : piece->kind == PIECE_ELEMENTS   ? "[]"
                       : piece->kind == PIECE_CHARACTERS ? "\"\""
                                                         : "  ";
    struct buffer whole = {0};
    buffer_put_u8(&whole, (uint8_t)ends[0]);
    buffer_put(&whole, piece->text);
    buffer_put_u8(&whole, (uint8_t)ends[1]);
    struct json json = json_over(buffer_bytes(&whole));
    json_value(&json);
    bool is_one_value = json_peek(&json) < 0 && !json.fault && !whole.failed;
    buffer_release(&whole);
    return is_one_value && (ends[0] != ' ' || piece->kind == PIECE_VALUE);
}

/* Adds the fragment to `text`. The batch is left with the piece that this completes, or empty. */
static void absorb(tbt_batch *alone, struct buffer *text)
{
    struct record record = alone->records.items[0];
    struct bytes element = trace_piece_of(alone, &record).text;
    if (json_is_string(json_member(element, "text")) && text->length <= LIMIT_RECORD_SIZE)
        json_put_text(text, json_member(element, "text"));
    alone->records.count = 0;
    alone->failed |= text->failed;
    if (!json_is_string(json_member(element, "key")))
        return;
    struct trace_piece piece = {(uint8_t)number_in(element, "kind"), number_in(element, "document"),
                                number_in(element, "piece"),
                                json_unquoted(json_member(element, "key")), buffer_bytes(text)};
    if (is_sound(&piece))
        trace_piece_add(alone, record.run, ABSENT, &piece);
    else
        session_warn(alone->session,
                     "the fragments of \"%.*s\" have been changed, so some of it is left out",
                     (int)piece.key.length, (const char *)piece.key.data);
    text->length = 0;
}

static tbt_status join_set(struct fragment_joiner *joiner, uint64_t set, struct buffer *text,
                           joined_receiver *receive, void *context)
{
    text->length = 0;
    for (uint64_t number = 0; number < map_get(&joiner->totals, set, 0); number++) {
        tbt_batch *alone;
        TRY(spool_take(&joiner->spool, (size_t)map_get(&joiner->spooled, set, number), &alone));
        absorb(alone, text);
        TRY(receive(context, alone));
    }
    return TBT_OK;
}

tbt_status fragment_joiner_finish(struct fragment_joiner *joiner, joined_receiver *receive,
                                  void *context)
{
    ARRAY_EACH(set, &joiner->totals.entries)
        set->value = is_whole(joiner, set->first) ? set->value : 0;
    ARRAY_EACH(fragment, &joiner->spooled.entries) {
        if (map_get(&joiner->totals, fragment->first, 0))
            continue;
        tbt_batch *alone;
        TRY(spool_take(&joiner->spool, (size_t)fragment->value, &alone));
        TRY(receive(context, alone));
    }
    struct buffer text = {0};
    tbt_status status = TBT_OK;
    for (size_t i = 0; i < joiner->totals.entries.count && status == TBT_OK; i++)
        status = join_set(joiner, joiner->totals.entries.items[i].first, &text, receive, context);
    buffer_release(&text);
    return status;
}
