/* What the readers and the writers of samples both look into: counters and cookies. */
#include "formats/perf/structure/sample.h"

#include "libtrace/session/session.h"

bool read_value_at(const struct perf_attr *attr, struct bytes read, enum byte_order order,
                   size_t index, struct read_value *value)
{
    uint64_t format = attr->read_format;
    size_t times =
        WORD * (size_t)__builtin_popcountll(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    size_t stride = WORD * (1 + (size_t)__builtin_popcountll(format & (READ_ID | READ_LOST)));
    bool is_group = format & READ_GROUP;
    struct cursor cursor = cursor_over(read, order);
    value->position = is_group ? WORD + times + index * stride : 0;
    cursor_seek(&cursor, value->position);
    value->value = cursor_u64(&cursor);
    cursor_skip(&cursor, is_group ? 0 : times);
    value->id = format & READ_ID ? cursor_u64(&cursor) : 0;
    /* Without ids there is no telling whose counter it is, and perf does not try either. */
    return !cursor.failed && format & READ_ID && (is_group || index == 0);
}

struct map_entry *running_counter(struct map *counters, const struct perf_attr *attr, uint64_t id,
                                  uint32_t tid)
{
    return map_entry(counters, id, attr->flags & ATTR_INHERIT ? tid : 0);
}

/* The call chain that a row's source bytes hold, if they hold one. */
static struct bytes verbatim_chain(struct bytes source)
{
    struct cursor cursor = cursor_over(source, ORDER_LITTLE);
    unsigned quirks = cursor_u8(&cursor);
    if (quirks & QUIRK_MISC)
        cursor_varint(&cursor);
    return quirks & QUIRK_VERBATIM_CHAIN ? cursor_blob(&cursor) : bytes_of(NULL, 0);
}

bool deferred_cookie_of_row(const tbt_batch *batch, const struct sample *row, uint64_t *cookie)
{
    const struct catalog *catalog = batch->session->catalog;
    struct bytes chain = verbatim_chain(batch_bytes(batch, row->source));
    if (chain.length < 2 * WORD)
        return false;
    struct cursor end =
        cursor_over(bytes_after(chain, chain.length - 2 * WORD),
                    catalog_run(catalog, catalog_event(catalog, row->event)->run)->order);
    bool is_deferred = cursor_u64(&end) == CONTEXT_USER_DEFERRED;
    *cookie = cursor_u64(&end);
    return is_deferred;
}

bool deferred_cookie_of_record(struct bytes whole, enum byte_order order, uint64_t *cookie)
{
    struct cursor cursor = cursor_over(whole, order);
    bool is_deferred = cursor_u32(&cursor) == TYPE_CALLCHAIN_DEFERRED;
    cursor_seek(&cursor, RECORD_HEADER_SIZE);
    *cookie = cursor_u64(&cursor);
    return is_deferred;
}
