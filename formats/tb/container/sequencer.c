/* Puts chunks back in order, and accounts for damage. */
#include "formats/tb/container/sequencer.h"

#include "libtrace/model/loss.h"

enum {
    NOT_FOUND = -1,
    ZEROED_FROM = 256, /* zeros in a row, which compressed data does not have */
    MOST_USED = 96 * MIB,
};

void sequencer_release(struct sequencer *sequencer)
{
    chunk_pool_release(&sequencer->pool);
    chunk_list_release(&sequencer->used);
}

static void begin_member(struct sequencer *sequencer, uint64_t id, uint64_t input_offset)
{
    sequencer->member = (struct member){.id = id,
                                        .is_linked = true,
                                        .time = ABSENT,
                                        .resumed_at = ABSENT,
                                        .input_offset = input_offset};
    sequencer->is_in_member = sequencer->has_had_member = true;
    chunk_list_clear(&sequencer->used);
}

void sequencer_confine(struct sequencer *sequencer, uint64_t file_id,
                       const struct segment_entry *first, const struct segment_entry *end)
{
    struct scanner *scanner = sequencer->pool.scanners.items;
    input_seek(scanner->input, first->offset);
    begin_member(sequencer, file_id, first->offset);
    sequencer->member.next = (struct position){first->sequence, first->offset, first->ordinal};
    sequencer->member.is_linked = false;
    if (end) {
        scanner->end = end->offset;
        sequencer->last_sequence = end->sequence;
    }
}

static struct record loss_in(const struct input *input, enum loss_kind kind, uint64_t offset,
                             uint64_t length)
{
    struct record loss = loss_found(kind, offset, length);
    loss.loss.file = catalog_intern_text(input->session->catalog, input->name);
    loss.loss.samples = 0;
    loss.loss.repaired = true;
    return loss;
}

static struct record loss_of_debris(const struct input *input, uint64_t end, struct debris debris,
                                    uint64_t missing)
{
    enum loss_kind kind = debris.longest_zeros >= ZEROED_FROM ? LOSS_ZEROED : LOSS_CORRUPT;
    if (missing == 0 || debris.length == 0)
        kind = missing ? LOSS_MISSING : LOSS_STRAY;
    return loss_in(input, kind, end - debris.length, debris.length ? debris.length : missing);
}

/* Closes the gap, if there is one, at a chunk that was found in the input. */
static void report_gap(struct member *member, const struct chunk *chunk, tbt_batch *losses)
{
    struct gap gap = member->gap;
    member->gap = (struct gap){0};
    if (gap.length == 0 && chunk->before.length == 0)
        return;
    struct record loss =
        loss_of_debris(chunk->input, chunk->input_offset, chunk->before, gap.length);
    const char *detail = gap.length == 0   ? "these bytes are no part of the file"
                         : gap.has_rebuilt ? "chunks were rebuilt from parity"
                                           : "only parity, restated names or the index stood here";
    if (gap.has_lost_data) {
        detail = "chunks are lost, beyond what parity can repair";
        loss.loss.samples = gap.lost_samples;
        loss.loss.repaired = false;
        loss.time = gap.time;
        loss.loss.end_time = chunk->header.time.first;
    }
    batch_add_loss(losses, loss, "%s", detail);
}

/* Throws out a duplicate or a foreign chunk. Several in a row make one loss. */
static void discard(struct sequencer *sequencer, size_t index, tbt_batch *losses)
{
    struct chunk chunk = chunk_list_take(&sequencer->pool.chunks, index);
    buffer_release(&chunk.bytes);
    bool is_duplicate = sequencer->has_had_member && chunk.header.file_id == sequencer->member.id;
    if (!chunk.input)
        return;
    if (is_duplicate && sequencer->pool.scanners.count > 1) {
        if (chunk.before.length && chunk.header.sequence != sequencer->member.resumed_at)
            batch_add_loss(losses, loss_of_debris(chunk.input, chunk.input_offset, chunk.before, 1),
                           "another copy has these chunks");
        return;
    }
    struct record loss = loss_in(chunk.input, is_duplicate ? LOSS_DUPLICATE : LOSS_FOREIGN,
                                 chunk.input_offset - chunk.before.length,
                                 chunk.before.length + chunk_size(&chunk.header));
    struct record *last = losses->records.count ? ARRAY_LAST(&losses->records) : NULL;
    if (last && last->kind == RECORD_LOSS && last->loss.kind == loss.loss.kind &&
        last->loss.offset + last->loss.length == loss.loss.offset)
        last->loss.length += loss.loss.length;
    else
        batch_add_loss(losses, loss,
                       is_duplicate ? "chunks stand here a second time, and were left out"
                                    : "chunks of another file stand here, and were left out");
}

/* How many of the pool's chunks can be the member's: the same file may follow it once more. */
static size_t member_extent(const struct sequencer *sequencer)
{
    const struct chunk *chunks = sequencer->pool.chunks.of.items;
    size_t count = sequencer->pool.chunks.of.count;
    for (size_t i = 1; i < count && sequencer->pool.scanners.count == 1; i++) {
        if (chunks[i - 1].header.kind == CHUNK_FOOTER &&
            chunks[i - 1].header.file_id == sequencer->member.id &&
            chunks[i].header.file_id == sequencer->member.id && chunks[i].header.sequence == 0 &&
            chunks[i].input)
            return i;
    }
    return count;
}

/* The member's earliest chunk that is still to come. One that claims the next place, but does not
 * link to the last, is from a file that only began like this one. */
static ptrdiff_t find_earliest(const struct sequencer *sequencer)
{
    const struct member *member = &sequencer->member;
    const struct chunk *chunks = sequencer->pool.chunks.of.items;
    size_t extent = member_extent(sequencer);
    ptrdiff_t best = NOT_FOUND;
    for (size_t i = 0; i < sequencer->pool.chunks.of.count; i++) {
        const struct chunk_header *header = &chunks[i].header;
        bool claims_next = header->sequence == member->next.sequence;
        if ((i >= extent && chunks[i].input) || header->file_id != member->id ||
            header->sequence < member->next.sequence || header->ordinal < member->next.ordinal ||
            chunk_file_offset(header) < member->next.offset ||
            (claims_next && member->is_linked && header->previous_checksum != member->checksum))
            continue;
        if (claims_next)
            return (ptrdiff_t)i;
        if (best == NOT_FOUND || header->sequence < chunks[best].header.sequence)
            best = (ptrdiff_t)i;
    }
    return best;
}

static bool is_next(const struct sequencer *sequencer, ptrdiff_t index)
{
    return index != NOT_FOUND && sequencer->pool.chunks.of.items[index].header.sequence ==
                                     sequencer->member.next.sequence;
}

/* Tries the first parity that is still to come: it is that of the gap's end. */
static bool repair(struct sequencer *sequencer)
{
    struct member *member = &sequencer->member;
    const struct chunk *parity = NULL;
    ARRAY_EACH(chunk, &sequencer->pool.chunks.of) {
        const struct chunk_header *header = &chunk->header;
        if (header->kind == CHUNK_PARITY && header->file_id == member->id &&
            header->sequence >= member->next.sequence &&
            (!parity || header->sequence < parity->header.sequence))
            parity = chunk;
    }
    if (!parity || parity->header.segment + 1 == member->tried_segment)
        return false;
    member->tried_segment = parity->header.segment + 1;
    return chunk_pool_repair(&sequencer->pool, (size_t)(parity - sequencer->pool.chunks.of.items),
                             &sequencer->used);
}

/* How many of the chunks between the member's last and this one hold no data: a restatement and a
 * parity end each segment. */
static uint64_t count_dispensable(const struct member *member, const struct chunk_header *header)
{
    if (member->is_closing)
        return UINT64_MAX;
    if (header->kind == CHUNK_PARITY)
        return 1;
    if (header->segment <= member->segment || header->offset > 0)
        return 0;
    return member->kind == CHUNK_DATA ? 2 : member->kind == CHUNK_RESTATEMENT;
}

static void note_gap(struct member *member, const struct chunk *chunk, struct delivery *delivery)
{
    const struct chunk_header *header = &chunk->header;
    struct gap *gap = &member->gap;
    gap->time = gap->length ? gap->time : member->time;
    gap->length +=
        chunk_file_offset(header) - member->next.offset + (chunk->input ? 0 : chunk->bytes.length);
    gap->has_rebuilt |= !chunk->input;
    uint64_t missing = header->sequence - member->next.sequence;
    if (missing == 0)
        return;
    gap->length = MAX(gap->length, 1U);
    if (missing <= count_dispensable(member, header) && header->ordinal == member->next.ordinal)
        return;
    gap->lost_samples += header->ordinal - member->next.ordinal;
    gap->has_lost_data = delivery->follows_loss = true;
    member->resumed_at = header->sequence;
}

/* What arrived before the chunk and is not still to come has no place in the file. */
static size_t discard_passed(struct sequencer *sequencer, size_t index, tbt_batch *losses)
{
    const struct chunk *chunks = sequencer->pool.chunks.of.items;
    const struct input *input = chunks[index].input;
    uint64_t sequence = chunks[index].header.sequence;
    for (size_t i = 0; input && i < index;) {
        bool is_own = chunks[i].header.file_id == sequencer->member.id;
        if (is_own ? chunks[i].header.sequence > sequence : chunks[i].input != input) {
            i++;
            continue;
        }
        discard(sequencer, i, losses);
        index--;
    }
    return index;
}

static void deliver(struct sequencer *sequencer, size_t index, struct delivery *delivery,
                    tbt_batch *losses)
{
    struct member *member = &sequencer->member;
    struct chunk chunk =
        chunk_list_take(&sequencer->pool.chunks, discard_passed(sequencer, index, losses));
    const struct chunk_header *header = &chunk.header;
    note_gap(member, &chunk, delivery);
    if (chunk.input) {
        report_gap(member, &chunk, losses);
        if (chunk.input == member->input && chunk.input_offset < member->input_offset)
            batch_add_loss(
                losses,
                loss_in(chunk.input, LOSS_REORDERED, chunk.input_offset, chunk.bytes.length),
                "chunks are out of order, and were put back");
        member->input = chunk.input;
        member->input_offset = chunk.input_offset + chunk.bytes.length;
    }
    if (header->segment != member->segment || sequencer->used.size > MOST_USED)
        chunk_list_clear(&sequencer->used);
    member->next =
        (struct position){header->sequence + 1, chunk_file_offset(header) + chunk.bytes.length,
                          header->ordinal + header->samples};
    member->is_linked = true;
    member->checksum = header->checksum;
    member->segment = header->segment;
    member->kind = header->kind;
    member->size += chunk.bytes.length;
    member->time = header->time.last == ABSENT ? member->time : header->time.last;
    member->is_closing |= (header->flags & CHUNK_CLOSING) != 0;
    sequencer->is_in_member =
        header->kind != CHUNK_FOOTER && member->next.sequence != sequencer->last_sequence;
    chunk_list_add(&sequencer->used, &chunk, sequencer->pool.session);
    delivery->chunk =
        sequencer->pool.session->status == TBT_OK ? ARRAY_LAST(&sequencer->used.of) : NULL;
}

/* With no whole chunk between a hole and the cut, both are in the last debris. This reports the
 * hole, if there is one, and gives the length of the debris up to its end. */
static uint64_t report_last_hole(const struct member *member, const struct input *input,
                                 struct debris debris, tbt_batch *losses)
{
    uint64_t start = 0;
    uint64_t end = debris.stump && debris.stump < debris.length ? debris.length - debris.stump : 0;
    bool is_zeroed = debris.longest_zeros >= ZEROED_FROM && debris.zeros_end < debris.length;
    if (end == 0 && is_zeroed && !member->is_closing) {
        start = debris.zeros_end - debris.longest_zeros;
        end = debris.zeros_end;
    }
    if (end == 0)
        return 0;
    struct record loss = loss_in(input, is_zeroed ? LOSS_ZEROED : LOSS_CORRUPT,
                                 member->input_offset + start, end - start);
    if (!member->is_closing) {
        loss.loss.samples = ABSENT;
        loss.loss.repaired = false;
        loss.time = member->time;
    }
    batch_add_loss(losses, loss,
                   member->is_closing ? "only parity, restated names or the index stood here"
                                      : "chunks are damaged, and their parity is missing");
    return end;
}

static void report_cut(struct sequencer *sequencer, tbt_batch *losses)
{
    struct member *member = &sequencer->member;
    struct scanner *scanner = sequencer->pool.scanners.items;
    struct debris *debris = sequencer->pool.chunks.of.count
                                ? &sequencer->pool.chunks.of.items[0].before
                                : &scanner->debris;
    const struct input *input = member->input ? member->input : scanner->input;
    uint64_t passed = report_last_hole(member, input, *debris, losses);
    struct record loss =
        loss_in(input, LOSS_TRUNCATED, member->input_offset + passed, debris->length - passed);
    *debris = (struct debris){0};
    if (!member->is_closing) {
        loss.loss.samples = ABSENT;
        loss.loss.repaired = false;
        loss.time = member->time;
    }
    batch_add_loss(losses, loss,
                   member->is_closing
                       ? "the end is missing or damaged, but it held only parity and the index"
                       : "the file is cut short, or its writer was killed or is still running");
    sequencer->is_in_member = false;
}

static void report_trailing_debris(struct sequencer *sequencer, tbt_batch *losses)
{
    ARRAY_EACH(scanner, &sequencer->pool.scanners) {
        if (scanner->debris.length == 0)
            continue;
        struct record loss = loss_of_debris(scanner->input, scanner->input->offset, scanner->debris,
                                            !sequencer->has_had_member);
        /* It may be all that is left of a file that followed. */
        if (!sequencer->has_had_member ||
            (sequencer->pool.scanners.count == 1 && scanner->debris.has_marker)) {
            loss.loss.samples = ABSENT;
            loss.loss.repaired = false;
        }
        batch_add_loss(losses, loss, "these bytes hold no whole chunk");
        scanner->debris = (struct debris){0};
    }
}

static enum scan find_member(struct sequencer *sequencer, tbt_batch *losses)
{
    struct chunk_pool *pool = &sequencer->pool;
    while (!sequencer->is_in_member) {
        enum scan scan = pool->chunks.of.count ? SCAN_CHUNK : chunk_pool_read(pool);
        if (scan == SCAN_END)
            report_trailing_debris(sequencer, losses);
        if (scan != SCAN_CHUNK)
            return scan;
        bool starts =
            first_chunk_starts_member(pool, sequencer->has_had_member ? &sequencer->member : NULL);
        uint64_t id = pool->chunks.of.items[0].header.file_id;
        if (starts)
            begin_member(sequencer, id, pool->chunks.of.items[0].input_offset);
        while (!starts && pool->chunks.of.count && pool->chunks.of.items[0].header.file_id == id)
            discard(sequencer, 0, losses);
    }
    return SCAN_CHUNK;
}

enum scan sequencer_next(struct sequencer *sequencer, struct delivery *delivery, tbt_batch *losses)
{
    *delivery = (struct delivery){0};
    for (;;) {
        enum scan scan = find_member(sequencer, losses);
        if (scan != SCAN_CHUNK)
            return scan;
        if (sequencer->pool.chunks.of.count == 0 && chunk_pool_read(&sequencer->pool) == SCAN_STALL)
            return SCAN_STALL;
        ptrdiff_t index = find_earliest(sequencer);
        if (!is_next(sequencer, index)) {
            chunk_pool_fill(&sequencer->pool);
            index = find_earliest(sequencer);
        }
        if (!is_next(sequencer, index) && repair(sequencer))
            index = find_earliest(sequencer);
        if (index != NOT_FOUND) {
            delivery->starts_member = sequencer->member.size == 0;
            deliver(sequencer, (size_t)index, delivery, losses);
            return delivery->chunk ? SCAN_CHUNK : SCAN_END;
        }
        /* A pool full of duplicates hides whatever follows them. */
        struct chunk_list *chunks = &sequencer->pool.chunks;
        if (chunks->of.count == 0 || chunks->of.items[0].header.file_id != sequencer->member.id)
            report_cut(sequencer, losses);
        while (chunks->of.count && chunks->of.items[0].header.file_id == sequencer->member.id)
            discard(sequencer, 0, losses);
    }
}
