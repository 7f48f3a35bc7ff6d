/* Tells whole records from damaged ones. */
#include "formats/vtune/walk.h"

enum {
    WITNESSES = 2,
};

/* Two hours at 2.4 GHz. */
static bool are_near(uint64_t tsc, uint64_t other)
{
    return MAX(tsc, other) - MIN(tsc, other) < UINT64_C(1) << 44;
}

/* The TSC ends the record, so damage that starts in it leaves the fixed bits whole. A record must
 * therefore be near in time to one of its neighbours, if it has any. */
static bool is_timely(const struct tb6_walk *walk, struct bytes bytes, uint64_t tsc)
{
    if (walk->last_tsc && are_near(tsc, walk->last_tsc))
        return true;
    bool has_neighbour = walk->last_tsc != 0;
    for (size_t i = 1; i <= WITNESSES; i++) {
        struct tb6_record next;
        if (!tb6_record_decode(bytes_after(bytes, i * walk->file->stride), &next))
            continue;
        if (are_near(tsc, next.tsc))
            return true;
        has_neighbour = true;
    }
    return !has_neighbour;
}

/* Event 0's records start with eight zeros, so a zeroed stretch may have run on into the address.
 */
static bool may_be_half_zeroed(struct bytes bytes, const struct tb6_gap *gap, uint8_t last_skipped)
{
    return gap->length && last_skipped == 0 && bytes_are_zero(bytes_head(bytes, 9));
}

bool tb6_walk_next(struct tb6_walk *walk, struct tb6_record *record, struct tb6_gap *gap)
{
    struct tb6_file *file = walk->file;
    struct input *input = file->input;
    uint64_t end = MIN(file->end, input->size);
    walk->offset = MAX(walk->offset, file->start);
    *gap = (struct tb6_gap){.offset = walk->offset, .is_zeroed = true};
    if (input->offset != walk->offset)
        input_seek(input, walk->offset);

    uint8_t last_skipped = 0;
    size_t nonzero = 0;
    uint64_t next_in_step = walk->offset;
    while (walk->offset + file->stride <= end) {
        struct bytes bytes = input_peek(input, (WITNESSES + 1) * (size_t)file->stride);
        if (bytes.length == 0 || bytes.length < file->stride)
            break;
        bool is_in_step = walk->offset == next_in_step;
        next_in_step += is_in_step ? file->stride : 0;
        if ((is_in_step || tb6_record_stands_out(bytes)) && tb6_record_decode(bytes, record) &&
            is_timely(walk, bytes, record->tsc) && !may_be_half_zeroed(bytes, gap, last_skipped)) {
            input_take(input, file->stride);
            walk->offset += file->stride;
            walk->last_tsc = record->tsc;
            gap->is_zeroed &= gap->length > 2 * (uint64_t)file->stride || nonzero == 0;
            return true;
        }
        /* The records at either edge of a zeroed stretch keep some of their bytes. */
        last_skipped = bytes.data[0];
        nonzero += last_skipped != 0;
        gap->is_zeroed = nonzero < 2 * (size_t)file->stride;
        input_take(input, 1);
        walk->offset++;
        gap->length++;
    }
    /* What a cut leaves of a record is the cut's loss. */
    if (gap->length || end == file->end)
        gap->length = MAX(end, gap->offset) - gap->offset;
    walk->offset = MAX(end, walk->offset);
    return false;
}
