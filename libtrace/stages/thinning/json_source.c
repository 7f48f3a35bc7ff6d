/* Phases, members and top-level keys. */
#include "libtrace/stages/thinning/json_source.h"

#include "libtrace/base/words.h"

static bool has_text(struct bytes bytes, const char *text)
{
    return bytes.length && memmem(bytes.data, bytes.length, text, strlen(text));
}

enum content json_content_of(const tbt_batch *batch, const struct record *record, uint64_t *key)
{
    static const struct {
        const char *key;
        enum content content;
    } known[] = {{"file_info", CONTENT_SOURCES},
                 {"samples", CONTENT_PROFILE},
                 {"stackFrames", CONTENT_FRAMES},
                 {TOTALS_KEY, CONTENT_TOTALS}};
    struct trace_piece piece = trace_piece_of(batch, record);
    *key = hash_bytes(0, piece.key);
    if (piece.kind == PIECE_NONE || piece.kind == PIECE_STRAY)
        return piece.kind == PIECE_NONE ? CONTENT_OTHER : CONTENT_STRAY;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (words_equal(piece.key, known[i].key))
            return known[i].content;
    }
    return CONTENT_VALUE;
}

uint64_t json_earlier_exact_from(const tbt_batch *batch, const struct record *record)
{
    struct trace_piece piece = trace_piece_of(batch, record);
    if (!words_equal(piece.key, TOTALS_KEY))
        return 0;
    struct json json = json_over(bytes_after(piece.text, piece.kind == PIECE_VALUE));
    uint64_t length;
    bool is_there = words_equal(json_key(&json), TOTALS_EXACT_FROM);
    return is_there && word_as_decimal(json_value(&json), &length) ? length : 0;
}

uint32_t json_run_of(const tbt_batch *batch, const struct sample *row)
{
    return trace_source_of(batch, row).phase || row->marks & MARK_ON_TRACK
               ? catalog_event(batch->session->catalog, row->event)->run
               : 0;
}

bool json_is_profile(const tbt_batch *batch, const struct sample *row)
{
    return row->shape == SHAPE_INSTANT && trace_source_of(batch, row).phase == 'P';
}

bool json_uses_frames(const tbt_batch *batch, const struct sample *row)
{
    return has_text(trace_source_of(batch, row).members, "sf\":");
}

bool json_binds_to_next(const tbt_batch *batch, const struct sample *row)
{
    struct trace_source source = trace_source_of(batch, row);
    return source.phase == 'f' && !has_text(source.members, ",\"bp\":\"e\"");
}

/* DevTools reads the arguments of events in these categories, and throws where they are missing. */
static bool is_read_by_devtools(const tbt_batch *batch, const struct sample *row)
{
    static const char *const categories[] = {"devtools", "loading", "benchmark", "user_timing"};
    if (row_detail(batch, row)->labels.length == 0)
        return false;
    struct bytes category = catalog_bytes(batch->session->catalog, row_label(batch, row, 0)->text);
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        if (has_text(category, categories[i]))
            return true;
    }
    return false;
}

/* Viewers reject a sample, a clock's mark, or the snapshot of an object or of memory without any.
 */
size_t json_spare_arguments(const tbt_batch *batch, const struct sample *row, size_t least)
{
    if (row->source.length < least)
        return 0;
    struct trace_source source = trace_source_of(batch, row);
    bool is_spare = source.arguments.length >= least && !strchr("POvVc", source.phase) &&
                    !is_read_by_devtools(batch, row);
    return is_spare ? source.arguments.length : 0;
}

void json_drop_arguments(tbt_batch *batch, struct sample *row)
{
    /* With room made first, the members stay in place while they are copied. */
    if (!buffer_reserve(&batch->bytes, row->source.length))
        return;
    struct trace_source source = trace_source_of(batch, row);
    source.arguments = bytes_of_text("{}");
    row->source = trace_source_add(batch, &source);
}

struct json json_series_of(const tbt_batch *batch, const struct sample *row)
{
    struct bytes arguments = trace_source_of(batch, row).arguments;
    return json_over(bytes_start_with(arguments, "{") ? arguments : bytes_of_text("{}"));
}

bool json_next_series(struct json *series, struct bytes *name, double *value)
{
    for (struct bytes text; json_next_member(series, name, &text);) {
        if (json_real(json_unquoted(text), value))
            return true;
    }
    return false;
}
