/* V8's .cpuprofile, and how to tell it from other JSON. */
#include "formats/cpuprofile/cpuprofile.h"
#include "formats/registry.h"
#include "libtrace/base/words.h"
#include "libtrace/io/json_stream.h"

static bool lists_numbers(struct bytes value)
{
    struct json json = json_over(bytes_after(value, 1));
    int first = json_peek(&json);
    return bytes_start_with(value, "[") && first >= '0' && first <= '9';
}

static enum bid cpuprofile_bid(struct bytes head, const char *name)
{
    struct json_preview preview;
    head = json_head_preview(head, &preview);
    if (json_head_member(head, "traceEvents").length)
        return BID_NONE;
    struct bytes nodes = json_head_member(head, "nodes");
    struct bytes tree = json_head_member(head, "head");
    if (words_contain(nodes, "\"callFrame\"") || words_contain(nodes, "\"functionName\"") ||
        words_contain(tree, "\"functionName\"") || json_head_member(head, "timeDeltas").length)
        return BID_CERTAIN;
    /* With sorted keys, a deep tree starts with nothing but its children. */
    if (words_contain(tree, "\"children\"") || lists_numbers(json_head_member(head, "samples")) ||
        lists_numbers(json_head_member(head, "timestamps")))
        return BID_REMAINS;
    return bytes_end_with(bytes_of_text(name), ".cpuprofile") ? BID_REMAINS : BID_NONE;
}

const tbt_format cpuprofile_format = {
    .name = CPUPROFILE_FORMAT,
    .extensions = {".cpuprofile"},
    .bid = cpuprofile_bid,
    .open = cpuprofile_open,
    .writer = &cpuprofile_writer_ops,
    .writer_needs = STREAM_BOUND | STREAM_UNWOUND | STREAM_NAMED | STREAM_FLAT | STREAM_ORDERED,
};
