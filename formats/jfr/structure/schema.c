/* Parses metadata strictly, since that is all that tells sound metadata from damaged. */
#include "formats/jfr/structure/schema.h"

#include "libtrace/base/limits.h"

#define OLD_PREFIX "com.oracle."

enum {
    DEEPEST_NODE = 16,
    FEWEST_STRINGS = 3,
};

struct tree_parser {
    struct jfr_schema *schema;
    struct cursor cursor;
    ARRAY(uint32_t) strings; /* by their index in the record */
};

void jfr_schema_release(struct jfr_schema *schema)
{
    buffer_release(&schema->record);
    strings_release(&schema->strings);
    ARRAY_RELEASE(&schema->nodes);
    ARRAY_RELEASE(&schema->attributes);
    ARRAY_RELEASE(&schema->types);
    ARRAY_RELEASE(&schema->fields);
    map_release(&schema->ids);
    *schema = (struct jfr_schema){.effort = schema->effort, .failed = schema->failed};
}

static void take_strings(struct tree_parser *parser)
{
    struct jfr_schema *schema = parser->schema;
    struct cursor *cursor = &parser->cursor;
    struct buffer text = {0};
    size_t count = jfr_count(cursor);
    size_t empty = 0;
    if (count < FEWEST_STRINGS)
        cursor_fail(cursor);
    for (; count && !cursor->failed; count--) {
        uint64_t key;
        text.length = 0;
        bool is_pooled = jfr_string(cursor, &text, &key);
        schema->effort += text.length + 1;
        empty += text.length == 0;
        if (is_pooled || empty > FEWEST_STRINGS ||
            bytes_before_nul(buffer_bytes(&text)).length < text.length)
            cursor_fail(cursor);
        if (!cursor->failed)
            schema->failed |= !ARRAY_PUSH(&parser->strings,
                                          strings_intern(&schema->strings, buffer_bytes(&text)));
    }
    schema->failed |= text.failed || schema->strings.failed;
    buffer_release(&text);
}

static uint32_t take_string_index(struct tree_parser *parser)
{
    uint64_t index = jfr_integer(&parser->cursor);
    if (index < parser->strings.count)
        return parser->strings.items[index];
    cursor_fail(&parser->cursor);
    return 0;
}

static void take_node(struct tree_parser *parser, uint32_t depth)
{
    struct jfr_schema *schema = parser->schema;
    struct cursor *cursor = &parser->cursor;
    struct jfr_node node = {.name = take_string_index(parser),
                            .depth = depth,
                            .first_attribute = schema->attributes.count};
    node.attribute_count = jfr_count(cursor);
    for (size_t i = 0; i < node.attribute_count && !cursor->failed; i++) {
        struct jfr_attribute attribute = {.key = take_string_index(parser)};
        attribute.value = take_string_index(parser);
        schema->failed |= !ARRAY_PUSH(&schema->attributes, attribute);
        schema->effort++;
    }
    node.child_count = jfr_count(cursor);
    schema->failed |= !ARRAY_PUSH(&schema->nodes, node);
    schema->effort++;
    if (depth > DEEPEST_NODE || schema->failed)
        cursor_fail(cursor);
    for (size_t i = 0; i < node.child_count && !cursor->failed; i++)
        take_node(parser, depth + 1);
}

bool jfr_node_is(const struct jfr_schema *schema, const struct jfr_node *node, const char *name)
{
    return strcmp(strings_text(&schema->strings, node->name), name) == 0;
}

const char *jfr_node_text(const struct jfr_schema *schema, const struct jfr_node *node,
                          const char *key)
{
    for (size_t i = 0; i < node->attribute_count; i++) {
        struct jfr_attribute attribute = schema->attributes.items[node->first_attribute + i];
        if (strcmp(strings_text(&schema->strings, attribute.key), key) == 0)
            return strings_text(&schema->strings, attribute.value);
    }
    return "";
}

static uint64_t node_number(const struct jfr_schema *schema, const struct jfr_node *node,
                            const char *key)
{
    return strtoull(jfr_node_text(schema, node, key), NULL, 10);
}

static enum jfr_form form_named(const char *name)
{
    static const struct {
        const char *name;
        enum jfr_form form;
    } primitives[] = {
        {"long", JFR_FORM_INTEGER},
        {"int", JFR_FORM_INTEGER},
        {"short", JFR_FORM_INTEGER},
        {"char", JFR_FORM_INTEGER},
        {"byte", JFR_FORM_BYTE},
        {"boolean", JFR_FORM_BYTE},
        {"float", JFR_FORM_FLOAT},
        {"double", JFR_FORM_DOUBLE},
        {"java.lang.String", JFR_FORM_STRING},
    };
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        if (strcmp(name, primitives[i].name) == 0)
            return primitives[i].form;
    }
    return JFR_FORM_STRUCT;
}

static bool is_class(const struct jfr_schema *schema, const struct jfr_node *node)
{
    return node->depth == JFR_CLASS_DEPTH && jfr_node_is(schema, node, "class");
}

static bool declare_types(struct jfr_schema *schema)
{
    ARRAY_EACH(node, &schema->nodes) {
        if (!is_class(schema, node))
            continue;
        const char *name = jfr_node_text(schema, node, "name");
        struct jfr_type type = {
            .id = node_number(schema, node, "id"),
            .name =
                name +
                (bytes_start_with(bytes_of_text(name), OLD_PREFIX "j") ? strlen(OLD_PREFIX) : 0),
            .form = form_named(name),
            .is_event = strcmp(jfr_node_text(schema, node, "superType"), "jdk.jfr.Event") == 0,
        };
        type.is_flat = type.form == JFR_FORM_STRUCT;
        type.is_pooled = type.form == JFR_FORM_STRING;
        schema->failed |= !ARRAY_PUSH(&schema->types, type) ||
                          !map_set(&schema->ids, type.id, 0, schema->types.count);
        if (!*name || schema->types.count > LIMIT_EVENTS)
            return false;
    }
    /* Types point at their fields, which therefore must not move. */
    schema->failed |= !ARRAY_RESERVE(&schema->fields, schema->nodes.count);
    return !schema->failed;
}

static struct jfr_field *define_field(struct jfr_schema *schema, struct jfr_type *owner,
                                      const struct jfr_node *node)
{
    uint64_t number = map_get(&schema->ids, node_number(schema, node, "class"), 0);
    if (!number || !*jfr_node_text(schema, node, "class"))
        return NULL;
    struct jfr_type *type = &schema->types.items[number - 1];
    bool is_key = strcmp(jfr_node_text(schema, node, "constantPool"), "true") == 0;
    struct jfr_field *field = &schema->fields.items[schema->fields.count++];
    *field = (struct jfr_field){.name = jfr_node_text(schema, node, "name"),
                                .type = type,
                                .form = is_key ? JFR_FORM_KEY : type->form,
                                .is_array = node_number(schema, node, "dimension") > 0};
    type->is_pooled |= is_key;
    owner->is_flat &= !field->is_array && field->form <= JFR_FORM_KEY;
    if (owner->field_count++ == 0)
        owner->fields = field;
    return field;
}

static void annotate(const struct jfr_schema *schema, struct jfr_field *field,
                     const struct jfr_node *node)
{
    const struct jfr_type *type = jfr_type_of(schema, node_number(schema, node, "class"));
    if (!type || field->form != JFR_FORM_INTEGER || field->is_array ||
        strcmp(jfr_node_text(schema, node, "value"), "TICKS") != 0)
        return;
    if (strcmp(type->name, "jdk.jfr.Timestamp") == 0)
        field->meaning = JFR_TICKS_AT;
    else if (strcmp(type->name, "jdk.jfr.Timespan") == 0)
        field->meaning = JFR_TICKS_LONG;
}

static bool define_types(struct jfr_schema *schema)
{
    size_t defined = 0;
    struct jfr_type *type = NULL;
    struct jfr_field *field = NULL;
    ARRAY_EACH(node, &schema->nodes) {
        if (node->depth <= JFR_CLASS_DEPTH + 1)
            field = NULL;
        if (node->depth <= JFR_CLASS_DEPTH) {
            type = is_class(schema, node) ? &schema->types.items[defined++] : NULL;
        } else if (field) {
            annotate(schema, field, node);
        } else if (type && node->depth == JFR_CLASS_DEPTH + 1 &&
                   jfr_node_is(schema, node, "field")) {
            field = define_field(schema, type, node);
            if (!field)
                return false;
        }
    }
    schema->string_type = jfr_type_named(schema, "java.lang.String");
    return true;
}

bool jfr_schema_parse(struct jfr_schema *schema, struct bytes bytes)
{
    struct jfr_record record = jfr_record_at(bytes, 0);
    bool is_framed =
        record.is_whole && record.type == JFR_METADATA && record.size <= LIMIT_JFR_METADATA;
    schema->effort = 1;
    if (is_framed && bytes_equal(jfr_record_bytes(&record), buffer_bytes(&schema->record)))
        return true;
    jfr_schema_release(schema);
    if (!is_framed)
        return false;
    struct tree_parser parser = {.schema = schema, .cursor = record.fields};
    jfr_integer(&parser.cursor); /* time */
    jfr_integer(&parser.cursor); /* duration */
    jfr_integer(&parser.cursor); /* id */
    take_strings(&parser);
    if (!parser.cursor.failed)
        take_node(&parser, 0);
    ARRAY_RELEASE(&parser.strings);
    bool is_sound = !parser.cursor.failed && !cursor_left(&parser.cursor) && schema->nodes.count &&
                    jfr_node_is(schema, schema->nodes.items, "root") && declare_types(schema) &&
                    define_types(schema);
    if (is_sound)
        buffer_put(&schema->record, jfr_record_bytes(&record));
    schema->failed |= schema->record.failed;
    if (!is_sound || schema->failed)
        jfr_schema_release(schema);
    return schema->record.length > 0;
}

const struct jfr_type *jfr_type_named(const struct jfr_schema *schema, const char *name)
{
    ARRAY_EACH(type, &schema->types) {
        if (strcmp(type->name, name) == 0)
            return type;
    }
    return NULL;
}

const struct jfr_field *jfr_field_named(const struct jfr_type *type, const char *name)
{
    for (size_t i = 0; type && i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0)
            return &type->fields[i];
    }
    return NULL;
}
