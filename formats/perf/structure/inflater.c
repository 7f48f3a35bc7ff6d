/* Unpacks the records of `perf record -z`. */
#include "formats/perf/structure/inflater.h"

#include <zstd_errors.h>

#include "libtrace/base/limits.h"

void inflater_release(struct inflater *inflater)
{
    ZSTD_freeDCtx(inflater->stream);
    buffer_release(&inflater->records);
    *inflater = (struct inflater){0};
}

void inflater_break(struct inflater *inflater)
{
    inflater->is_broken = true;
    inflater->records.length = inflater->checked;
}

struct bytes inflater_following(const struct inflater *inflater)
{
    return bytes_after(buffer_bytes(&inflater->records), inflater->taken);
}

static struct bytes payload_of(struct bytes record, enum byte_order order)
{
    struct cursor cursor = cursor_over(record, order);
    uint32_t type = cursor_u32(&cursor);
    cursor_seek(&cursor, RECORD_HEADER_SIZE);
    /* The newer type is padded, and the padding must not reach the decoder. */
    uint64_t length = type == TYPE_COMPRESSED2 ? cursor_u64(&cursor) : UINT64_MAX;
    return cursor_bytes(&cursor, MIN(length, cursor_left(&cursor)));
}

static bool decompress(struct inflater *inflater, struct bytes payload, tbt_session *session)
{
    struct buffer *records = &inflater->records;
    ZSTD_inBuffer in = {payload.data, payload.length, 0};
    for (bool is_full = true; in.pos < in.size || is_full;) {
        if (records->length > LIMIT_DOCUMENT_SIZE) {
            session_record_failure(
                session, TBT_UNUSABLE,
                "a compressed perf record unpacks to more than the limit of %d MiB",
                LIMIT_DOCUMENT_SIZE / MIB);
            return false;
        }
        if (!buffer_reserve(records, ZSTD_DStreamOutSize())) {
            session_out_of_memory(session);
            return false;
        }
        ZSTD_outBuffer out = {records->data + records->length, ZSTD_DStreamOutSize(), 0};
        size_t result = ZSTD_decompressStream(inflater->stream, &out, &in);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            session_out_of_memory(session);
        if (ZSTD_isError(result))
            return false;
        records->length += out.pos;
        is_full = out.pos == out.size;
    }
    return true;
}

bool inflater_unpack(struct inflater *inflater, struct bytes record, enum byte_order order,
                     tbt_session *session)
{
    if (!inflater->stream && !(inflater->stream = ZSTD_createDCtx())) {
        session_out_of_memory(session);
        return false;
    }
    return decompress(inflater, payload_of(record, order), session);
}

/* Wrong output usually shows only some way after it starts, so all of it is checked before any of
 * it is used. */
static bool check_records(struct inflater *inflater, const struct perf_layout *layout)
{
    for (size_t position = inflater->checked;;) {
        struct perf_record record;
        enum verdict verdict =
            record_parse(layout, bytes_after(buffer_bytes(&inflater->records), position), &record);
        if (verdict == VERDICT_INCOMPLETE) {
            inflater->checked = position;
            return true;
        }
        bool is_from_kernel = record.type < TYPE_ATTR;
        if (verdict == VERDICT_INVALID || (verdict == VERDICT_UNKNOWN && !is_from_kernel))
            return false;
        position += record.length;
    }
}

enum inflation inflater_feed(struct inflater *inflater, struct bytes record,
                             const struct perf_layout *layout, tbt_session *session)
{
    struct bytes payload = payload_of(record, layout->order);
    struct cursor start = cursor_over(payload, ORDER_LITTLE);
    if (inflater->is_broken && cursor_u32(&start) != ZSTD_MAGICNUMBER)
        return INFLATION_SKIPPED;
    if (inflater->is_broken && inflater->stream)
        ZSTD_DCtx_reset(inflater->stream, ZSTD_reset_session_only);
    inflater->is_broken = false;

    buffer_drop(&inflater->records, inflater->taken);
    inflater->checked -= inflater->taken;
    inflater->taken = 0;
    if (inflater_unpack(inflater, record, layout->order, session) &&
        check_records(inflater, layout))
        return INFLATION_GOOD;
    inflater_break(inflater);
    return INFLATION_DAMAGED;
}

bool inflater_next(struct inflater *inflater, const struct perf_layout *layout,
                   struct perf_record *record)
{
    while (inflater->taken < inflater->checked) {
        enum verdict verdict = record_parse(layout, inflater_following(inflater), record);
        inflater->taken = MIN(inflater->taken + record->length, inflater->checked);
        /* An attr among the records can change the layout after the check. */
        if (verdict >= VERDICT_UNKNOWN)
            return true;
    }
    return false;
}
