/* A sequence keeps its tables across damage. Telling Perfetto of the loss instead would make it
 * skip all of the sequence up to its next reset. */
#include "formats/perfetto/reading/damage.h"

#include "formats/perfetto/reading/scout.h"
#include "formats/perfetto/reading/unpack.h"
#include "libtrace/model/loss.h"

enum {
    SEARCH_STEP = 4 * MIB, /* as much again is in sight, for the packets that start in it */
    TELLING_ZEROS = 512,
};

/* Other payloads may hold columns or images, in which zeros mean nothing. */
static bool is_mostly_text(unsigned field)
{
    static const unsigned fields[] = {
        PACKET_PROCESS_TREE, PACKET_CHROME_EVENTS, PACKET_LOG, 33, 47, 72};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i] == field)
            return true;
    }
    return false;
}

bool packet_is_zeroed(const struct packet *packet, struct bytes after)
{
    static const uint8_t zeros[TELLING_ZEROS];
    struct bytes bytes = packet->framed;
    if (bytes.data[bytes.length - 1] == 0 && after.length && after.data[0] == 0)
        return true;
    return bytes.length > TELLING_ZEROS && is_mostly_text(packet->payload_field) &&
           memmem(bytes.data, bytes.length, zeros, sizeof zeros);
}

static struct record loss_here(const struct perfetto_reader *reader, enum loss_kind kind,
                               uint64_t offset, uint64_t length)
{
    struct record loss = loss_found(kind, offset, length);
    loss.run = reader->names.run;
    loss.time = reader->latest ? reader->latest : ABSENT;
    return loss;
}

/* Packets stand in stretches of one sequence, so the one before the damage has likely lost some. */
static void add_loss(struct perfetto_reader *reader, struct record loss, const char *cause)
{
    size_t uncertain = 0;
    ARRAY_EACH(entry, &reader->sequences) {
        struct sequence *sequence = *entry;
        uncertain += clocks_is_incremental(&reader->clocks, sequence->scope, sequence->clock) ||
                     sequence->thread.descriptor.length;
        if (sequence->standing == STANDING_DROPPED) {
            sequence_forget_entries(sequence);
            sequence->standing = STANDING_UNKNOWN;
        }
    }
    reader->has_damage = reader->clocks.may_guess = true;
    if (uncertain && reader->sequence && loss.loss.kind != LOSS_TRUNCATED)
        batch_add_loss(reader->batch, loss,
                       "%s; times after it are uncertain on %zu sequence%s of deltas, most likely "
                       "on number %u: each may "
                       "be too early until its next clock snapshot",
                       cause, uncertain, uncertain == 1 ? "" : "s",
                       (unsigned)reader->sequence->scope.sequence);
    else
        batch_add_loss(reader->batch, loss, "%s", cause);
    scout_after_damage(reader);
}

/* What a compressed packet had before it was cut off is sound. */
static void unpack_cut_packet(struct perfetto_reader *reader, struct bytes rest)
{
    struct cursor cursor = cursor_over(rest, ORDER_LITTLE);
    cursor_u8(&cursor);
    cursor_varint(&cursor);
    uint64_t field = cursor_varint(&cursor) >> WIRE_TYPE_BITS;
    cursor_varint(&cursor);
    if (cursor.failed || (field != PACKET_ZLIB && field != PACKET_ZSTD))
        return;
    packets_unpack((unsigned)field, cursor_rest(&cursor), &reader->inner);
    reader->inner_taken = 0;
    reader->inner_is_cut = true;
}

void pass_damage(struct perfetto_reader *reader)
{
    struct input *input = reader->input;
    uint64_t start = input->offset;
    struct bytes window = input_peek(input, 2 * SEARCH_STEP);
    if (!window.data)
        return;
    size_t claimed = packet_size(window);
    bool may_be_cut = claimed > window.length ||
                      (!claimed && window.length < PACKET_HEAD_SIZE && window.data[0] == '\n');
    bool has_zeros = false;
    for (size_t from = 1; window.length; from = 0, window = input_peek(input, 2 * SEARCH_STEP)) {
        window = bytes_head(window, 2 * SEARCH_STEP);
        size_t reach = window.length < 2 * SEARCH_STEP ? window.length : SEARCH_STEP;
        size_t found = from + packets_find(bytes_after(window, from), reach - from);
        if (may_be_cut && from && found == window.length)
            unpack_cut_packet(reader, window);
        if (found)
            has_zeros = memmem(window.data, found, "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 16) != NULL;
        input_take(input, found);
        if (found < reach)
            break;
    }
    bool is_at_end = !input_peek(input, 1).length;
    enum loss_kind kind = is_at_end && may_be_cut ? LOSS_TRUNCATED
                          : has_zeros             ? LOSS_ZEROED
                                                  : LOSS_CORRUPT;
    add_loss(reader, loss_here(reader, kind, start, input->offset - start),
             kind == LOSS_TRUNCATED ? "the file ends inside a packet"
             : start == 0           ? "the file does not start with a packet"
             : kind == LOSS_ZEROED  ? "zeros stand in place of packets"
                                    : "packets do not decode");
}

void pass_inner_damage(struct perfetto_reader *reader)
{
    struct bytes rest = bytes_after(buffer_bytes(&reader->inner), reader->inner_taken + 1);
    reader->inner_taken +=
        1 + (reader->inner_is_cut ? rest.length : packets_find(rest, rest.length));
    reader->inner_taken = MIN(reader->inner_taken, reader->inner.length);
    if (!reader->inner_is_cut)
        add_loss(reader,
                 loss_here(reader, LOSS_CORRUPT, reader->inner_offset,
                           reader->input->offset - reader->inner_offset),
                 "compressed packets do not decode");
}

void note_missing_start(struct perfetto_reader *reader)
{
    add_loss(reader, loss_here(reader, LOSS_MISSING, reader->input->offset, ABSENT),
             "the start of a sequence is missing, with its names");
}

void note_counted_losses(struct perfetto_reader *reader)
{
    struct record loss = loss_found(LOSS_MISSING, ABSENT, ABSENT);
    loss.run = reader->names.run;
    loss.loss.samples = 0;
    if (reader->clocks.guessed)
        batch_add_loss(reader->batch, loss,
                       "the snapshot that relates clock %u to the trace's was lost, so times on it "
                       "are uncertain: they are taken as they are",
                       (unsigned)reader->clocks.guessed);
    loss.loss.samples = reader->unplaced;
    if (reader->unplaced)
        batch_add_loss(reader->batch, loss,
                       "intact packets cannot be placed in time, as their clock was lost");
    loss.loss.kind = LOSS_OVERRUN;
    loss.loss.origin = LOSS_RECORDER;
    loss.loss.samples = reader->dropped;
    if (reader->dropped)
        batch_add_loss(reader->batch, loss, "packets lean on others that the recorder lost");
}
