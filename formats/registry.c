/* The table of formats, and the choice among them. */
#include "formats/registry.h"

static const tbt_format *const formats[] = {
    &tb_format,         &perf_format,       &tb6_format,     &oprofile_format, &opreport_format,
    &gperftools_format, &xml_format,        &amplxe_format,  &pprof_format,    &perf_script_format,
    &folded_format,     &speedscope_format, &firefox_format, &svg_format,      &csv_format,
};

const tbt_format *tbt_format_at(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

const tbt_format *tbt_format_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i]->name, name) == 0)
            return formats[i];
    }
    return NULL;
}

const tbt_format *tbt_format_of_path(const char *path)
{
    return format_by_extension(formats, COUNT_OF(formats), path);
}

/* With a NULL `head`, `name` is a directory. */
static const tbt_format *highest_bidder(const struct bytes *head, const char *name, enum bid least)
{
    const tbt_format *winner = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        enum bid bid = BID_NONE;
        if (head && formats[i]->bid)
            bid = formats[i]->bid(*head, name);
        else if (!head && formats[i]->bid_directory)
            bid = formats[i]->bid_directory(name);
        if (bid >= least) {
            winner = formats[i];
            least = bid + 1;
        }
    }
    return winner;
}

const tbt_format *registry_detect(struct input *input)
{
    /* A live recorder may send little for a long time, so a magic number has to be enough. */
    static const struct {
        size_t size;
        enum bid least;
    } rounds[] = {{16, BID_CERTAIN}, {64 * KIB, BID_LIKELY}, {16 * MIB, BID_REMAINS}};

    const tbt_format *format = NULL;
    for (size_t i = 0; i < COUNT_OF(rounds) && !format; i++) {
        struct bytes head = bytes_head(input_peek(input, rounds[i].size), rounds[i].size);
        format = highest_bidder(&head, input->name, rounds[i].least);
    }
    return format;
}

const tbt_format *registry_detect_directory(const char *path)
{
    return highest_bidder(NULL, path, BID_REMAINS);
}

static tbt_status refuse_unknown(struct input *input)
{
    tbt_session *session = input->session;
    if (input_peek(input, 1).length)
        return session_fail(session, TBT_UNUSABLE,
                            "%s: not a profile in any format that tbtool reads; if you know its "
                            "format, name it with --from",
                            input->name);
    if (input_is_wrapped(input))
        return session_fail(session, TBT_UNUSABLE,
                            "%s: nothing comes out of its gzip or zstd wrapper, which is empty, or "
                            "is cut or damaged in its first block",
                            input->name);
    if (strcmp(input->name, STANDARD_INPUT_NAME) == 0)
        return session_fail(session, TBT_UNUSABLE,
                            "%s: is empty; the command before it may lack -c or -o -", input->name);
    return session_fail(session, TBT_UNUSABLE, "%s: is empty, so there is nothing to recover",
                        input->name);
}

tbt_status registry_open(struct input *input, const tbt_format *format, tbt_reader **reader)
{
    *reader = NULL;
    if (!format)
        format = registry_detect(input);
    if (!format && input->session->settings.like && input_peek(input, 1).length)
        format = &perf_format;
    if (!format)
        return refuse_unknown(input);
    if (!format->open)
        return session_fail(input->session, TBT_BAD_REQUEST, "%s: %s can be written, but not read",
                            input->name, format->name);
    tbt_status status = format->open(input, reader);
    if (status != TBT_OK) {
        tbt_reader_free(*reader);
        *reader = NULL;
        return status;
    }
    (*reader)->format = format;
    (*reader)->name = input->name;
    return TBT_OK;
}

tbt_status registry_find(tbt_session *session, const char *name, const tbt_format **format)
{
    *format = tbt_format_named(name);
    return *format ? TBT_OK
                   : session_fail(session, TBT_BAD_REQUEST,
                                  "there is no format '%s'; 'tbtool --help' lists them", name);
}

tbt_status registry_open_as(struct input *input, const char *name, tbt_reader **reader)
{
    *reader = NULL;
    const tbt_format *format;
    TRY(registry_find(input->session, name, &format));
    return registry_open(input, format, reader);
}
