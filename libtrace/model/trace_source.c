/* Packing and unpacking; doc/tb-format.md has the layout. */
#include "libtrace/model/trace_source.h"

#include "libtrace/base/cursor.h"
#include "libtrace/base/json.h"

static struct bytes rest_of(const struct cursor *cursor, struct bytes all)
{
    return bytes_after(all, all.length - cursor_left(cursor));
}

struct trace_source trace_source_of(const tbt_batch *batch, const struct sample *row)
{
    const struct catalog *catalog = batch->session->catalog;
    struct bytes all = batch_bytes(batch, row->source);
    if (!run_is_of(catalog, catalog_event(catalog, row->event)->run, TRACE_JSON_FORMAT))
        return (struct trace_source){0};
    struct cursor cursor = cursor_over(all, ORDER_LITTLE);
    struct trace_source source = {.phase = cursor_u8(&cursor)};
    source.flags = cursor_u8(&cursor);
    /* JSON has no zero byte, so one can end the members. */
    source.members = rest_of(&cursor, all);
    const uint8_t *end =
        source.members.data ? memchr(source.members.data, 0, source.members.length) : NULL;
    if (end) {
        size_t length = (size_t)(end - source.members.data);
        source.arguments = bytes_after(source.members, length + 1);
        source.members.length = length;
    }
    return cursor.failed ? (struct trace_source){0} : source;
}

struct span trace_source_add(tbt_batch *batch, const struct trace_source *source)
{
    size_t start = batch->bytes.length;
    buffer_put_u8(&batch->bytes, source->phase);
    buffer_put_u8(&batch->bytes, source->flags);
    buffer_put(&batch->bytes, source->members);
    if (source->arguments.length) {
        buffer_put_u8(&batch->bytes, 0);
        buffer_put(&batch->bytes, source->arguments);
    }
    return (struct span){(uint32_t)start, (uint32_t)(batch->bytes.length - start)};
}

struct trace_piece trace_piece_unpack(struct bytes all)
{
    struct cursor cursor = cursor_over(all, ORDER_LITTLE);
    struct trace_piece piece = {.kind = cursor_u8(&cursor)};
    piece.document = cursor_varint(&cursor);
    piece.number = cursor_varint(&cursor);
    piece.key = cursor_blob(&cursor);
    piece.text = rest_of(&cursor, all);
    return cursor.failed ? (struct trace_piece){0} : piece;
}

struct trace_piece trace_piece_of(const tbt_batch *batch, const struct record *record)
{
    if (record->kind != RECORD_NATIVE || !run_is_trace(batch->session->catalog, record->run))
        return (struct trace_piece){0};
    return trace_piece_unpack(batch_bytes(batch, record->source));
}

bool trace_piece_is_sound(const struct trace_piece *piece)
{
    struct json key = json_over(piece->key);
    struct json text = json_over(piece->text);
    json_take_characters(&key);
    json_value(&text);
    return (piece->kind == PIECE_VALUE || piece->kind == PIECE_ELEMENTS) && key.at == key.end &&
           !text.fault && text.at == text.end;
}

struct span trace_piece_add_bytes(tbt_batch *batch, const struct trace_piece *piece)
{
    struct buffer source = {0};
    buffer_put_u8(&source, (uint8_t)piece->kind);
    buffer_put_varint(&source, piece->document);
    buffer_put_varint(&source, piece->number);
    buffer_put_blob(&source, piece->key);
    buffer_put(&source, piece->text);
    struct span stored = batch_add_bytes(batch, buffer_bytes(&source));
    batch->failed |= source.failed;
    buffer_release(&source);
    return stored;
}

void trace_piece_add(tbt_batch *batch, uint32_t run, uint64_t time, const struct trace_piece *piece)
{
    struct span source = trace_piece_add_bytes(batch, piece);
    batch_add_record(batch, (struct record){.time = time, .run = run, .kind = RECORD_NATIVE},
                     bytes_of(NULL, 0));
    if (!batch->failed)
        ARRAY_LAST(&batch->records)->source = source;
}

bool trace_piece_unwrap(struct trace_piece *piece, enum piece_kind kind)
{
    if (piece->kind == PIECE_VALUE && piece->text.length >= 2 && piece->text.data[0] == kind) {
        piece->kind = kind;
        piece->text = bytes_of(piece->text.data + 1, piece->text.length - 2);
    }
    return piece->kind == kind;
}

void trace_piece_put_frames(struct trace_piece piece, struct buffer *out)
{
    if (!bytes_equal(piece.key, bytes_of_text(STACK_FRAMES_KEY)))
        return;
    if (piece.kind == PIECE_VALUE && piece.text.length && piece.text.data[0] == '{') {
        buffer_put(out, piece.text);
    } else if (piece.kind == PIECE_MEMBERS) {
        buffer_put_u8(out, '{');
        buffer_put(out, piece.text);
        buffer_put_u8(out, '}');
    }
}

/* An object's life and a context have the shape of an async event. */
enum row_shape shape_of_phase(uint8_t phase)
{
    static const uint8_t shapes[UINT8_MAX + 1] = {
        ['X'] = SHAPE_SPAN,        ['B'] = SHAPE_BEGIN,      ['E'] = SHAPE_END,
        ['C'] = SHAPE_COUNTER,     ['M'] = SHAPE_STATE,      ['b'] = SHAPE_ASYNC_BEGIN,
        ['n'] = SHAPE_ASYNC_STEP,  ['e'] = SHAPE_ASYNC_END,  ['S'] = SHAPE_ASYNC_BEGIN,
        ['T'] = SHAPE_ASYNC_STEP,  ['p'] = SHAPE_ASYNC_STEP, ['F'] = SHAPE_ASYNC_END,
        ['N'] = SHAPE_ASYNC_BEGIN, ['O'] = SHAPE_ASYNC_STEP, ['D'] = SHAPE_ASYNC_END,
        ['('] = SHAPE_ASYNC_BEGIN, [')'] = SHAPE_ASYNC_END,  ['s'] = SHAPE_FLOW_START,
        ['t'] = SHAPE_FLOW_STEP,   ['f'] = SHAPE_FLOW_END,
    };
    return shapes[phase] ? shapes[phase] : SHAPE_INSTANT;
}

uint8_t phase_of_row(const struct sample *row, uint8_t phase)
{
    static const char by_shape[SHAPE_COUNT + 1] = "iXBEiCbnestfM";
    static const char begins_and_ends[] = "BEbeSFND()";
    enum row_shape shape = shape_of_phase(phase);
    if (phase && (shape == row->shape || row->shape == SHAPE_STATE))
        return phase;
    if (shape == SHAPE_ASYNC_BEGIN && row->shape == SHAPE_ASYNC_END)
        return (uint8_t)strchr(begins_and_ends, phase)[1];
    return (uint8_t)by_shape[row->shape];
}
