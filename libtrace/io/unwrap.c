/* Removes a gzip or zstd wrapper. */
#include "libtrace/io/unwrap.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "libtrace/model/loss.h"
#include "libtrace/session/session.h"

enum {
    /* One zstd block. The decoder withholds a step's whole output if the step meets damage. */
    STEP_SIZE = 128 * KIB,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
};

#define GZIP_MAGIC "\x1f\x8b\x08"
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

enum step_result {
    STEP_MORE,
    STEP_MEMBER_END,
    STEP_DAMAGED,
    STEP_TOO_LARGE,
    STEP_OUT_OF_MEMORY,
};

struct unwrap_step {
    struct bytes in;
    uint8_t *out; /* STEP_SIZE bytes */
    size_t consumed;
    size_t produced;
};

struct unwrapper {
    tbt_session *session;
    const char *name;
    ZSTD_DCtx *zstd; /* NULL for gzip */
    size_t zstd_hint;
    z_stream gzip;
    struct buffer supply;
    size_t used; /* of the supply */
    uint64_t consumed;
    uint64_t produced;
    bool hungry;
    bool in_member;
    const char *problem; /* the first */
    struct record loss;
    bool reported;
};

/* A skippable frame, with which pzstd starts its files. */
static bool starts_skippable_frame(struct bytes head)
{
    struct cursor cursor = cursor_over(head, ORDER_LITTLE);
    return (cursor_u32(&cursor) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static bool starts_member(bool is_zstd, struct bytes head)
{
    return is_zstd ? bytes_start_with(head, ZSTD_MAGIC) || starts_skippable_frame(head)
                   : bytes_start_with(head, GZIP_MAGIC);
}

tbt_status unwrapper_open(tbt_session *session, const char *name, struct bytes head,
                          struct unwrapper **unwrapper)
{
    *unwrapper = NULL;
    bool is_zstd = starts_member(true, head);
    if (!is_zstd && !starts_member(false, head))
        return TBT_OK;
    struct unwrapper *made = calloc(1, sizeof *made);
    if (!made)
        return session_out_of_memory(session);
    made->session = session;
    made->name = name;
    buffer_put(&made->supply, head);
    bool ready = is_zstd ? (made->zstd = ZSTD_createDCtx()) != NULL
                         : inflateInit2(&made->gzip, GZIP_WINDOW_BITS) == Z_OK;
    if (!ready || made->supply.failed) {
        unwrapper_free(made);
        return session_out_of_memory(session);
    }
    *unwrapper = made;
    return TBT_OK;
}

void unwrapper_free(struct unwrapper *unwrapper)
{
    if (!unwrapper)
        return;
    ZSTD_freeDCtx(unwrapper->zstd);
    inflateEnd(&unwrapper->gzip);
    buffer_release(&unwrapper->supply);
    free(unwrapper);
}

bool unwrapper_is_hungry(const struct unwrapper *unwrapper)
{
    return unwrapper->hungry;
}

struct buffer *unwrapper_supply(struct unwrapper *unwrapper)
{
    buffer_drop(&unwrapper->supply, unwrapper->used);
    unwrapper->used = 0;
    unwrapper->hungry = false;
    return &unwrapper->supply;
}

static struct bytes unused_supply(const struct unwrapper *unwrapper)
{
    return bytes_after(buffer_bytes(&unwrapper->supply), unwrapper->used);
}

static void consume(struct unwrapper *unwrapper, size_t length)
{
    unwrapper->used += length;
    unwrapper->consumed += length;
}

static void note_problem(struct unwrapper *unwrapper, enum loss_kind kind, const char *problem)
{
    if (unwrapper->problem)
        return;
    unwrapper->problem = problem;
    unwrapper->loss = loss_found(kind, unwrapper->produced, ABSENT);
}

void unwrapper_end(struct unwrapper *unwrapper)
{
    if (unwrapper->in_member || !bytes_are_zero(unused_supply(unwrapper)))
        note_problem(unwrapper, LOSS_TRUNCATED, "is cut short");
}

static enum step_result step_gzip(z_stream *stream, struct unwrap_step *step)
{
    stream->next_in = step->in.data;
    stream->avail_in = (uInt)step->in.length;
    stream->next_out = step->out;
    stream->avail_out = STEP_SIZE;
    int result = inflate(stream, Z_NO_FLUSH);
    step->consumed = step->in.length - stream->avail_in;
    step->produced = STEP_SIZE - stream->avail_out;
    if (result == Z_OK || result == Z_BUF_ERROR)
        return STEP_MORE;
    inflateReset(stream);
    if (result == Z_MEM_ERROR)
        return STEP_OUT_OF_MEMORY;
    return result == Z_STREAM_END ? STEP_MEMBER_END : STEP_DAMAGED;
}

static enum step_result step_zstd(struct unwrapper *unwrapper, struct unwrap_step *step)
{
    /* Feeding no more than the decoder asks for keeps each step to one block. */
    size_t allowed = MAX(unwrapper->zstd_hint, (size_t)1);
    ZSTD_inBuffer in = {step->in.data, MIN(step->in.length, allowed), 0};
    ZSTD_outBuffer out = {step->out, STEP_SIZE, 0};
    size_t result = ZSTD_decompressStream(unwrapper->zstd, &out, &in);
    step->consumed = in.pos;
    step->produced = out.pos;
    unwrapper->zstd_hint = ZSTD_isError(result) ? 0 : result;
    if (!ZSTD_isError(result))
        return result == 0 ? STEP_MEMBER_END : STEP_MORE;
    ZSTD_DCtx_reset(unwrapper->zstd, ZSTD_reset_session_only);
    ZSTD_ErrorCode error = ZSTD_getErrorCode(result);
    if (error == ZSTD_error_memory_allocation)
        return STEP_OUT_OF_MEMORY;
    bool too_large = error == ZSTD_error_frameParameter_windowTooLarge && !unwrapper->produced;
    return too_large ? STEP_TOO_LARGE : STEP_DAMAGED;
}

/* Zeros between members are padding, as from a tape or tar. */
static void find_member(struct unwrapper *unwrapper)
{
    for (struct bytes rest; (rest = unused_supply(unwrapper)).length >= WRAPPER_MAGIC_SIZE;) {
        unwrapper->in_member = starts_member(unwrapper->zstd != NULL, rest);
        if (unwrapper->in_member)
            return;
        if (rest.data[0] != 0)
            note_problem(unwrapper, LOSS_CORRUPT, "is followed by bytes that do not decode");
        consume(unwrapper, 1);
    }
    unwrapper->hungry = true;
}

tbt_status unwrapper_decode(struct unwrapper *unwrapper, struct buffer *out)
{
    tbt_session *session = unwrapper->session;
    if (!unwrapper->in_member) {
        find_member(unwrapper);
        return TBT_OK;
    }
    if (!buffer_reserve(out, STEP_SIZE))
        return session_out_of_memory(session);

    struct unwrap_step step = {.in = unused_supply(unwrapper), .out = out->data + out->length};
    enum step_result result =
        unwrapper->zstd ? step_zstd(unwrapper, &step) : step_gzip(&unwrapper->gzip, &step);
    consume(unwrapper,
            result == STEP_DAMAGED ? MAX(step.consumed, MIN(step.in.length, 1U)) : step.consumed);
    out->length += step.produced;
    unwrapper->produced += step.produced;
    unwrapper->in_member = result == STEP_MORE;
    unwrapper->hungry = step.produced == 0 && unused_supply(unwrapper).length == 0;

    if (result == STEP_DAMAGED)
        note_problem(unwrapper, LOSS_CORRUPT,
                     "is damaged, and may have decoded wrongly for some way before this place");
    if (result == STEP_OUT_OF_MEMORY)
        return session_out_of_memory(session);
    if (result == STEP_TOO_LARGE ||
        (unwrapper->produced > LIMIT_INFLATION_FREE &&
         unwrapper->produced / LIMIT_INFLATION_RATIO > unwrapper->consumed))
        return session_fail(session, TBT_UNUSABLE,
                            "%s: over the limit for decompression (%d times, with a window of 128 "
                            "MiB); decompress it first",
                            unwrapper->name, LIMIT_INFLATION_RATIO);
    return TBT_OK;
}

void unwrapper_report(struct unwrapper *unwrapper, tbt_batch *batch)
{
    if (!unwrapper->problem || unwrapper->reported)
        return;
    unwrapper->reported = true;
    unwrapper->loss.loss.file = catalog_intern_text(batch->session->catalog, unwrapper->name);
    batch_add_loss(batch, unwrapper->loss, "the %s wrapper %s", unwrapper->zstd ? "zstd" : "gzip",
                   unwrapper->problem);
}
