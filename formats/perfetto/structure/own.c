/* The changes of a row, both ways. */
#include "formats/perfetto/structure/own.h"

enum {
    NOTED_MARKS = MARK_TRUE_TIMES | MARK_ENDLESS
};

struct row_changes changes_of_row(const tbt_batch *batch, const struct sample *row)
{
    const struct row_detail *detail = row_detail(batch, row);
    bool stands_for_others = row->shape == SHAPE_SAMPLE && (row->weight != 1 || row->count != 1);
    return (struct row_changes){row->marks & NOTED_MARKS,
                                {detail->true_start, detail->true_end},
                                stands_for_others ? row->weight : 0,
                                row->count};
}

struct row_changes changes_of_half(struct row_changes changes, enum row_shape half)
{
    if (!(changes.marks & MARK_WIDENED))
        changes.truth.last = changes.truth.first;
    changes.marks &= half == SHAPE_BEGIN ? ~(unsigned)MARK_CUT_END : MARK_CUT_END;
    return changes;
}

void changes_put(const struct row_changes *changes, uint64_t time, struct buffer *packet)
{
    if (!changes->marks && !changes->weight)
        return;
    size_t start = wire_open(packet, PACKET_OWN);
    wire_put_number(packet, OWN_MARKS, changes->marks);
    if (changes->marks & MARK_TRUE_TIMES) {
        wire_put_number(packet, OWN_TRUE_START, zigzag(changes->truth.first - time));
        wire_put_number(packet, OWN_TRUE_END, zigzag(changes->truth.last - changes->truth.first));
    }
    wire_put_number(packet, OWN_WEIGHT, changes->weight);
    wire_put_number(packet, OWN_COUNT, changes->count > 1 ? changes->count : 0);
    wire_close(packet, start);
}

void changes_restore(struct bytes own, tbt_batch *batch, struct sample *row)
{
    if (row->shape == SHAPE_SAMPLE) {
        row->weight = MAX(wire_find(own, OWN_WEIGHT).value, 1);
        row->count = MIN(MAX(wire_find(own, OWN_COUNT).value, 1), (uint64_t)UINT32_MAX);
        return;
    }
    uint16_t marks = wire_find(own, OWN_MARKS).value & NOTED_MARKS;
    row->marks |= marks & MARK_ENDLESS;
    if (!(marks & MARK_TRUE_TIMES) || row->time == ABSENT)
        return;
    struct row_detail *detail = batch_own_detail(batch, row);
    row->marks |= marks;
    detail->true_start = row->time + unzigzag(wire_find(own, OWN_TRUE_START).value);
    detail->true_end = detail->true_start + unzigzag(wire_find(own, OWN_TRUE_END).value);
}
