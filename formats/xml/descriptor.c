/* The amplxe format: the descriptor at the top of a VTune result, NAME.amplxe or NAME.vtune. */
#include "formats/registry.h"
#include "formats/xml/metadata.h"
#include "libtrace/io/directory.h"

#define MANAGER "rdmgr" /* the element that holds the entries */

static const struct metadata_binding bindings[] = {
    {"hostname", PROPERTY_HOST, "string", VALUE_TEXT, false},
    {"product", PROPERTY_RECORDER, "string", VALUE_TEXT, false},
    {"logicalCPUCount", PROPERTY_CPU_COUNT, "s32_t", VALUE_NUMBER, false},
    {"CPUFrequency", PROPERTY_CPU_HZ, "s64_t", VALUE_NUMBER, false},
    {"CPUBrandName", PROPERTY_CPU, "string", VALUE_TEXT, true},
    {"collectionTimeBegin", PROPERTY_WALL_START, "u64_t", VALUE_SECONDS, false},
    {"collectionTimeEnd", PROPERTY_WALL_END, "u64_t", VALUE_SECONDS, false},
    {"timestamp", PROPERTY_WALL_START, "u64_t", VALUE_SECONDS, true},
    {0},
};

static const char *way_to_result(const char *path)
{
    return path_has_ending(path, ".amplxe") || path_has_ending(path, ".vtune") ? "." : NULL;
}

static uint32_t *find_entry(struct xml_document *document, const char *entry)
{
    bool in_manager = false;
    ARRAY_EACH(node, &document->nodes) {
        if (node->depth == 1)
            in_manager = xml_node_is(document, node, MANAGER);
        if (in_manager && node->depth == 2 && xml_node_is(document, node, entry))
            return &node->text;
    }
    return NULL;
}

/* Makes it if there is none. */
static struct xml_node *manager_of(struct xml_document *document)
{
    ARRAY_EACH(node, &document->nodes) {
        if (node->depth == 1 && xml_node_is(document, node, MANAGER))
            return node;
    }
    return xml_document_add(document, document->nodes.items, MANAGER);
}

static void add_entry(struct xml_document *document, const struct metadata_binding *binding,
                      struct bytes value)
{
    const struct xml_node *manager = manager_of(document);
    struct xml_node *node = manager ? xml_document_add(document, manager, binding->entry) : NULL;
    if (!node)
        return;
    node->text = xml_document_intern(document, value);
    xml_node_set(document, node, "type", bytes_of_text(binding->type));
}

/* Even an empty descriptor must be known for one. */
static void complete(struct xml_document *document, uint32_t run)
{
    (void)run;
    manager_of(document);
}

static const struct xml_foothold footholds[] = {
    {MANAGER, "<root>"},
    {"at", "<root><" MANAGER "><variables>"},
    {NULL, "<root><" MANAGER ">"},
    {0},
};

const struct metadata_kind descriptor_kind = {
    .name = "amplxe",
    .property = "amplxe.document",
    .dialect = {"root", footholds, xml_document_start, xml_document_end},
    .bindings = bindings,
    .way_to_result = way_to_result,
    .find = find_entry,
    .add = add_entry,
    .complete = complete,
};

static enum bid descriptor_bid(struct bytes head, const char *name)
{
    static const struct xml_signs signs = {"root", "<" MANAGER, "<collectionTime"};
    enum bid bid = xml_bid(head, &signs);
    return bid == BID_NONE && way_to_result(name) ? BID_REMAINS : bid;
}

static tbt_status descriptor_open(struct input *input, tbt_reader **reader)
{
    return xml_metadata_open(input, &descriptor_kind, reader);
}

static tbt_status descriptor_finish(tbt_writer *writer)
{
    return xml_metadata_finish(writer, &descriptor_kind);
}

static const struct writer_ops descriptor_writer_ops = {
    .size = sizeof(struct metadata_writer),
    .write = xml_metadata_write,
    .finish = descriptor_finish,
};

const tbt_format amplxe_format = {
    .name = "amplxe",
    .extensions = {".amplxe", ".vtune"},
    .flags = FORMAT_NO_SAMPLES,
    .bid = descriptor_bid,
    .open = descriptor_open,
    .writer = &descriptor_writer_ops,
};
