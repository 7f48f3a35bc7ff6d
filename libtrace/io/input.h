/* A file or pipe as a stream of bytes that can be looked at before they are taken.
 *
 * A gzip or zstd wrapper is removed unseen. A failure to read fails the session and looks like the
 * end of the input, so a reader needs no checks of its own: the pipeline reports the failure. */
#ifndef LIBTRACE_IO_INPUT_H
#define LIBTRACE_IO_INPUT_H

#include "libtrace/model/batch.h"
#include "libtrace/session/session.h"

#define STANDARD_INPUT_NAME "standard input"

struct unwrapper;

struct input {
    tbt_session *session;
    const char *name; /* for messages; lives as long as the session */
    uint64_t offset;  /* of the next byte */
    uint64_t size;    /* ABSENT unless the input can seek */
    bool is_pipe;     /* so it may stall, and cannot be read again */

    /* The rest is private. */
    int descriptor;
    uint64_t base; /* where in the file the input starts */
    struct buffer window;
    size_t taken; /* from the window */
    size_t read_size;
    bool ended;
    bool is_spooled;
    unsigned waited_ms;
    struct unwrapper *unwrapper;
};

/* "-" is standard input. A path that came from an input must be a regular file: use the second. */
TBT_MUST_CHECK tbt_status input_open(tbt_session *session, const char *path, struct input **input);
TBT_MUST_CHECK tbt_status input_open_regular(tbt_session *session, const char *path,
                                             struct input **input);
/* Takes over the descriptor, even when it fails. With -1, errno is the cause of the failure. */
TBT_MUST_CHECK tbt_status input_adopt(tbt_session *session, const char *name, int descriptor,
                                      struct input **input);
void input_free(struct input *input);

void input_fill(struct input *input, size_t wanted);

/* What is buffered, until the next call that reads. */
static inline struct bytes input_buffered(const struct input *input)
{
    return bytes_after(buffer_bytes(&input->window), input->taken);
}

/* The same, after reading until it has at least `wanted` bytes or the input ends. */
static inline struct bytes input_peek(struct input *input, size_t wanted)
{
    if (input->window.length - input->taken < wanted)
        input_fill(input, wanted);
    return input_buffered(input);
}

/* Moves past bytes that have been peeked at. They stay valid until the next call that reads. */
static inline void input_take(struct input *input, size_t length)
{
    input->taken += length;
    input->offset += length;
}

/* Whether a pipe has kept data waiting for so long that the reader should pass on what it holds,
 * with BATCH_FLUSH, before it peeks at `wanted` bytes. True once for each such wait. */
bool input_stalls(struct input *input, size_t wanted);

/* Copies the rest of a pipe or wrapped file to a temporary file, so that it has a size and can
 * seek. Call it before taking anything. */
TBT_MUST_CHECK tbt_status input_make_seekable(struct input *input);
void input_seek(struct input *input, uint64_t offset);

/* Seeks, and takes at most `length` bytes. */
struct bytes input_read_at(struct input *input, uint64_t offset, size_t length);

/* Peeks at all that is left, which must not exceed LIMIT_DOCUMENT_SIZE. */
TBT_MUST_CHECK tbt_status input_peek_all(struct input *input, struct bytes *all);

static inline bool input_is_wrapped(const struct input *input)
{
    return input->unwrapper != NULL;
}

/* Adds a loss, once, if the wrapper has turned out cut or damaged. */
void input_report_wrapper(struct input *input, tbt_batch *batch);

#endif
