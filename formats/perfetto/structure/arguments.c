/* Names and strings are looked up among the entries that the row has brought along. */
#include "formats/perfetto/structure/arguments.h"

#include <inttypes.h>

#include "formats/perfetto/structure/fields.h"
#include "libtrace/base/escape.h"
#include "libtrace/base/json.h"
#include "libtrace/base/wire.h"
#include "libtrace/model/packet_source.h"

enum {
    MOST_NESTING = 32
};

static struct bytes text_of(const struct packet_source *source, enum interned_table table,
                            uint64_t id)
{
    WIRE_EACH(entry, source->argument_entries) {
        if (entry->number == table && wire_find(entry->bytes, ENTRY_ID).value == id)
            return wire_find(entry->bytes, ENTRY_TEXT).bytes;
    }
    return bytes_of(NULL, 0);
}

static void put_name(const struct packet_source *source, struct bytes annotation,
                     struct buffer *out)
{
    uint64_t id = wire_find(annotation, ANNOTATION_NAME_ID).value;
    escape_json(out, id ? text_of(source, TABLE_ARGUMENT_NAMES, id)
                        : wire_find(annotation, ANNOTATION_NAME).bytes);
    buffer_put_u8(out, ':');
}

/* What is not JSON after all stays text. */
static void put_embedded(struct bytes text, struct buffer *out)
{
    struct json json = json_over(text);
    struct bytes value = json_value(&json);
    if (json.fault || json_peek(&json) != -1)
        escape_json(out, text);
    else
        json_put_compact(out, value);
}

/* False if the field is no plain value. */
static bool put_plain(const struct packet_source *source, const struct wire_field *field,
                      struct buffer *out)
{
    double real;
    memcpy(&real, &field->value, sizeof real);
    if (field->number == ANNOTATION_BOOLEAN)
        buffer_put_text(out, field->value ? "true" : "false");
    else if (field->number == ANNOTATION_UNSIGNED)
        buffer_put_decimal(out, field->value);
    else if (field->number == ANNOTATION_SIGNED)
        buffer_printf(out, "%" PRId64, (int64_t)field->value);
    else if (field->number == ANNOTATION_REAL)
        json_put_real(out, real);
    else if (field->number == ANNOTATION_POINTER)
        buffer_printf(out, "\"0x%" PRIx64 "\"", field->value);
    else if (field->number == ANNOTATION_STRING)
        escape_json(out, field->bytes);
    else if (field->number == ANNOTATION_STRING_ID)
        escape_json(out, text_of(source, TABLE_ARGUMENT_STRINGS, field->value));
    else if (field->number == ANNOTATION_JSON)
        put_embedded(field->bytes, out);
    else
        return false;
    return true;
}

static void put_value(const struct packet_source *source, struct bytes annotation, unsigned depth,
                      struct buffer *out)
{
    unsigned inner = 0;
    WIRE_EACH(field, annotation) {
        if (!inner && put_plain(source, field, out))
            return;
        bool is_inner = field->number == ANNOTATION_MEMBER || field->number == ANNOTATION_ELEMENT;
        if (!is_inner || depth == MOST_NESTING || (inner && inner != field->number))
            continue;
        buffer_put_text(out, inner ? "," : field->number == ANNOTATION_MEMBER ? "{" : "[");
        inner = field->number;
        if (inner == ANNOTATION_MEMBER)
            put_name(source, field->bytes, out);
        put_value(source, field->bytes, depth + 1, out);
    }
    buffer_put_text(out, !inner ? "null" : inner == ANNOTATION_MEMBER ? "}" : "]");
}

bool perfetto_put_arguments(const tbt_batch *batch, const struct sample *row, struct buffer *out)
{
    struct packet_source source = packet_source_of(batch, row);
    bool has_more = false;
    if (source.holds != HOLDS_PACKET)
        return false;
    WIRE_EACH(field, wire_find(source.content, PACKET_TRACK_EVENT).bytes) {
        if (field->number == EVENT_ANNOTATION && !(source.flags & PACKET_LACKS_ARGUMENTS)) {
            buffer_put_u8(out, ',');
            put_name(&source, field->bytes, out);
            put_value(&source, field->bytes, 0, out);
        }
        has_more |= field->number > EVENT_NAME && field->number != EVENT_VALUE &&
                    field->number != EVENT_REAL_VALUE;
    }
    return has_more;
}
