/* speedscope's own JSON, and how to tell it from other JSON. */
#include "formats/registry.h"
#include "formats/speedscope/speedscope.h"
#include "libtrace/base/words.h"
#include "libtrace/io/json_stream.h"

/* `$schema` may come last, or be missing. */
static enum bid speedscope_bid(struct bytes head, const char *name)
{
    struct json_preview preview;
    head = json_head_preview(head, &preview);
    if (json_head_member(head, "traceEvents").length)
        return BID_NONE;
    struct json schema = json_over(json_head_member(head, "$schema"));
    if (words_contain(json_value(&schema), "speedscope") ||
        json_head_member(json_head_member(head, "shared"), "frames").length)
        return BID_CERTAIN;
    static const char *const keys[] = {"startValue", "endValue", "events", "samples", "weights"};
    struct bytes first = bytes_after(json_head_member(head, "profiles"), 1);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (json_head_member(first, keys[i]).length)
            return BID_CERTAIN;
    }
    return bytes_end_with(bytes_of_text(name), ".speedscope.json") ? BID_REMAINS : BID_NONE;
}

const tbt_format speedscope_format = {
    .name = SPEEDSCOPE_FORMAT,
    .extensions = {".speedscope.json"},
    .flags = FORMAT_FRACTIONS | FORMAT_LABELS,
    .bid = speedscope_bid,
    .open = speedscope_open,
    .writer = &speedscope_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_FLAT | STREAM_ORDERED |
                    STREAM_WEIGHED,
};
