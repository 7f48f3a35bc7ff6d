/* The xml format: a bag of context values, as in a VTune result's config/context_values.cfg. */
#include <stdio.h>

#include "formats/registry.h"
#include "formats/xml/event_list.h"
#include "formats/xml/metadata.h"
#include "libtrace/io/directory.h"

#define ENTRY "contextValue"

static const struct metadata_binding bindings[] = {
    {"computerName", PROPERTY_HOST, "value", VALUE_TEXT, true},
    {"hostName", PROPERTY_HOST, "value", VALUE_TEXT, false},
    {"osKernelRelease", PROPERTY_OS_RELEASE, "value", VALUE_TEXT, false},
    {"CPU_NAME", PROPERTY_CPU, "value", VALUE_TEXT, false},
    {"logicalCPUCount", PROPERTY_CPU_COUNT, "int:value", VALUE_NUMBER, false},
    {"referenceFrequency", PROPERTY_CPU_HZ, "unsignedLong:value", VALUE_NUMBER, false},
    {"commandLine", PROPERTY_COMMAND, "value", VALUE_TEXT, false},
    {"collectionStart", PROPERTY_WALL_START, "value", VALUE_DATE, false},
    {"collectionStop", PROPERTY_WALL_END, "value", VALUE_DATE, false},
    {0},
};

static const struct metadata_binding event_binding = {"pmuEventConfig", NULL, "value", VALUE_TEXT,
                                                      false};

static const char *way_to_result(const char *path)
{
    return strcmp(path_base_name(path), "context_values.cfg") == 0 ? ".." : NULL;
}

/* Its name is "value" or "TYPE:value". */
static struct xml_pair *value_of(const struct xml_document *document, const struct xml_node *node)
{
    ARRAY_EACH(pair, &node->attributes) {
        if (bytes_end_with(strings_bytes(&document->strings, pair->name), ":value"))
            return pair;
    }
    return xml_node_find(document, node, "value");
}

static uint32_t *find_entry(struct xml_document *document, const char *entry)
{
    ARRAY_EACH(node, &document->nodes) {
        const struct xml_pair *id = xml_node_find(document, node, "id");
        if (!id || strcmp(strings_text(&document->strings, id->value), entry) != 0)
            continue;
        struct xml_pair *value = value_of(document, node);
        if (value && xml_node_is(document, node, ENTRY))
            return &value->value;
    }
    return NULL;
}

static void add_entry(struct xml_document *document, const struct metadata_binding *binding,
                      struct bytes value)
{
    struct xml_node *node = xml_document_add(document, document->nodes.items, ENTRY);
    xml_node_set(document, node, "id", bytes_of_text(binding->entry));
    xml_node_set(document, node, binding->type, value);
}

static struct bytes event_list_of(struct xml_document *document)
{
    const uint32_t *list = find_entry(document, event_binding.entry);
    return strings_bytes(&document->strings, list ? *list : 0);
}

static void read_events(struct xml_document *document, uint32_t run)
{
    event_list_read(document->session, event_list_of(document), run);
}

static void write_events(struct xml_document *document, uint32_t run)
{
    struct buffer list = {0};
    event_list_update(document->session->catalog, event_list_of(document), run, &list);
    uint32_t *entry = find_entry(document, event_binding.entry);
    if (list.failed)
        session_out_of_memory(document->session);
    else if (entry)
        *entry = xml_document_intern(document, buffer_bytes(&list));
    else if (list.length)
        add_entry(document, &event_binding, buffer_bytes(&list));
    buffer_release(&list);
}

/* Other parsers insist on declared prefixes, which a new or repaired root lacks. */
static void declare_types(struct xml_document *document)
{
    static const struct {
        const char *name;
        const char *schema;
    } types[] = {
        {"boolean", "www.w3.org/2001/XMLSchema"},     {"double", "www.intel.com/2001/XMLSchema"},
        {"int", "www.w3.org/2001/XMLSchema"},         {"long", "www.w3.org/2001/XMLSchema"},
        {"null", "www.intel.com/2009/BagSchema"},     {"unsignedByte", "www.w3.org/2001/XMLSchema"},
        {"unsignedInt", "www.w3.org/2001/XMLSchema"}, {"unsignedLong", "www.w3.org/2001/XMLSchema"},
    };
    struct xml_node *root = document->nodes.items;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        char use[32];
        char declaration[32];
        char address[80];
        (void)snprintf(use, sizeof use, "%s:value", types[i].name);
        (void)snprintf(declaration, sizeof declaration, "xmlns:%s", types[i].name);
        (void)snprintf(address, sizeof address, "http://%s#%s", types[i].schema, types[i].name);
        if (strings_find(&document->strings, bytes_of_text(use)) &&
            !xml_node_find(document, root, declaration))
            xml_node_set(document, root, declaration, bytes_of_text(address));
    }
}

static void complete(struct xml_document *document, uint32_t run)
{
    write_events(document, run);
    declare_types(document);
}

static const struct xml_foothold footholds[] = {{ENTRY, "<bag>"}, {0}};

const struct metadata_kind context_values_kind = {
    .name = "xml",
    .property = "xml.document",
    .dialect = {"bag", footholds, xml_document_start, xml_document_end},
    .bindings = bindings,
    .way_to_result = way_to_result,
    .find = find_entry,
    .add = add_entry,
    .interpret = read_events,
    .complete = complete,
};

static enum bid context_values_bid(struct bytes head, const char *name)
{
    static const struct xml_signs signs = {"bag", NULL, "<" ENTRY " id="};
    enum bid bid = xml_bid(head, &signs);
    return bid == BID_NONE && way_to_result(name) ? BID_REMAINS : bid;
}

static tbt_status context_values_open(struct input *input, tbt_reader **reader)
{
    return xml_metadata_open(input, &context_values_kind, reader);
}

static tbt_status context_values_finish(tbt_writer *writer)
{
    return xml_metadata_finish(writer, &context_values_kind);
}

static const struct writer_ops context_values_writer_ops = {
    .size = sizeof(struct metadata_writer),
    .write = xml_metadata_write,
    .finish = context_values_finish,
};

const tbt_format xml_format = {
    .name = "xml",
    .extensions = {".xml", ".cfg"},
    .flags = FORMAT_NO_SAMPLES,
    .bid = context_values_bid,
    .open = context_values_open,
    .writer = &context_values_writer_ops,
};
