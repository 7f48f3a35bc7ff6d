/* Each kind of text transfer leaves a mark that binary data never has by chance. */
#include "formats/perf/repair/transfer.h"

#include <unistd.h>

#include "formats/perf/repair/guess.h"
#include "formats/perf/repair/header_reader.h"
#include "formats/perf/repair/walker.h"
#include "libtrace/io/file.h"
#include "libtrace/io/temporary.h"
#include "libtrace/model/loss.h"

enum {
    EXAMINED_SIZE = 256 * KIB,
    CONVINCING_COUNT = 8,
};

enum mangling {
    MANGLING_NONE,
    MANGLING_RETURNS, /* LF became CR LF */
    MANGLING_UTF8,    /* each byte was taken for a Latin-1 character */
};

struct byte_census {
    size_t feeds;
    size_t bare_feeds; /* without a return before them */
    size_t high;       /* bytes above 127 */
    size_t in_pairs;   /* those of them that spell a Latin-1 character in UTF-8 */
    size_t replaced;   /* U+FFFD */
    size_t all_ones;
};

static bool starts_pair(enum mangling mangling, struct bytes bytes)
{
    if (bytes.length < 2)
        return false;
    return mangling == MANGLING_RETURNS
               ? bytes.data[0] == '\r' && bytes.data[1] == '\n'
               : (bytes.data[0] & 0xfe) == 0xc2 && (bytes.data[1] & 0xc0) == 0x80;
}

/* It stops as soon as the bytes have proved to be binary. */
static struct byte_census take_census(struct bytes bytes)
{
    struct byte_census census = {0};
    for (size_t i = 0; i < bytes.length && !(census.bare_feeds && census.all_ones); i++) {
        uint8_t byte = bytes.data[i];
        census.feeds += byte == '\n';
        census.bare_feeds += byte == '\n' && (i == 0 || bytes.data[i - 1] != '\r');
        if (byte < 0x80)
            continue;
        census.high++;
        census.in_pairs += starts_pair(MANGLING_UTF8, bytes_after(bytes, i)) ? 2 : 0;
        census.replaced += bytes_start_with(bytes_after(bytes, i), "\xef\xbf\xbd");
        census.all_ones += byte == 0xff;
    }
    return census;
}

/* Gives how many bytes it has used. It leaves the last, which may begin a pair, if there are more.
 */
static size_t undo(enum mangling mangling, struct bytes bytes, struct buffer *out)
{
    size_t used = 0;
    while (used + (bytes.length > 1) < bytes.length) {
        const uint8_t *next = bytes.data + used;
        bool is_pair = starts_pair(mangling, bytes_after(bytes, used));
        buffer_put_u8(out, !is_pair ? next[0]
                           : mangling == MANGLING_RETURNS
                               ? next[1]
                               : (uint8_t)(next[0] << 6 | (next[1] & 0x3f)));
        used += 1 + is_pair;
    }
    return used;
}

static bool reads_better_undone(tbt_session *session, enum mangling mangling, struct bytes head,
                                enum byte_order order)
{
    struct buffer undone = {0};
    size_t used = undo(mangling, head, &undone);
    buffer_put(&undone, bytes_after(head, used));
    if (undone.failed)
        session_out_of_memory(session);
    bool is_better = longest_row(buffer_bytes(&undone), order) > longest_row(head, order);
    buffer_release(&undone);
    return is_better;
}

static tbt_status copy_undone(struct input *input, enum mangling mangling, int descriptor)
{
    struct buffer undone = {0};
    tbt_status status = TBT_OK;
    for (struct bytes some; status == TBT_OK && (some = input_peek(input, 2)).length;) {
        undone.length = 0;
        input_take(input, undo(mangling, some, &undone));
        if (undone.failed)
            status = session_out_of_memory(input->session);
        else if (!file_write(descriptor, buffer_bytes(&undone)))
            status = temporary_fail(input->session);
    }
    buffer_release(&undone);
    return status;
}

static tbt_status restore(struct input *input, enum mangling mangling, struct input **restored)
{
    int descriptor;
    TRY(temporary_open(input->session, &descriptor));
    tbt_status status = copy_undone(input, mangling, descriptor);
    if (status == TBT_OK && lseek(descriptor, 0, SEEK_SET) != 0)
        status = temporary_fail(input->session);
    if (status == TBT_OK)
        return input_adopt(input->session, input->name, descriptor, restored);
    close(descriptor);
    return status;
}

static bool holds(struct bytes bytes, struct bytes part)
{
    return memmem(bytes.data, bytes.length, part.data, part.length) != NULL;
}

bool is_widened_recording(struct bytes head)
{
    static const char start[] = "\xff\xfeP\0E\0R\0F\0I\0L\0E";
    return bytes_equal(bytes_head(head, sizeof start), bytes_of(start, sizeof start));
}

static const char *lasting_harm(struct bytes head, const struct byte_census *census)
{
    if (census->all_ones == 0 && census->replaced >= CONVINCING_COUNT)
        return "replaced the bytes that are not UTF-8";
    /* That is what becomes of kernel addresses, and of the pid -1. */
    if (census->high == 0 && holds(head, bytes_of_text("\x7f\x7f\x7f\x7f")))
        return "cleared the top bit of every byte";
    return is_widened_recording(head) ? "turned it into UTF-16" : NULL;
}

static void report(tbt_batch *losses, const char *change, bool is_undone)
{
    struct record loss = loss_found(is_undone ? LOSS_STRAY : LOSS_CORRUPT, ABSENT, ABSENT);
    loss.loss.samples = is_undone ? 0 : ABSENT;
    batch_add_loss(losses, loss, "a text-mode transfer has turned %s; %s", change,
                   is_undone ? "that was undone, and offsets count the restored bytes"
                             : "that cannot be undone, and has altered samples");
}

/* MMAP2 is type 10, a line feed. This is its header for a user's mapping, with a return instead. */
static bool has_returns_for_feeds(struct bytes head, const struct byte_census *census)
{
    static const char header[] = "\r\0\0\0\2";
    return census->feeds == 0 && holds(head, bytes_of(header, sizeof header - 1)) &&
           holds(head, bytes_of_text("[vdso]"));
}

tbt_status transfer_undo(struct input *input, struct input **restored, tbt_batch *losses)
{
    *restored = NULL;
    enum byte_order order;
    struct bytes head = input_peek(input, PIPE_HEADER_SIZE);
    if (!starts_with_magic(head, &order) && !is_widened_recording(head))
        return TBT_OK;
    head = header_look_ahead(input, order, EXAMINED_SIZE);
    struct byte_census census = take_census(head);
    const char *harm = lasting_harm(head, &census);
    if (harm)
        return session_fail(input->session, TBT_UNUSABLE,
                            "%s: a text-mode transfer has %s, which cannot be undone; copy the "
                            "recording again, as binary",
                            input->name, harm);
    if (has_returns_for_feeds(head, &census))
        report(losses, "each LF into CR", false);

    enum mangling mangling = MANGLING_NONE;
    if (census.in_pairs >= CONVINCING_COUNT && census.in_pairs + 1 >= census.high)
        mangling = MANGLING_UTF8;
    else if (census.feeds > 0 && census.bare_feeds == 0)
        mangling = MANGLING_RETURNS;
    if (mangling == MANGLING_NONE || !reads_better_undone(input->session, mangling, head, order))
        return TBT_OK;
    report(losses, mangling == MANGLING_UTF8 ? "its bytes into UTF-8" : "each LF into CR LF", true);
    return restore(input, mangling, restored);
}
