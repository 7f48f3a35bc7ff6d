/* Builds the tree of a schema from tables, for the encoder of metadata. */
#include "formats/jfr/writing/fresh_types.h"

#include "formats/jfr/writing/metadata.h"

#define ANNOTATION "java.lang.annotation.Annotation"

enum {
    MOST_FRESH_FIELDS = 5
};

struct jfr_fresh_field {
    const char *name;
    enum jfr_fresh_id type;
    enum jfr_fresh_id annotation; /* 0 for none */
    const char *unit;             /* the annotation's value */
};

static const struct jfr_fresh_type {
    const char *name;
    const char *super_type;
    struct jfr_fresh_field fields[MOST_FRESH_FIELDS];
} fresh_types[JFR_FRESH_SAMPLE] = {
#define FIELD(text, id)                        \
    {                                          \
        .name = (text), .type = JFR_FRESH_##id \
    }
    [JFR_FRESH_BOOLEAN] = {.name = "boolean"},
    [JFR_FRESH_INT] = {.name = "int"},
    [JFR_FRESH_LONG] = {.name = "long"},
    [JFR_FRESH_STRING] = {.name = "java.lang.String"},
    [JFR_FRESH_CONTENT_TYPE] = {.name = "jdk.jfr.ContentType", .super_type = ANNOTATION},
    [JFR_FRESH_TIMESTAMP] = {"jdk.jfr.Timestamp", ANNOTATION, {FIELD("value", STRING)}},
    [JFR_FRESH_TIMESPAN] = {"jdk.jfr.Timespan", ANNOTATION, {FIELD("value", STRING)}},
    [JFR_FRESH_DATA_AMOUNT] = {"jdk.jfr.DataAmount", ANNOTATION, {FIELD("value", STRING)}},
    [JFR_FRESH_FRAME] = {"jdk.types.StackFrame",
                         NULL,
                         {FIELD("method", METHOD), FIELD("lineNumber", INT),
                          FIELD("bytecodeIndex", INT), FIELD("type", FRAME_TYPE)}},
    [JFR_FRESH_SYMBOL] = {"jdk.types.Symbol", NULL, {FIELD("string", STRING)}},
    [JFR_FRESH_LOADER] = {"jdk.types.ClassLoader",
                          NULL,
                          {FIELD("type", CLASS), FIELD("name", SYMBOL)}},
    [JFR_FRESH_PACKAGE] = {"jdk.types.Package",
                           NULL,
                           {FIELD("name", SYMBOL), FIELD("exported", BOOLEAN)}},
    [JFR_FRESH_CLASS] = {"java.lang.Class",
                         NULL,
                         {FIELD("classLoader", LOADER), FIELD("name", SYMBOL),
                          FIELD("package", PACKAGE), FIELD("modifiers", INT)}},
    [JFR_FRESH_METHOD] = {"jdk.types.Method",
                          NULL,
                          {FIELD("type", CLASS), FIELD("name", SYMBOL), FIELD("descriptor", SYMBOL),
                           FIELD("modifiers", INT), FIELD("hidden", BOOLEAN)}},
    [JFR_FRESH_FRAME_TYPE] = {"jdk.types.FrameType", NULL, {FIELD("description", STRING)}},
    [JFR_FRESH_STACK] = {"jdk.types.StackTrace",
                         NULL,
                         {FIELD("truncated", BOOLEAN), FIELD("frames", FRAME)}},
    [JFR_FRESH_THREAD] = {"java.lang.Thread",
                          NULL,
                          {FIELD("osName", STRING), FIELD("osThreadId", LONG),
                           FIELD("javaName", STRING), FIELD("javaThreadId", LONG)}},
    [JFR_FRESH_STATE] = {"jdk.types.ThreadState", NULL, {FIELD("name", STRING)}},
};

bool jfr_kind_lasts(const struct jfr_sample_kind *kind)
{
    return strcmp(kind->weight, "duration") == 0;
}

static struct jfr_fresh_type type_of_kind(const struct jfr_sample_kind *kind)
{
    struct jfr_fresh_type type = {.name = kind->name, .super_type = "jdk.jfr.Event"};
    struct jfr_fresh_field weight = FIELD(kind->weight, LONG);
    if (*kind->unit) {
        bool is_size = strcmp(kind->unit, "bytes") == 0;
        weight.annotation = is_size ? JFR_FRESH_DATA_AMOUNT : JFR_FRESH_TIMESPAN;
        weight.unit = is_size ? "BYTES" : jfr_kind_lasts(kind) ? "TICKS" : "NANOSECONDS";
    }
    struct jfr_fresh_field *next = type.fields;
    *next++ = (struct jfr_fresh_field){"startTime", JFR_FRESH_LONG, JFR_FRESH_TIMESTAMP, "TICKS"};
    if (jfr_kind_lasts(kind))
        *next++ = weight;
    *next++ =
        (struct jfr_fresh_field)FIELD(kind->has_state ? "sampledThread" : "eventThread", THREAD);
    *next++ = (struct jfr_fresh_field)FIELD("stackTrace", STACK);
    if (kind->has_state)
        *next++ = (struct jfr_fresh_field)FIELD("state", STATE);
    else if (*kind->class_field)
        *next++ = (struct jfr_fresh_field)FIELD(kind->class_field, CLASS);
    if (*kind->weight && !jfr_kind_lasts(kind))
        *next = weight;
    return type;
}

static uint32_t string_of(struct jfr_schema *schema, const char *text)
{
    return strings_intern(&schema->strings, bytes_of_text(text));
}

static void add_node(struct jfr_schema *schema, const char *name, uint32_t depth, size_t children)
{
    struct jfr_node node = {.name = string_of(schema, name),
                            .depth = depth,
                            .first_attribute = schema->attributes.count,
                            .child_count = children};
    schema->failed |= !ARRAY_PUSH(&schema->nodes, node);
}

/* To the last node, unless the value is NULL. */
static void add_attribute(struct jfr_schema *schema, const char *key, const char *value)
{
    if (!value || schema->failed)
        return;
    struct jfr_attribute attribute = {.key = string_of(schema, key)};
    attribute.value = string_of(schema, value);
    schema->failed |= !ARRAY_PUSH(&schema->attributes, attribute);
    ARRAY_LAST(&schema->nodes)->attribute_count++;
}

static void add_id(struct jfr_schema *schema, const char *key, size_t id)
{
    struct buffer digits = {0};
    buffer_put_decimal(&digits, id);
    add_attribute(schema, key, buffer_text(&digits));
    schema->failed |= digits.failed;
    buffer_release(&digits);
}

static void add_annotation(struct jfr_schema *schema, uint32_t depth, size_t id, const char *value)
{
    add_node(schema, "annotation", depth, 0);
    add_id(schema, "class", id);
    add_attribute(schema, "value", value);
}

static void add_type(struct jfr_schema *schema, size_t id, const struct jfr_fresh_type *type)
{
    size_t count = 0;
    while (count < MOST_FRESH_FIELDS && type->fields[count].name)
        count++;
    bool is_unit = id >= JFR_FRESH_TIMESTAMP && id <= JFR_FRESH_DATA_AMOUNT;
    add_node(schema, "class", JFR_CLASS_DEPTH, count + is_unit);
    add_attribute(schema, "name", type->name);
    add_id(schema, "id", id);
    add_attribute(schema, "superType", type->super_type);
    add_attribute(schema, "simpleType", count == 1 && !type->super_type ? "true" : NULL);
    for (const struct jfr_fresh_field *field = type->fields; field < type->fields + count;
         field++) {
        add_node(schema, "field", JFR_CLASS_DEPTH + 1, field->annotation != 0);
        add_attribute(schema, "name", field->name);
        add_id(schema, "class", field->type);
        add_attribute(schema, "constantPool", field->type >= JFR_FRESH_SYMBOL ? "true" : NULL);
        add_attribute(schema, "dimension", field->type == JFR_FRESH_FRAME ? "1" : NULL);
        if (field->annotation)
            add_annotation(schema, JFR_CLASS_DEPTH + 2, field->annotation, field->unit);
    }
    if (is_unit)
        add_annotation(schema, JFR_CLASS_DEPTH + 1, JFR_FRESH_CONTENT_TYPE, NULL);
}

void jfr_put_fresh_metadata(struct buffer *out)
{
    struct jfr_schema schema = {0};
    add_node(&schema, "root", 0, 2);
    add_node(&schema, "metadata", 1, JFR_FRESH_SAMPLE - JFR_FRESH_BOOLEAN + JFR_SAMPLE_KINDS);
    for (size_t id = JFR_FRESH_BOOLEAN; id < JFR_FRESH_SAMPLE; id++)
        add_type(&schema, id, &fresh_types[id]);
    for (size_t i = 0; i < JFR_SAMPLE_KINDS; i++) {
        struct jfr_fresh_type type = type_of_kind(&jfr_sample_kinds[i]);
        add_type(&schema, JFR_FRESH_SAMPLE + i, &type);
    }
    add_node(&schema, "region", 1, 0);
    add_attribute(&schema, "locale", "en_US");
    add_attribute(&schema, "gmtOffset", "0");
    if (schema.failed || schema.strings.failed)
        out->failed = true;
    else
        jfr_put_metadata(out, &schema, 0, false, 0);
    jfr_schema_release(&schema);
}
