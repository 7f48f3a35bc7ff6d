/* A chunk's metadata: the tree as it is stored, and the types that it describes, compiled so that
 * values can be walked without looking at a name. */
#ifndef FORMATS_JFR_STRUCTURE_SCHEMA_H
#define FORMATS_JFR_STRUCTURE_SCHEMA_H

#include "formats/jfr/structure/encoding.h"
#include "libtrace/base/map.h"
#include "libtrace/base/string_table.h"

enum jfr_form {
    JFR_FORM_INTEGER,
    JFR_FORM_KEY, /* of a constant */
    JFR_FORM_BYTE,
    JFR_FORM_FLOAT,
    JFR_FORM_DOUBLE,
    JFR_FORM_STRING,
    JFR_FORM_STRUCT,
};

enum jfr_meaning {
    JFR_PLAIN,
    JFR_TICKS_AT,
    JFR_TICKS_LONG,
};

struct jfr_field {
    const char *name;
    const struct jfr_type *type;
    enum jfr_form form;
    enum jfr_meaning meaning;
    bool is_array;
};

struct jfr_type {
    uint64_t id;
    const char *name; /* without the prefix that JDK 9 has */
    const struct jfr_field *fields;
    size_t field_count;
    enum jfr_form form;
    bool is_event;
    bool is_pooled; /* some field has keys of it */
    bool is_flat;   /* all its fields are single integers or keys */
};

/* The numbers are strings of the schema. */
struct jfr_attribute {
    uint32_t key;
    uint32_t value;
};

struct jfr_node {
    uint32_t name;
    uint32_t depth;
    size_t first_attribute;
    size_t attribute_count;
    size_t child_count;
};

enum {
    JFR_CLASS_DEPTH = 2 /* below root and metadata */
};

/* A zeroed one is empty. */
struct jfr_schema {
    struct buffer record; /* what it was made of */
    struct strings strings;
    ARRAY(struct jfr_node) nodes; /* each before its children */
    ARRAY(struct jfr_attribute) attributes;
    ARRAY(struct jfr_type) types;
    ARRAY(struct jfr_field) fields;
    struct map ids; /* 1 + the index of each type */
    const struct jfr_type *string_type;
    size_t effort; /* how many bytes the last parse has looked at */
    bool failed;   /* for lack of memory */
};

void jfr_schema_release(struct jfr_schema *schema);

/* Replaces the schema with that of the metadata record which starts the bytes. If there is none, or
 * it is damaged, this is false, and the schema is empty. */
bool jfr_schema_parse(struct jfr_schema *schema, struct bytes bytes);

/* Each gives NULL if there is none. */
static inline const struct jfr_type *jfr_type_of(const struct jfr_schema *schema, uint64_t id)
{
    uint64_t number = map_get(&schema->ids, id, 0);
    return number ? &schema->types.items[number - 1] : NULL;
}

const struct jfr_type *jfr_type_named(const struct jfr_schema *schema, const char *name);
const struct jfr_field *jfr_field_named(const struct jfr_type *type, const char *name);

static inline size_t jfr_type_index(const struct jfr_schema *schema, const struct jfr_type *type)
{
    return (size_t)(type - schema->types.items);
}

bool jfr_node_is(const struct jfr_schema *schema, const struct jfr_node *node, const char *name);

/* "" if the node has no such attribute. */
const char *jfr_node_text(const struct jfr_schema *schema, const struct jfr_node *node,
                          const char *key);

#endif
