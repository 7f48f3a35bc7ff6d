/* The vtune format, a result directory; and the tb6 format, the sample files of VTune's driver. */
#include "formats/registry.h"
#include "formats/vtune/reader.h"
#include "formats/vtune/result.h"
#include "libtrace/io/directory.h"

/* With its NUL, which no text that merely quotes it has. */
static bool has_end_mark(struct bytes head)
{
    static const char mark[] = "end new module section";
    return head.length && memmem(head.data, head.length, mark, sizeof mark);
}

static bool has_records(struct bytes head)
{
    const unsigned enough = 4;
    unsigned in_a_row = 0;
    size_t last = 0;
    for (size_t i = 0; i < head.length && in_a_row < enough; i++) {
        if (!tb6_record_stands_out(bytes_after(head, i)))
            continue;
        in_a_row = i - last <= TB6_LARGEST_RECORD ? in_a_row + 1 : 1;
        last = i;
    }
    return in_a_row == enough;
}

static enum bid tb6_bid(struct bytes head, const char *name)
{
    if (bytes_start_with(head, TB6_MAGIC))
        return BID_CERTAIN;
    /* Nothing else looks like these, while other formats' remains can look like a .tb6's tables. */
    if (vtune_is_unsupported(name) || has_end_mark(head) || has_records(head))
        return BID_LIKELY;
    return head.length && path_has_ending(name, ".tb6") ? BID_REMAINS : BID_NONE;
}

static tbt_status tb6_open(struct input *input, tbt_reader **reader)
{
    if (vtune_is_unsupported(input->name) && !input->session->settings.from)
        return vtune_refuse_unsupported(input->session, input->name);
    TRY(tb6_reader_new(input->session, reader));
    TRY(tb6_reader_add((struct tb6_reader *)*reader, input, false));
    return tb6_reader_finish(reader);
}

const tbt_format tb6_format = {
    .name = "tb6",
    .extensions = {".tb6"},
    .bid = tb6_bid,
    .open = tb6_open,
    .open_directory = vtune_open_result,
};

static tbt_status refuse_file(struct input *input, tbt_reader **reader)
{
    (void)reader;
    return session_fail(input->session, TBT_BAD_REQUEST,
                        "%s: the format vtune is a result's directory; give that, or drop --from",
                        input->name);
}

const tbt_format vtune_format = {
    .name = "vtune",
    .open = refuse_file,
    .bid_directory = vtune_bid_result,
    .open_directory = vtune_open_result,
};
