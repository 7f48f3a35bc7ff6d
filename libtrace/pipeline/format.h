/* What a format gives the pipeline. formats/registry.c lists them all. */
#ifndef LIBTRACE_PIPELINE_FORMAT_H
#define LIBTRACE_PIPELINE_FORMAT_H

#include "libtrace/io/input.h"
#include "libtrace/pipeline/reader.h"
#include "libtrace/pipeline/writer.h"

/* The highest bid gets the input; among equals, the first in the registry. */
enum bid {
    BID_NONE,
    BID_REMAINS, /* only the name, or what looks like this format with its start destroyed */
    BID_LIKELY,
    BID_CERTAIN, /* a magic number: no more of the input is waited for */
};

enum format_flag {
    FORMAT_BINARY = 1 << 0,     /* never written to a terminal */
    FORMAT_CHECKSUMS = 1 << 1,  /* without them, only its structure can be verified */
    FORMAT_NO_SAMPLES = 1 << 2, /* metadata alone */

    /* What its writer can hold. */
    FORMAT_FRACTIONS = 1 << 3,
    FORMAT_NEGATIVES = 1 << 4,
    FORMAT_LABELS = 1 << 5,
    FORMAT_ALL_RECORDS = 1 << 6, /* it holds the native records of other formats */
};

struct change_graph;

struct tbt_format {
    const char *name;
    const char *extensions[2]; /* new files get the first */
    unsigned flags;

    /* All the rest is optional. `head` is the start of the input, and may end anywhere: first what
     * has arrived, then 64 KiB, then 16 MiB if nobody has bid. `name` is the file's. */
    enum bid (*bid)(struct bytes head, const char *name);

    /* The reader borrows the input. What is left in `*reader` after a failure is freed. */
    tbt_status (*open)(struct input *input, tbt_reader **reader);

    enum bid (*bid_directory)(const char *path);
    tbt_status (*open_directory)(tbt_session *session, const char *path, tbt_reader **reader);
    /* Optional. Whether that reads a file of this name, where it reads only some. */
    bool (*reads_member)(const char *name);

    /* For a format that describes the samples of others: adds a stage that names the frames of
     * `*reader`, which reads the result at `path`. Where that has no such file, it does nothing. */
    tbt_status (*name_samples)(const char *path, tbt_reader **reader);

    /* Whether two inputs are copies of one file; and the reader of the union of such. */
    bool (*are_copies)(struct input *one, struct input *other);
    tbt_status (*open_copies)(struct input *const *inputs, size_t count, tbt_reader **reader);

    /* For a writer of JSON: appends the arguments in a row's source bytes, each as a member after a
     * comma. Gives whether the row has more than that to say. */
    bool (*put_arguments)(const tbt_batch *batch, const struct sample *row, struct buffer *out);

    /* Appends a picture of a comparison to the output. */
    tbt_status (*draw_changes)(const struct change_graph *graph, struct output *output);

    const struct writer_ops *writer;
    unsigned writer_needs; /* stream traits */

    /* Set only in the registry's compressed variants of a format, such as folded.gz. */
    enum compression compression;
    const tbt_format *plain;
};

/* The format with the longest extension that the path ends in, or NULL. */
const tbt_format *format_by_extension(const tbt_format *const *formats, size_t count,
                                      struct bytes path);

/* Fails unless the format, which may be NULL, has a writer. */
TBT_MUST_CHECK tbt_status format_require_writable(tbt_session *session, const tbt_format *format);

/* Takes over `output`, even when it fails. */
TBT_MUST_CHECK tbt_status writer_open_on(const tbt_format *format, struct output *output,
                                         tbt_writer **writer);

#endif
