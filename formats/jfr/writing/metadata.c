/* The tree is encoded first, and collects the strings that go before it. */
#include "formats/jfr/writing/metadata.h"

#include "formats/jfr/structure/own.h"

enum {
    SHIFT_STEP = 1 << 16,
    MOST_OWN_FIELDS = 4,
    ID_BITS = 48, /* of the metadata's own id */
};

static const struct own_type {
    const char *name;
    const char *super_type;
    struct jfr_own_field {
        const char *name;
        uint64_t type;
    } fields[MOST_OWN_FIELDS];
} own_types[] = {
    {.name = "long"},
    {.name = "double"},
    {.name = "java.lang.String"},
    {"jdk.jfr.Timestamp", "java.lang.annotation.Annotation", {{"value", JFR_ID_STRING}}},
    {JFR_OWN_WEIGHT, "jdk.jfr.Event", {{"startTime", JFR_ID_LONG}, {"weight", JFR_ID_LONG}}},
    {JFR_OWN_THINNING,
     "jdk.jfr.Event",
     {{"startTime", JFR_ID_LONG},
      {"event", JFR_ID_STRING},
      {"factor", JFR_ID_DOUBLE},
      {"each", JFR_ID_LONG}}},
    {JFR_OWN_LOSSES, "jdk.jfr.Event", {{"startTime", JFR_ID_LONG}, {"notes", JFR_ID_STRING}}},
};

struct tree_encoder {
    const struct jfr_schema *schema;
    uint64_t shift;
    struct strings strings; /* a string's number is its index, and the empty one is first */
    struct buffer tree;
    struct buffer digits;
};

static bool is_own(const char *name)
{
    return strcmp(name, JFR_OWN_WEIGHT) == 0 || strcmp(name, JFR_OWN_THINNING) == 0 ||
           strcmp(name, JFR_OWN_LOSSES) == 0;
}

static uint64_t layout_of(const struct jfr_type *type)
{
    uint64_t hash = hash_bytes(0, bytes_of_text(type->name));
    for (size_t i = 0; i < type->field_count; i++)
        hash =
            hash_bytes(hash_pair(hash, type->fields[i].form), bytes_of_text(type->fields[i].name));
    return hash | 1;
}

static bool agrees(const struct jfr_layouts *layouts, const struct jfr_schema *schema,
                   uint64_t shift)
{
    ARRAY_EACH(type, &schema->types) {
        uint64_t id = type->id + shift;
        uint64_t known = map_get(&layouts->of_id, id, 0);
        bool takes_own_id = id - JFR_ID_LONG < COUNT_OF(own_types) &&
                            strcmp(type->name, own_types[id - JFR_ID_LONG].name) != 0;
        if (!is_own(type->name) && (takes_own_id || (known && known != layout_of(type))))
            return false;
    }
    return true;
}

uint64_t jfr_layouts_admit(struct jfr_layouts *layouts, const struct jfr_schema *schema)
{
    uint64_t shift = 0;
    while (!agrees(layouts, schema, shift))
        shift += SHIFT_STEP;
    ARRAY_EACH(type, &schema->types)
        layouts->failed |= !map_set(&layouts->of_id, type->id + shift, 0, layout_of(type));
    return shift;
}

static void put_text(struct tree_encoder *encoder, const char *text)
{
    jfr_put_integer(&encoder->tree, strings_intern(&encoder->strings, bytes_of_text(text)));
}

static void put_attribute(struct tree_encoder *encoder, const char *key, const char *value)
{
    put_text(encoder, key);
    put_text(encoder, value);
}

static void put_id(struct tree_encoder *encoder, const char *key, uint64_t id)
{
    encoder->digits.length = 0;
    buffer_put_decimal(&encoder->digits, id);
    put_attribute(encoder, key, buffer_text(&encoder->digits));
}

static void begin_node(struct tree_encoder *encoder, const char *name, size_t attributes)
{
    put_text(encoder, name);
    jfr_put_integer(&encoder->tree, attributes);
}

/* The schema's type that serves in place of one of the table, or NULL. */
static const struct jfr_type *present_type(const struct jfr_schema *schema, uint64_t own_id)
{
    const char *name = own_types[own_id - JFR_ID_LONG].name;
    return is_own(name) ? NULL : jfr_type_named(schema, name);
}

static void put_own_class(struct tree_encoder *encoder, uint64_t own_id)
{
    const struct jfr_type *present = present_type(encoder->schema, own_id);
    put_id(encoder, "class", present ? present->id + encoder->shift : own_id);
}

static void put_own_type(struct tree_encoder *encoder, uint64_t id)
{
    const struct own_type *type = &own_types[id - JFR_ID_LONG];
    begin_node(encoder, "class", type->super_type ? 3 : 2);
    put_attribute(encoder, "name", type->name);
    put_id(encoder, "id", id);
    if (type->super_type)
        put_attribute(encoder, "superType", type->super_type);
    size_t count = 0;
    while (count < MOST_OWN_FIELDS && type->fields[count].name)
        count++;
    jfr_put_integer(&encoder->tree, count);
    for (size_t i = 0; i < count; i++) {
        begin_node(encoder, "field", 2);
        put_attribute(encoder, "name", type->fields[i].name);
        put_own_class(encoder, type->fields[i].type);
        bool is_time = i == 0 && is_own(type->name);
        jfr_put_integer(&encoder->tree, is_time);
        if (!is_time)
            continue;
        begin_node(encoder, "annotation", 2);
        put_own_class(encoder, JFR_ID_TIMESTAMP);
        put_attribute(encoder, "value", "TICKS");
        jfr_put_integer(&encoder->tree, 0);
    }
}

/* Puts the number of children of the node "metadata", and those that are new. */
static void put_classes_head(struct tree_encoder *encoder, size_t children, bool adds_own_types)
{
    ARRAY_EACH(type, &encoder->schema->types)
        children -= is_own(type->name) && children;
    for (uint64_t id = JFR_ID_LONG; adds_own_types && id <= JFR_ID_LOSSES; id++)
        children += !present_type(encoder->schema, id);
    jfr_put_integer(&encoder->tree, children);
    for (uint64_t id = JFR_ID_LONG; adds_own_types && id <= JFR_ID_LOSSES; id++) {
        if (!present_type(encoder->schema, id))
            put_own_type(encoder, id);
    }
}

static void copy_tree(struct tree_encoder *encoder, bool adds_own_types)
{
    const struct jfr_schema *schema = encoder->schema;
    bool skips = false;
    ARRAY_EACH(node, &schema->nodes) {
        bool is_class = node->depth == JFR_CLASS_DEPTH && jfr_node_is(schema, node, "class");
        if (node->depth <= JFR_CLASS_DEPTH)
            skips = is_class && is_own(jfr_node_text(schema, node, "name"));
        if (skips)
            continue;
        begin_node(encoder, strings_text(&schema->strings, node->name), node->attribute_count);
        for (size_t i = 0; i < node->attribute_count; i++) {
            struct jfr_attribute attribute = schema->attributes.items[node->first_attribute + i];
            const char *key = strings_text(&schema->strings, attribute.key);
            const char *value = strings_text(&schema->strings, attribute.value);
            if (encoder->shift && strcmp(key, is_class ? "id" : "class") == 0)
                put_id(encoder, key, strtoull(value, NULL, 10) + encoder->shift);
            else
                put_attribute(encoder, key, value);
        }
        if (node->depth == 1 && jfr_node_is(schema, node, "metadata"))
            put_classes_head(encoder, node->child_count, adds_own_types);
        else
            jfr_put_integer(&encoder->tree, node->child_count);
    }
}

static void put_bare_tree(struct tree_encoder *encoder)
{
    begin_node(encoder, "root", 0);
    jfr_put_integer(&encoder->tree, 2);
    begin_node(encoder, "metadata", 0);
    put_classes_head(encoder, 0, true);
    begin_node(encoder, "region", 2);
    put_attribute(encoder, "locale", "en_US");
    put_attribute(encoder, "gmtOffset", "0");
    jfr_put_integer(&encoder->tree, 0);
}

void jfr_put_metadata(struct buffer *out, const struct jfr_schema *schema, uint64_t shift,
                      bool adds_own_types, uint64_t ticks)
{
    struct tree_encoder encoder = {.schema = schema, .shift = shift};
    if (schema->nodes.count)
        copy_tree(&encoder, adds_own_types);
    else
        put_bare_tree(&encoder);
    struct buffer content = {0};
    jfr_put_integer(&content, encoder.strings.entries.count + 1);
    for (uint32_t string = 0; string <= encoder.strings.entries.count; string++)
        jfr_put_string(&content, strings_bytes(&encoder.strings, string));
    buffer_put(&content, buffer_bytes(&encoder.tree));

    /* The JDK's parser skips metadata that has the id of the last. */
    struct buffer body = {0};
    jfr_put_integer(&body, JFR_METADATA);
    jfr_put_integer(&body, ticks);
    jfr_put_integer(&body, 0);
    jfr_put_integer(&body, hash_bytes(0, buffer_bytes(&content)) >> (64 - ID_BITS) |
                               UINT64_C(1) << ID_BITS);
    buffer_put(&body, buffer_bytes(&content));
    jfr_put_record(out, &body);
    out->failed |=
        content.failed || encoder.tree.failed || encoder.digits.failed || encoder.strings.failed;
    buffer_release(&body);
    buffer_release(&content);
    buffer_release(&encoder.tree);
    buffer_release(&encoder.digits);
    strings_release(&encoder.strings);
}
