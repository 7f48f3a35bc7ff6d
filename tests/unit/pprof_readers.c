/* Reading pprof and gperftools profiles, sound and damaged. */
#include "tests/support/transcript.h"

#define NATIVE_START "cpu||/|||5|50000000|sorter+0x1108;sorter+0x1345;sorter+0x1210\n"
#define NATIVE_END                                                                     \
    "cpu||/|||1|10000000|sorter+0x1108;[unknown]\ncpu||/|||4|40000000|sorter+0x1100\n" \
    "cpu||/|||3|30000000|sorter+0x1108;sorter+0x1345\n"
#define NATIVE NATIVE_START "cpu||/|||2|20000000|sorter+0x1108;lib c.so+0x262ad\n" NATIVE_END
#define GO "cpu||77/|||3|30|server+0x30;main.serve>main.parse\ncpu||/|||2|20|server+0x30\n"

static const char *transcript_of_fixture(const char *name)
{
    return transcript_of_file(fixture_path(name), NULL);
}

TEST(gperftools_profiles_are_read_in_each_word_size_and_order)
{
    ck_assert_str_eq(transcript_of_fixture("pprof/good-64-bit.cpu"), NATIVE);
    ck_assert_str_eq(transcript_of_fixture("pprof/good-32-bit-big-endian.cpu"), NATIVE);
    ck_assert_str_eq(
        transcript_of_fixture("pprof/good-java.cpu"),
        "cpu||/|||2|20000000|GC\ncpu||/|||5|50000000|demo.Sorter.main;demo.Sorter.sort\n");
}

TEST(a_cut_gperftools_profile_keeps_its_counts)
{
    ck_assert_str_eq(transcript_of_fixture("pprof/bad-cut.cpu"),
                     "cpu||/|||5|50000000|[unknown];[unknown];[unknown]\n"
                     "cpu||/|||2|20000000|[unknown];[unknown]\nlost truncated@120\n");
    ck_assert_ptr_nonnull(strstr(transcript_messages(), "memory map"));
    struct buffer file = read_file(fixture_path("pprof/good-64-bit.cpu"));
    ck_assert_str_eq(transcript_of_bytes(bytes_of(file.data, file.length - 3), NULL),
                     NATIVE "lost header@373\n");
    ck_assert_str_eq(transcript_of_bytes(bytes_of(file.data, 30), "gperftools"), "failed 3\n");
    buffer_release(&file);
}

TEST(gperftools_records_are_found_again_after_damage)
{
    struct buffer file = read_file(fixture_path("pprof/good-64-bit.cpu"));
    memset(file.data + 70, 0xee, 30);
    ck_assert_str_eq(transcript_of_bytes(buffer_bytes(&file), NULL),
                     NATIVE_END "lost corrupt@40\n");
    buffer_release(&file);
}

TEST(pprof_values_become_events)
{
    ck_assert_str_eq(transcript_of_fixture("pprof/good-cpu.pprof"), GO);
    ck_assert_str_eq(transcript_of_fixture("pprof/good-heap.pprof"),
                     "space||/|||1|96|server+0x30;main.serve>main.parse|objects=3\n"
                     "space||/|||1|0|server+0x30|objects=1\n");
}

TEST(a_cut_pprof_profile_keeps_its_counts_and_says_that_names_are_lost)
{
    struct buffer file = read_file(fixture_path("pprof/good-cpu.pprof"));
    for (size_t length = 36; length < file.length; length++) {
        const char *part = transcript_of_bytes(bytes_of(file.data, length), NULL);
        REQUIRE(strstr(part, "|3|30|") && strstr(part, "|2|20|") && strstr(part, "lost "), "%s",
                part);
        REQUIRE(strstr(transcript_messages(), "the counts are kept"), "at %zu", length);
    }
    ck_assert_str_eq(transcript_of_bytes(bytes_of(file.data, 3), "pprof"), "failed 3\n");
    buffer_release(&file);
}

static const char *with_inserted(struct bytes more)
{
    static const size_t first_sample = 12;
    struct buffer file = read_file(fixture_path("pprof/good-cpu.pprof"));
    struct buffer changed = {0};
    buffer_put(&changed, bytes_of(file.data, first_sample));
    buffer_put(&changed, more);
    buffer_put(&changed, bytes_after(buffer_bytes(&file), first_sample));
    const char *transcript = transcript_of_bytes(buffer_bytes(&changed), NULL);
    buffer_release(&file);
    buffer_release(&changed);
    return transcript;
}

TEST(pprof_fields_are_found_again_after_damage)
{
    ck_assert_str_eq(with_inserted(bytes_of("\0\0\0\0\0", 5)), GO "lost zeroed@12\n");
    ck_assert_str_eq(with_inserted(bytes_of_text("\x12\x03\xff\xff\xff")), GO "lost corrupt@12\n");
    ck_assert_str_eq(with_inserted(bytes_of_text("\x12\x02\x10\x01")), GO "lost implausible@12\n");
}

TEST(a_difference_of_profiles_has_signed_weights)
{
    const char *negative = "\x12\x0d\x10\x01\x10\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01";
    ck_assert_str_eq(with_inserted(bytes_of_text(negative)),
                     "cpu||/|||1|18446744073709551614|\n" GO);
}

TEST(damage_inside_a_label_a_line_or_a_packed_list_is_damage)
{
    const char *label = "\x12\x08\x10\x01\x10\x01\x1a\x02\x08\x80";
    const char *line = "\x22\x06\x08\x63\x22\x02\x08\x80";
    const char *comments = "\x6a\x02\x01\x80";
    ck_assert_str_eq(with_inserted(bytes_of_text(label)), GO "lost corrupt@12\n");
    ck_assert_str_eq(with_inserted(bytes_of_text(line)), GO "lost corrupt@12\n");
    ck_assert_str_eq(with_inserted(bytes_of_text(comments)), GO "lost corrupt@12\n");
}

TEST(no_damaged_byte_makes_a_reader_fail_for_want_of_memory)
{
    static const char *const names[] = {"pprof/good-cpu.pprof", "pprof/good-java.cpu"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct buffer file = read_file(fixture_path(names[i]));
        for (size_t place = 0; place < file.length; place++) {
            file.data[place] ^= 0xf3;
            REQUIRE(!strstr(transcript_of_bytes(buffer_bytes(&file), NULL), "failed 4"), "%zu",
                    place);
            file.data[place] ^= 0xf3;
        }
        buffer_release(&file);
    }
}
