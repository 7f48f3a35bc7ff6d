/* Finds and checks the nodes of a sample file. */
#include "formats/oprofile/table.h"

enum {
    VERSION_2007 = 0x11,
    VERSION_2012 = 0x12,
    VERSION_2014 = 0x13,
    HEADER_SIZE_2012 = 88,
    HEADER_SIZE_2014 = 72,
    DESCRIPTOR_SIZE = 32,
    NODE_SIZE = 16,
    BUCKET_SIZE = 4,
    LEAST_SLOTS = 128,
};

enum reach {
    UNREACHED,
    REACHED_WRONGLY, /* only from another key's bucket */
    REACHED,
};

struct node {
    uint64_t key;
    uint32_t count;
    uint32_t next;
};

/* Machines with 32-bit alignment have the smaller ones. */
static const size_t header_sizes[] = {HEADER_SIZE_2014, HEADER_SIZE_2012, 64, 68, 76, 80, 84};

uint32_t oprofile_version(struct bytes head, enum byte_order *order)
{
    if (!bytes_start_with(head, OPROFILE_MAGIC))
        return 0;
    for (*order = ORDER_BIG;; *order = ORDER_LITTLE) {
        struct cursor cursor = cursor_over(bytes_after(head, strlen(OPROFILE_MAGIC)), *order);
        uint32_t version = cursor_u32(&cursor);
        if (version > 0 && version <= UINT8_MAX)
            return version;
        if (*order == ORDER_LITTLE)
            return 0;
    }
}

static struct cursor cursor_at(const struct oprofile_table *table, uint64_t offset)
{
    struct cursor cursor = cursor_over(table->file, table->order);
    cursor_seek(&cursor, offset);
    return cursor;
}

static uint64_t node_offset(const struct oprofile_table *table, uint64_t slot)
{
    return table->header_size + DESCRIPTOR_SIZE + slot * NODE_SIZE;
}

uint64_t oprofile_table_size(const struct oprofile_table *table)
{
    return node_offset(table, table->slots) + (uint64_t)table->slots * BUCKET_SIZE;
}

static bool can_be_slots(uint64_t slots)
{
    return slots >= LEAST_SLOTS && slots <= LIMIT_DOCUMENT_SIZE && (slots & (slots - 1)) == 0;
}

static bool read_descriptor(struct oprofile_table *table, size_t header_size)
{
    struct cursor cursor = cursor_at(table, header_size);
    table->header_size = header_size;
    table->slots = cursor_u32(&cursor);
    table->used = cursor_u32(&cursor);
    return can_be_slots(table->slots) && table->used > 0 && table->used <= table->slots;
}

/* The file's size settles the layout. Only a cut file needs the version's word for it. */
static bool find_layout(struct oprofile_table *table)
{
    size_t size = table->file.length;
    for (size_t i = 0; i < COUNT_OF(header_sizes); i++) {
        size_t rest = size - MIN(size, header_sizes[i] + DESCRIPTOR_SIZE);
        uint64_t slots = rest / (NODE_SIZE + BUCKET_SIZE);
        if (rest % (NODE_SIZE + BUCKET_SIZE) || !can_be_slots(slots))
            continue;
        if (read_descriptor(table, header_sizes[i]) && table->slots == slots)
            return true;
    }
    size_t usual = table->version == VERSION_2014 ? HEADER_SIZE_2014 : HEADER_SIZE_2012;
    if (table->version && read_descriptor(table, usual))
        return true;
    for (size_t i = 0; i < COUNT_OF(header_sizes); i++) {
        table->header_size = header_sizes[i];
        table->used = 0;
        table->slots = (uint32_t)((size - MIN(size, header_sizes[i] + DESCRIPTOR_SIZE)) /
                                  (NODE_SIZE + BUCKET_SIZE));
        if (can_be_slots(table->slots) && oprofile_table_size(table) == size)
            return true;
    }
    return false;
}

static void read_header(struct oprofile_table *table)
{
    struct cursor cursor = cursor_at(table, 20);
    table->period = cursor_u32(&cursor);
    if (table->header_size != HEADER_SIZE_2012 && table->header_size != HEADER_SIZE_2014)
        return;
    cursor_seek(&cursor, 32);
    uint64_t bits = cursor_u64(&cursor);
    double speed;
    memcpy(&speed, &bits, sizeof speed);
    /* Some releases write kHz where the others write MHz. */
    if (speed >= 1 && speed < 1e8)
        table->hertz = (uint64_t)(speed < 1e5 ? speed * 1e6 : speed * 1e3);
}

static bool read_node(const struct oprofile_table *table, uint32_t slot, struct node *node)
{
    struct cursor cursor = cursor_at(table, node_offset(table, slot));
    node->key = cursor_u64(&cursor);
    node->count = cursor_u32(&cursor);
    node->next = cursor_u32(&cursor);
    return !cursor.failed;
}

static uint32_t bucket_of(const struct oprofile_table *table, uint64_t key)
{
    uint32_t folded = (uint32_t)(key ^ key >> 32);
    return (folded ^ folded >> 8) & (table->slots - 1);
}

/* Each step marks a further node, so every chain ends. */
static void follow_chains(struct oprofile_table *table)
{
    struct cursor buckets = cursor_at(table, node_offset(table, table->slots));
    for (uint32_t bucket = 0; bucket < table->slots && !buckets.failed; bucket++) {
        struct node node = {.next = cursor_u32(&buckets)};
        for (uint32_t slot; (slot = node.next) && slot < table->reached.count;) {
            uint8_t *reach = &table->reached.items[slot];
            read_node(table, slot, &node);
            uint8_t now = bucket_of(table, node.key) == bucket ? REACHED : REACHED_WRONGLY;
            if (*reach >= now)
                break;
            *reach = now;
        }
    }
}

bool oprofile_table_open(struct oprofile_table *table, struct bytes file)
{
    table->file = file;
    table->first_fault = ABSENT;
    table->version = oprofile_version(file, &table->order);
    table->is_unknown_version =
        table->version && (table->version < VERSION_2007 || table->version > VERSION_2014);
    if (table->is_unknown_version)
        table->obstacle = "its version is unknown";
    else if (file.length == 0)
        table->obstacle = "the file is empty";
    else if (!find_layout(table))
        table->obstacle = "its table of samples cannot be found";
    if (table->obstacle)
        return true;
    if (table->version)
        read_header(table);

    size_t room = file.length - MIN(file.length, node_offset(table, 0));
    if (!ARRAY_EXTEND_TO(&table->reached, MIN(table->slots, room / NODE_SIZE)))
        return false;
    follow_chains(table);
    return true;
}

void oprofile_table_release(struct oprofile_table *table)
{
    ARRAY_RELEASE(&table->reached);
    *table = (struct oprofile_table){0};
}

bool oprofile_table_next(struct oprofile_table *table, uint64_t *key, uint32_t *count)
{
    bool has_buckets = table->file.length >= oprofile_table_size(table);
    while (++table->next < table->reached.count) {
        struct node node;
        read_node(table, table->next, &node);
        uint8_t reach = table->reached.items[table->next];
        bool is_listed = table->next < table->used;
        if (!is_listed && (reach != REACHED || node.count == 0))
            continue;

        /* A node that no chain reaches may be whole, with the damage in the chain. */
        bool is_whole = node.count > 0 && node.next < table->slots && reach != REACHED_WRONGLY;
        bool is_chained = is_listed == (reach == REACHED) || !has_buckets || !table->used;
        table->broken_nodes += !is_whole;
        table->unchained_nodes += is_whole && !is_chained;
        if (!is_whole || !is_chained)
            table->first_fault = MIN(table->first_fault, node_offset(table, table->next));
        if (is_whole) {
            *key = node.key;
            *count = node.count;
            return true;
        }
    }
    return false;
}
