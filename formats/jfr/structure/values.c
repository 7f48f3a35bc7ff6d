/* Every value takes at least a byte, so a walk is never longer than its bytes times its depth. */
#include "formats/jfr/structure/values.h"

enum {
    DEEPEST_VALUE = 16
};

static void walk_field(struct cursor *cursor, const struct jfr_field *field,
                       const struct jfr_visitor *visitor, unsigned depth);

static void walk(struct cursor *cursor, const struct jfr_type *type,
                 const struct jfr_visitor *visitor, unsigned depth)
{
    uint64_t key;
    switch (type->form) {
    case JFR_FORM_INTEGER:
    case JFR_FORM_KEY:
        jfr_integer(cursor);
        break;
    case JFR_FORM_BYTE:
        cursor_skip(cursor, sizeof(uint8_t));
        break;
    case JFR_FORM_FLOAT:
        cursor_skip(cursor, sizeof(uint32_t));
        break;
    case JFR_FORM_DOUBLE:
        cursor_skip(cursor, sizeof(uint64_t));
        break;
    case JFR_FORM_STRING:
        if (jfr_string(cursor, NULL, &key) && visitor)
            visitor->visit(visitor->context, NULL, key);
        break;
    case JFR_FORM_STRUCT:
        if (!type->field_count || depth > DEEPEST_VALUE)
            cursor_fail(cursor);
        for (size_t i = 0; i < type->field_count && !cursor->failed; i++) {
            if (type->is_flat && !visitor)
                jfr_integer(cursor);
            else
                walk_field(cursor, &type->fields[i], visitor, depth + 1);
        }
        break;
    }
}

static void walk_field(struct cursor *cursor, const struct jfr_field *field,
                       const struct jfr_visitor *visitor, unsigned depth)
{
    for (size_t left = field->is_array ? jfr_count(cursor) : 1; left && !cursor->failed; left--) {
        if (field->form != JFR_FORM_KEY) {
            walk(cursor, field->type, visitor, depth);
            continue;
        }
        uint64_t key = jfr_integer(cursor);
        if (visitor)
            visitor->visit(visitor->context, field, key);
    }
}

void jfr_walk_value(struct cursor *cursor, const struct jfr_type *type,
                    const struct jfr_visitor *visitor)
{
    walk(cursor, type, visitor, 0);
}

void jfr_walk_field(struct cursor *cursor, const struct jfr_field *field,
                    const struct jfr_visitor *visitor)
{
    walk_field(cursor, field, visitor, 1);
}

const struct jfr_field *jfr_seek_field(struct cursor *cursor, const struct jfr_type *type,
                                       const char *name)
{
    for (size_t i = 0; i < type->field_count && !cursor->failed; i++) {
        if (strcmp(type->fields[i].name, name) == 0)
            return &type->fields[i];
        jfr_walk_field(cursor, &type->fields[i], NULL);
    }
    return NULL;
}

uint64_t jfr_number_in(struct cursor value, const struct jfr_type *type, const char *name)
{
    const struct jfr_field *field = jfr_seek_field(&value, type, name);
    return field && field->form <= JFR_FORM_KEY && !field->is_array ? jfr_integer(&value) : 0;
}
