/* The coding of a large chunk's rows in planes. */
#include "formats/tb/content/row_decoder.h"
#include "formats/tb/content/steps.h"
#include "tests/support/tb_files.h"

TEST(numbers_of_each_width_come_back_from_planes)
{
    for (unsigned width = 1; width <= 8; width++) {
        uint64_t numbers[] = {0, UINT64_MAX >> (64 - 8 * width), 7};
        struct number_list list = {{numbers, 3, 3}};
        struct number_list back = {0};
        struct buffer column = {0};
        planes_put(&list, &column);
        ck_assert_uint_eq(column.length, 1 + 3 * width);
        ck_assert_int_eq(planes_take(buffer_bytes(&column), 3, &back), DECODING_DONE);
        ck_assert_uint_eq(back.of.count, 3);
        ck_assert_mem_eq(back.of.items, numbers, sizeof numbers);
        ck_assert_int_eq(planes_take(buffer_bytes(&column), 2, &back), DECODING_MALFORMED);
        column.data[0] = 0;
        ck_assert_int_eq(planes_take(buffer_bytes(&column), 3, &back), DECODING_MALFORMED);
        ARRAY_RELEASE(&back.of);
        buffer_release(&column);
    }
}

TEST(steps_near_the_usual_one_are_listed_and_others_are_spelt_out)
{
    uint64_t steps[] = {5, 0 - (uint64_t)3, 5, 5, 1 << 20, 0 - (uint64_t)3, 5};
    const uint64_t numbers[] = {2, 1, 2, 2, 0, 1, 2};
    struct columns columns = {0};
    steps_number(&(struct number_list){{steps, COUNT_OF(steps), COUNT_OF(steps)}}, &columns);
    ck_assert_mem_eq(steps, numbers, sizeof numbers);
    ck_assert(bytes_equal(buffer_bytes(&columns.of[COLUMN_STEPS]), bytes_of_text("\x05\x10")));
    ck_assert_uint_eq(columns.of[COLUMN_TIME_LOW].length, 1);
    columns_release(&columns);
}

static bool refers_only_to_what_it_has(const tbt_batch *batch)
{
    bool is_sound = batch_caller_of(batch, 0) == 0;
    for (uint32_t node = 1; node < batch->nodes.count; node++)
        is_sound &= batch_caller_of(batch, node) < node &&
                    batch->nodes.items[node].frame < batch->frames.count;
    ARRAY_EACH(sample, &batch->samples)
        is_sound &= sample->stack < batch->nodes.count;
    return is_sound;
}

TEST(changed_planes_are_refused_or_give_a_sound_tree)
{
    struct random random = random_seeded("planes");
    struct tb_file file = tb_file_of((struct recipe){.samples = 2500, .processes = 3});
    struct buffer scratch = {0};
    struct bytes payload =
        chunk_copy_payload(file.chunks.items->bytes, &file.chunks.items->header, &scratch);
    tbt_session *session = tbt_session_new();
    struct columns columns = {0};
    size_t refused = 0;
    for (int round = 0; round < 1000; round++) {
        ck_assert_int_eq(columns_unpack(&columns, payload), DECODING_DONE);
        ck_assert(columns_have_planes(&columns));
        const enum column older[] = {COLUMN_STACK_GROWTH, COLUMN_FRAME_CLASS};
        size_t choice = random_below(&random, COUNT_OF(older) + KNOWN_COLUMNS - COLUMN_STEPS);
        struct buffer *column =
            &columns.of[choice < COUNT_OF(older) ? older[choice]
                                                 : COLUMN_STEPS + choice - COUNT_OF(older)];
        if (column->length && round % 4 == 0)
            column->length = random_below(&random, column->length);
        else if (column->length)
            column->data[random_below(&random, column->length)] =
                (uint8_t)random_below(&random, 256);
        struct row_decoder decoder = {0};
        tbt_batch *batch = tbt_batch_new(session);
        if (row_decoder_decode(&decoder, &columns, batch))
            ck_assert(batch->samples.count == 2500 && refers_only_to_what_it_has(batch));
        else
            refused++;
        tbt_batch_free(batch);
        row_decoder_release(&decoder);
    }
    ck_assert(refused > 0 && refused < 1000);
    columns_release(&columns);
    tbt_session_free(session);
    buffer_release(&scratch);
    tb_file_release(&file);
}
