/* The table of formats, and the choice among them. */
#include "formats/registry.h"

#include <pthread.h>
#include <stdio.h>

#include "libtrace/base/words.h"
#include "libtrace/pipeline/foreign.h"

static const tbt_format *const formats[] = {
    &tb_format,
    &vtune_perf_format,
    &perf_format,
    &vtune_format,
    &tb6_format,
    &oprofile_format,
    &opreport_format,
    &gperftools_format,
    &xml_format,
    &amplxe_format,
    &trace_json_format,
    &pprof_format,
    &pprof_text_format,
    &perf_script_format,
    &folded_format,
    &cpuprofile_format,
    &speedscope_format,
    &firefox_format,
    &svg_format,
    &csv_format,
    &perfetto_format,
    &jfr_format,
    &vtune_database_format,
    &vtune_trace_format,
};

enum {
    LONGEST_EXTENSION = 32
};

/* Each format once more for each compression. Whatever takes a format thereby names, measures and
 * writes compressed files too. The table is filled once, and never changes after that. */
static struct format_variant {
    tbt_format format;
    char extension[LONGEST_EXTENSION];
} variants[COUNT_OF(formats)][COMPRESSION_COUNT];

static void fill_variants(void)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        for (enum compression kind = COMPRESSION_GZIP;
             formats[i]->writer && kind < COMPRESSION_COUNT; kind++) {
            struct format_variant *variant = &variants[i][kind];
            snprintf(variant->extension, sizeof variant->extension, "%s%s",
                     formats[i]->extensions[0], compression_ending(kind));
            variant->format = *formats[i];
            variant->format.extensions[0] = variant->extension;
            variant->format.flags |= FORMAT_BINARY;
            variant->format.compression = kind;
            variant->format.plain = formats[i];
        }
    }
}

/* A format that has this compression of its own, as pprof has gzip, does not get it twice. */
static const tbt_format *compressed(const tbt_format *format, enum compression kind)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!format || !format->writer ||
        bytes_end_with(bytes_of_text(format->extensions[0]), compression_ending(kind)))
        return format;
    pthread_once(&once, fill_variants);
    size_t index = 0;
    while (formats[index] != format)
        index++;
    return &variants[index][kind].format;
}

/* Takes .gz or .zst off the end of a name. */
static enum compression cut_compression(struct bytes *name)
{
    for (enum compression kind = COMPRESSION_GZIP; kind < COMPRESSION_COUNT; kind++) {
        if (bytes_end_with(*name, compression_ending(kind))) {
            name->length -= strlen(compression_ending(kind));
            return kind;
        }
    }
    return COMPRESSION_NONE;
}

const tbt_format *tbt_format_at(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

const tbt_format *tbt_format_named(const char *name)
{
    struct bytes plain = bytes_of_text(name);
    enum compression kind = cut_compression(&plain);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (words_equal(plain, formats[i]->name))
            return compressed(formats[i], kind);
    }
    return NULL;
}

const tbt_format *tbt_format_of_path(const char *path)
{
    struct bytes name = bytes_of_text(path);
    const tbt_format *format = format_by_extension(formats, COUNT_OF(formats), name);
    if (format)
        return format;
    enum compression kind = cut_compression(&name);
    return compressed(format_by_extension(formats, COUNT_OF(formats), name), kind);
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
        if (rounds[i].least < BID_CERTAIN && foreign_by_signature(head))
            return NULL;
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
    struct bytes head = input_peek(input, 64 * KIB);
    const struct foreign_format *foreign = foreign_by_signature(head);
    if (!foreign && head.length)
        foreign = foreign_by_guess(head, input->name);
    if (foreign)
        return foreign_refuse(session, input->name, foreign);
    if (head.length)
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
    /* A file of a result may turn out to be read by another format. */
    if (!(*reader)->format || format != &vtune_perf_format)
        (*reader)->format = format;
    (*reader)->name = input->name;
    return TBT_OK;
}

tbt_status registry_find(tbt_session *session, const char *name, const tbt_format **format)
{
    *format = tbt_format_named(name);
    if (*format && (*format)->plain)
        *format = (*format)->plain;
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

tbt_status registry_open_directory_as(tbt_session *session, const char *path, const char *name,
                                      tbt_reader **reader)
{
    *reader = NULL;
    const tbt_format *format;
    TRY(registry_find(session, name, &format));
    tbt_status status = format->open_directory(session, path, reader);
    if (status != TBT_OK) {
        tbt_reader_free(*reader);
        *reader = NULL;
        return status;
    }
    (*reader)->format = format;
    (*reader)->name = catalog_keep_text(session->catalog, path);
    return TBT_OK;
}

const tbt_format *registry_whole_of(const tbt_format *format, const char *path)
{
    bool is_part =
        format != &vtune_perf_format && bytes_start_with(bytes_of_text(format->name), "vtune-");
    return is_part && vtune_format.bid_directory(path) == BID_LIKELY ? &vtune_format : format;
}
