/* The containers, the cursor and escaping. */
#include "libtrace/base/escape.h"
#include "libtrace/base/map.h"
#include "libtrace/base/siphash.h"
#include "libtrace/base/string_table.h"
#include "tests/support/harness.h"

TEST(a_cursor_reads_what_a_buffer_wrote_in_either_order)
{
    for (enum byte_order order = ORDER_LITTLE; order <= ORDER_BIG; order++) {
        struct buffer buffer = {.order = order};
        buffer_put_u16(&buffer, 0x0102);
        buffer_put_u64(&buffer, 0);
        buffer_patch_u64(&buffer, 2, 0x030405060708090a);
        buffer_put_varint(&buffer, UINT64_MAX);
        buffer_put_delta(&buffer, (uint64_t)-5);
        ck_assert_uint_eq(buffer.data[0], order == ORDER_BIG ? 1 : 2);

        struct cursor cursor = cursor_over(buffer_bytes(&buffer), order);
        ck_assert_uint_eq(cursor_u16(&cursor), 0x0102);
        ck_assert_uint_eq(cursor_u64(&cursor), 0x030405060708090a);
        ck_assert_uint_eq(cursor_varint(&cursor), UINT64_MAX);
        ck_assert_uint_eq(cursor_delta(&cursor) + 5, 0);
        ck_assert(!cursor.failed && cursor_left(&cursor) == 0);
        buffer_release(&buffer);
    }
}

TEST(reading_past_the_end_gives_zeros_and_sticks)
{
    struct cursor cursor = cursor_over(bytes_of_text("abc"), ORDER_LITTLE);
    ck_assert_uint_eq(cursor_u32(&cursor), 0);
    cursor_seek(&cursor, 0);
    ck_assert_uint_eq(cursor_u8(&cursor), 0);
    ck_assert(cursor.failed);

    cursor = cursor_over(bytes_of_text("abcdefgh"), ORDER_LITTLE);
    ck_assert_uint_eq(cursor_items(&cursor, (UINT64_MAX / 8) + 2, 8).length, 0);
    ck_assert(cursor.failed);
}

TEST(a_map_keeps_its_entries_through_growth_and_compaction)
{
    struct map map = {0};
    for (uint64_t i = 0; i < 1000; i++)
        ck_assert(map_set(&map, i, ~i, i % 3));
    map_compact(&map);
    ck_assert_uint_eq(map.entries.count, 666);
    for (uint64_t i = 0; i < 1000; i++)
        ck_assert_uint_eq(map_get(&map, i, ~i), i % 3);
    map_release(&map);
}

TEST(equal_strings_get_equal_numbers)
{
    struct strings strings = {0};
    uint32_t first = strings_intern(&strings, bytes_of("a\0b", 3));
    ck_assert_uint_ne(strings_intern(&strings, bytes_of("a\0c", 3)), first);
    ck_assert_uint_eq(strings_intern(&strings, bytes_of("a\0b", 3)), first);
    ck_assert_uint_eq(strings_intern(&strings, bytes_of_text("")), 0);
    ck_assert_uint_eq(strings_find(&strings, bytes_of_text("a")), 0);
    strings_release(&strings);
}

/* The key and the messages count up from 0, as in the vectors that its authors publish. */
TEST(siphash_gives_the_published_values)
{
    const uint8_t message[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
    struct siphash_key key = {0x0706050403020100U, 0x0f0e0d0c0b0a0908U};
    ck_assert_uint_eq(siphash(key, bytes_of(message, 0)), 0x726fdb47dd0e0e31U);
    ck_assert_uint_eq(siphash(key, bytes_of(message, 8)), 0x93f5f5799a932462U);
    ck_assert_uint_eq(siphash(key, bytes_of(message, 15)), 0xa129ca6149be45e5U);
}

TEST(a_hostile_name_stays_text_in_every_syntax)
{
    struct bytes name = bytes_of_text("<a>;\"\n\x1b\xc3\xa9\xff\xc2\x9b");
    struct buffer out = {0};
    escape_line(&out, name, ";");
    ck_assert_str_eq(buffer_text(&out), "<a>\\x3b\"\\x0a\\x1b\xc3\xa9\\xff\\xc2\\x9b");
    out.length = 0;
    escape_json(&out, name);
    ck_assert_str_eq(buffer_text(&out), "\"<a>;\\\"\\u000a\\u001b\xc3\xa9\\\\xff\\u009b\"");
    out.length = 0;
    escape_xml(&out, name);
    ck_assert_str_eq(buffer_text(&out), "&lt;a&gt;;&quot;&#10;\\x1b\xc3\xa9\\xff\\xc2\\x9b");
    buffer_release(&out);
}
