/* The shapes, ids, values, true times and labels of a data chunk's rows. */
#include "formats/tb/content/data.h"
#include "libtrace/model/timeline.h"

static void put_shapes(struct columns *columns, const tbt_batch *batch)
{
    size_t rows = batch->samples.count;
    while (rows > 0 && batch->samples.items[rows - 1].shape == SHAPE_SAMPLE)
        rows--;
    uint64_t last_ids[SHAPE_COUNT] = {0};
    for (size_t i = 0; i < rows; i++) {
        const struct sample *row = &batch->samples.items[i];
        const struct row_detail *detail = row_detail(batch, row);
        buffer_put_varint(&columns->of[COLUMN_ROW_SHAPES],
                          (uint64_t)row->marks << SHAPE_BITS | row->shape);
        if (row_has_id(row)) {
            buffer_put_delta(&columns->of[COLUMN_IDS], detail->id - last_ids[row->shape]);
            last_ids[row->shape] = detail->id;
        }
        if (row->shape == SHAPE_COUNTER)
            buffer_put_double(&columns->of[COLUMN_VALUES], detail->value);
        if (row->marks & MARK_TRUE_TIMES) {
            buffer_put_delta(&columns->of[COLUMN_TRUE_TIMES], detail->true_start - row->time);
            buffer_put_delta(&columns->of[COLUMN_TRUE_TIMES],
                             detail->true_end - detail->true_start);
        }
    }
}

bool shapes_decode(const struct columns *columns, tbt_batch *batch)
{
    struct cursor shapes = column_cursor(columns, COLUMN_ROW_SHAPES);
    struct cursor ids = column_cursor(columns, COLUMN_IDS);
    struct cursor values = column_cursor(columns, COLUMN_VALUES);
    struct cursor times = column_cursor(columns, COLUMN_TRUE_TIMES);
    uint64_t last_ids[SHAPE_COUNT] = {0};
    batch->flags |= shapes.length ? BATCH_TIMELINE : 0;
    for (size_t i = 0; i < batch->samples.count && cursor_left(&shapes); i++) {
        struct sample *row = &batch->samples.items[i];
        uint32_t both = cursor_varint_below(&shapes, UINT16_MAX);
        if ((both & ((1 << SHAPE_BITS) - 1)) >= SHAPE_COUNT)
            return false;
        row->shape = both & ((1 << SHAPE_BITS) - 1);
        row->marks = (uint16_t)(both >> SHAPE_BITS);
        if (row_has_id(row))
            batch_own_detail(batch, row)->id = last_ids[row->shape] += cursor_delta(&ids);
        if (row->shape == SHAPE_COUNTER)
            batch_own_detail(batch, row)->value = cursor_double(&values);
        if (row->marks & MARK_TRUE_TIMES) {
            struct row_detail *detail = batch_own_detail(batch, row);
            detail->true_start = row->time + cursor_delta(&times);
            detail->true_end = detail->true_start + cursor_delta(&times);
        }
    }
    return !shapes.failed && !ids.failed && !values.failed && !times.failed;
}

static bool labels_equal(const tbt_batch *batch, struct span one, struct span other)
{
    for (uint32_t i = 0; i < one.length && one.length == other.length; i++) {
        const struct label *left = &batch->labels.items[one.offset + i];
        const struct label *right = &batch->labels.items[other.offset + i];
        if (left->key != right->key || left->text != right->text || left->unit != right->unit ||
            left->number != right->number)
            return false;
    }
    return one.length == other.length;
}

static void put_label_set(struct data_coder *coder, const tbt_batch *batch, struct span set)
{
    struct buffer *out = &coder->columns->of[COLUMN_LABEL_SETS];
    buffer_put_varint(out, set.length);
    for (uint32_t i = 0; i < set.length; i++) {
        const struct label *label = &batch->labels.items[set.offset + i];
        data_put_string(coder, label->key, out);
        data_put_string(coder, label->text, out);
        data_put_string(coder, label->unit, out);
        buffer_put_delta(out, (uint64_t)label->number);
    }
    out->failed |= !ARRAY_PUSH(&coder->label_sets, set);
}

static uint64_t number_label_set(struct data_coder *coder, const tbt_batch *batch, struct span set)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < set.length; i++) {
        const struct label *label = &batch->labels.items[set.offset + i];
        hash = hash_pair(hash + (uint64_t)label->number, (uint64_t)label->key << 32 | label->text);
    }
    struct map_entry *known = set.length ? map_entry(&coder->label_set_numbers, hash, 0) : NULL;
    coder->columns->of[COLUMN_LABELS].failed |= set.length && !known;
    if (known &&
        (!known->value || !labels_equal(batch, set, coder->label_sets.items[known->value - 1]))) {
        put_label_set(coder, batch, set);
        known->value = coder->label_sets.count;
    }
    return known ? known->value : 0;
}

void details_encode(struct data_coder *coder, const tbt_batch *batch)
{
    if (batch->flags & BATCH_TIMELINE)
        put_shapes(coder->columns, batch);
    size_t rows = batch->labels.count ? batch->samples.count : 0;
    while (rows > 0 && row_detail(batch, &batch->samples.items[rows - 1])->labels.length == 0)
        rows--;
    map_clear(&coder->label_set_numbers);
    coder->label_sets.count = 0;
    for (size_t i = 0; i < rows; i++)
        buffer_put_varint(
            &coder->columns->of[COLUMN_LABELS],
            number_label_set(coder, batch, row_detail(batch, &batch->samples.items[i])->labels));
}

/* Rows with equal labels share them. */
bool labels_decode(struct data_coder *coder, tbt_batch *batch)
{
    struct cursor sets = column_cursor(coder->columns, COLUMN_LABEL_SETS);
    for (coder->label_sets.count = 0; cursor_left(&sets) && !batch->failed;) {
        struct span set = {(uint32_t)batch->labels.count,
                           cursor_varint_below(&sets, MOST_CHUNK_NODES - batch->labels.count)};
        for (uint32_t i = 0; i < set.length && !sets.failed; i++) {
            struct label label = {.key = data_take_string(coder, &sets)};
            label.text = data_take_string(coder, &sets);
            label.unit = data_take_string(coder, &sets);
            label.number = (int64_t)cursor_delta(&sets);
            batch->failed |= !ARRAY_PUSH(&batch->labels, label);
        }
        batch->failed |= !ARRAY_PUSH(&coder->label_sets, set);
        if (coder->label_sets.count > MOST_CHUNK_ROWS)
            return false;
    }
    struct cursor numbers = column_cursor(coder->columns, COLUMN_LABELS);
    size_t used = 0;
    for (size_t i = 0; i < batch->samples.count && cursor_left(&numbers); i++) {
        uint32_t number = cursor_varint_below(&numbers, coder->label_sets.count + 1);
        if (number == 0)
            continue;
        batch_own_detail(batch, &batch->samples.items[i])->labels =
            coder->label_sets.items[number - 1];
        used += coder->label_sets.items[number - 1].length;
    }
    return !sets.failed && !numbers.failed && used < MOST_CHUNK_NODES;
}
