/* A loss is three bytes, five varints and its cause. doc/salvage.md gives the layout. */
#include "libtrace/model/loss_notes.h"

#include "libtrace/base/cursor.h"
#include "libtrace/model/loss.h"
#include "libtrace/session/session.h"

enum {
    LONGEST_DETAIL = KIB,
    /* With the last of them and the sums, it still fits a record of perf.data. */
    LISTED_LOSS_BYTES = 60 * KIB,
};

/* Each number is stored plus 1, so that ABSENT takes one byte. */
static void put_loss(struct buffer *out, const struct catalog *catalog, const struct record *record)
{
    const struct loss *loss = &record->loss;
    const uint64_t numbers[] = {loss->offset, loss->length, loss->samples, record->time,
                                loss->end_time};
    buffer_put_u8(out, loss->origin == LOSS_RECORDER);
    buffer_put_u8(out, loss->kind);
    buffer_put_u8(out, loss->estimated);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_put_varint(out, numbers[i] + 1);
    buffer_put_blob(out, bytes_head(catalog_bytes(catalog, loss->detail), LONGEST_DETAIL));
}

void loss_notes_add(struct loss_notes *notes, const struct catalog *catalog,
                    const struct record *loss)
{
    if (loss->loss.repaired)
        return;
    if (notes->listed.length < LISTED_LOSS_BYTES) {
        put_loss(&notes->listed, catalog, loss);
    } else if (loss->loss.samples == ABSENT) {
        notes->has_unknown_rest = true;
    } else {
        struct loss *rest = &notes->rest[loss->loss.origin == LOSS_RECORDER];
        rest->samples += loss->loss.samples;
        rest->estimated |= loss->loss.estimated;
    }
}

void loss_notes_finish(struct loss_notes *notes, const struct catalog *catalog)
{
    struct record sum = loss_found(LOSS_CORRUPT, ABSENT, ABSENT);
    if (notes->has_unknown_rest)
        put_loss(&notes->listed, catalog, &sum);
    for (size_t by_recorder = 0; by_recorder < COUNT_OF(notes->rest); by_recorder++) {
        sum.loss.origin = by_recorder ? LOSS_RECORDER : LOSS_EARLIER;
        sum.loss.kind = by_recorder ? LOSS_OVERRUN : LOSS_CORRUPT;
        sum.loss.samples = notes->rest[by_recorder].samples;
        sum.loss.estimated = notes->rest[by_recorder].estimated;
        if (sum.loss.samples)
            put_loss(&notes->listed, catalog, &sum);
    }
}

void loss_notes_recall(struct bytes listed, tbt_batch *batch)
{
    for (struct cursor cursor = cursor_over(listed, ORDER_LITTLE); cursor_left(&cursor);) {
        struct record record = {.kind = RECORD_LOSS};
        struct loss *loss = &record.loss;
        uint64_t *numbers[] = {&loss->offset, &loss->length, &loss->samples, &record.time,
                               &loss->end_time};
        loss->origin = cursor_u8(&cursor) ? LOSS_RECORDER : LOSS_EARLIER;
        uint8_t kind = cursor_u8(&cursor);
        loss->kind = kind < LOSS_KIND_COUNT ? kind : LOSS_CORRUPT;
        loss->estimated = cursor_u8(&cursor);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            *numbers[i] = cursor_varint(&cursor) - 1;
        struct bytes detail = cursor_blob(&cursor);
        loss->detail = catalog_intern(batch->session->catalog,
                                      detail.length ? detail : bytes_of_text("further places"));
        if (!cursor.failed)
            batch_add_record(batch, record, bytes_of(NULL, 0));
    }
}
