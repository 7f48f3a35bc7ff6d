/* Recognises a pprof profile, and finds its parts, also past damage. */
#include "formats/pprof/pprof.h"

enum {
    /* So many sound fields in a row do not come about by chance. */
    CONVINCING_FIELDS = 8,
    /* A search looks no further into a field, so that it takes linear time. */
    MOST_SEARCHED_PARTS = 64,
};

#define BIT(field) (1U << (field))

/* Which fields of a message may be plain numbers, and which nested. Later versions of the format
 * may add to the higher ones. */
struct message_shape {
    unsigned numbers;
    unsigned nested;
};

static const struct message_shape shapes[WIRE_FIELDS] = {
    [PROFILE_SAMPLE_TYPE] = {0x0e, 0}, [PROFILE_SAMPLE] = {0x06, 0x0e},
    [PROFILE_MAPPING] = {0xfffe, 0},   [PROFILE_LOCATION] = {0xee, BIT(LOCATION_LINE)},
    [PROFILE_FUNCTION] = {0xfe, 0},    [PROFILE_PERIOD_TYPE] = {0x0e, 0},
};

static bool is_message(const struct wire_field *field)
{
    return field->number < WIRE_FIELDS && shapes[field->number].numbers;
}

/* A label or a line holds only numbers, and so does a packed list. */
static bool is_sound_inside(struct bytes bytes, bool is_packed, size_t most_parts)
{
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    for (struct wire_field part; most_parts-- && cursor_left(&cursor);) {
        if (is_packed)
            cursor_varint(&cursor);
        else if (!wire_next(&cursor, &part) || part.is_nested || part.number >= WIRE_FIELDS)
            return false;
    }
    return !cursor.failed;
}

static bool is_sound(const struct wire_field *field, size_t most_parts)
{
    if (field->number == PROFILE_COMMENT)
        return is_sound_inside(field->bytes, true, most_parts);
    if (field->number >= WIRE_FIELDS)
        return field->number < 2 * WIRE_FIELDS;
    if (!is_message(field) || !field->is_nested)
        return !is_message(field) && field->is_nested == (field->number == PROFILE_STRING);
    struct message_shape shape = shapes[field->number];
    struct cursor cursor = cursor_over(field->bytes, ORDER_LITTLE);
    for (struct wire_field part; most_parts-- && wire_next(&cursor, &part);) {
        if (part.number >= WIRE_FIELDS ||
            !((part.is_nested ? shape.nested : shape.numbers) & BIT(part.number)))
            return false;
        bool is_packed = field->number == PROFILE_SAMPLE && part.number != SAMPLE_LABEL;
        if (!is_sound_inside(part.bytes, is_packed, most_parts))
            return false;
    }
    return !cursor.failed;
}

static bool starts_sound_fields(struct cursor cursor)
{
    unsigned count = 0;
    for (struct wire_field field; count < CONVINCING_FIELDS && wire_next(&cursor, &field);
         count++) {
        bool has_content = field.bytes.length && is_message(&field);
        if (!is_sound(&field, MOST_SEARCHED_PARTS) || field.number >= WIRE_FIELDS ||
            (count < 2 && !has_content))
            return false;
    }
    return count == CONVINCING_FIELDS;
}

bool pprof_next_field(struct cursor *cursor, struct wire_field *field)
{
    struct cursor search = *cursor;
    if (cursor_left(cursor) == 0)
        return false;
    if (wire_next(cursor, field) && is_sound(field, SIZE_MAX))
        return true;
    do {
        cursor_skip(&search, 1);
    } while (cursor_left(&search) && !starts_sound_fields(search));
    *cursor = search;
    *field = (struct wire_field){0};
    return true;
}

enum bid pprof_bid(struct bytes head, const char *name)
{
    struct cursor cursor = cursor_over(head, ORDER_LITTLE);
    unsigned types = 0;
    unsigned messages = 0;
    struct wire_field field;
    while (wire_next(&cursor, &field) && is_sound(&field, SIZE_MAX) && field.number < WIRE_FIELDS) {
        types += field.number == PROFILE_SAMPLE_TYPE && wire_numbers_of(field.bytes).of[TYPE_NAME];
        messages += is_message(&field) && field.bytes.length;
    }
    if ((types && (messages > 1 || cursor_left(&cursor) == 0)) || messages >= CONVINCING_FIELDS)
        return BID_LIKELY;
    return head.length && tbt_format_of_path(name) == &pprof_format ? BID_REMAINS : BID_NONE;
}

static bool index_comments(struct pprof_index *index, const struct wire_field *field)
{
    for (struct cursor packed = cursor_over(field->bytes, ORDER_LITTLE); cursor_left(&packed);) {
        uint64_t number = cursor_varint(&packed);
        if (!ARRAY_PUSH(&index->comments, number))
            return false;
    }
    return field->is_nested || ARRAY_PUSH(&index->comments, field->value);
}

static bool index_field(struct pprof_index *index, const struct wire_field *field)
{
    switch (field->number) {
    case PROFILE_SAMPLE_TYPE:
        return index->types.count == LIMIT_EVENTS || ARRAY_PUSH(&index->types, field->bytes);
    case PROFILE_STRING:
        /* The first is always empty, so any other shows that some before it are lost. */
        index->has_lost_strings |= index->strings.count == 0 && field->bytes.length;
        return index->has_lost_strings || ARRAY_PUSH(&index->strings, field->bytes);
    case PROFILE_MAPPING:
    case PROFILE_LOCATION:
    case PROFILE_FUNCTION:
        if (field->number == PROFILE_MAPPING && !ARRAY_PUSH(&index->mappings, field->bytes))
            return false;
        return ARRAY_PUSH(&index->entries, field->bytes) &&
               map_set(&index->entry_numbers, field->number,
                       wire_numbers_of(field->bytes).of[ENTRY_ID], index->entries.count);
    case PROFILE_COMMENT:
        return index_comments(index, field);
    case PROFILE_PERIOD_TYPE:
        index->period_type = field->bytes;
        return true;
    default:
        index->has_lost_strings |= field->number == 0 && index->strings.count;
        if (field->number < WIRE_FIELDS)
            index->numbers.of[field->number] = field->value;
        return true;
    }
}

bool pprof_index_build(struct pprof_index *index, struct bytes all)
{
    index->all = all;
    struct cursor cursor = cursor_over(all, ORDER_LITTLE);
    for (struct wire_field field; pprof_next_field(&cursor, &field);) {
        if (!index_field(index, &field))
            return false;
    }
    return true;
}

void pprof_index_release(struct pprof_index *index)
{
    ARRAY_RELEASE(&index->types);
    ARRAY_RELEASE(&index->strings);
    ARRAY_RELEASE(&index->entries);
    ARRAY_RELEASE(&index->mappings);
    ARRAY_RELEASE(&index->comments);
    map_release(&index->entry_numbers);
}
