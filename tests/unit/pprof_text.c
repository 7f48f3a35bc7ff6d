/* Reading the text forms of pprof, sound and damaged. */
#include "tests/support/injury.h"
#include "tests/support/transcript.h"

#define GOROUTINES "goroutine||/|||1|5|main.main;main.wait\ngoroutine||/|||1|2|main.main\n"
#define FRAME " @ 0x11\n#\t0x10\tf+0x1\tf.go:1\n\n"

TEST(goroutines_have_the_names_of_their_comments)
{
    ck_assert_str_eq(transcript_of_file(fixture_path("pprof/good-goroutine.txt"), NULL),
                     GOROUTINES);
}

TEST(a_heap_profile_has_four_values_and_its_modules)
{
    ck_assert_str_eq(transcript_of_file(fixture_path("pprof/good-heap.txt"), NULL),
                     "inuse_space||/|||1|1024|sorter+0x1020;sorter+0x1010"
                     "|alloc_objects=6|alloc_space=3072|inuse_objects=2\n"
                     "inuse_space||/|||1|2048|sorter+0x1030"
                     "|alloc_objects=1|alloc_space=2048|inuse_objects=1\n");
}

/* An object as large as the period is seen with the probability 1 - 1/e, or 1 in 1.58198. */
TEST(a_sampled_heap_is_scaled_up)
{
    const char *scaled = "space||/|||1|158197|f|objects=158\n";
    ck_assert_str_eq(transcript_of_text("heap profile: 100: 100000 [0: 0] @ heap/2000\n"
                                        "100: 100000 [0: 0]" FRAME),
                     scaled);
    ck_assert_str_eq(transcript_of_text("heap profile: 100: 100000 [0: 0] @ heap_v2/1000\n"
                                        "100: 100000 [0: 0]" FRAME),
                     scaled);
    ck_assert_str_eq(transcript_of_text("heap profile: 1: 64 [1: 64] @ growthz\n"
                                        "1: 64 [1: 64]" FRAME),
                     "space||/|||1|64|f|objects=1\n");
}

TEST(contention_is_scaled_by_the_period_and_the_clock)
{
    ck_assert_str_eq(transcript_of_text("--- mutex:\ncycles/second=2000000000\nsampling period=5\n"
                                        "800 3" FRAME),
                     "delay||/|||1|2000|f|contentions=15\n");
}

TEST(a_cut_goroutine_profile_never_passes_in_silence)
{
    struct buffer file = read_file(fixture_path("pprof/good-goroutine.txt"));
    size_t last_sample = (size_t)((uint8_t *)memmem(file.data, file.length, "2 @", 3) - file.data);
    for (size_t length = strlen("goroutine profile: total 7"); length <= last_sample; length++) {
        const char *part = transcript_of_bytes(bytes_of(file.data, length), NULL);
        REQUIRE(strstr(part, "lost ") || strstr(transcript_messages(), "may be cut"), "at %zu",
                length);
    }
    buffer_release(&file);
}

TEST(zeros_in_a_heap_profile_invent_no_sample)
{
    struct buffer file = read_file(fixture_path("pprof/good-heap.txt"));
    char *whole = strdup(transcript_of_bytes(buffer_bytes(&file), NULL));
    const char *text = buffer_text(&file);
    size_t end = (size_t)(strstr(text, "\n\nMAPPED") - text);
    for (size_t place = strcspn(text, "\n") + 1; place < end; place++) {
        struct buffer damaged = copy_of(buffer_bytes(&file));
        damaged.data[place] = 0;
        const char *part = transcript_of_bytes(buffer_bytes(&damaged), NULL);
        REQUIRE(transcript_require_subset(part, whole) < 2 && strstr(part, "lost "), "at %zu",
                place);
        buffer_release(&damaged);
    }
    free(whole);
    buffer_release(&file);
}

TEST(a_gperftools_profile_loses_the_frame_that_all_records_have_second)
{
    static const uint32_t words[] = {0,    3, 0, 1,    0,    1,    3, 0x10, 0x99,
                                     0x20, 2, 3, 0x11, 0x99, 0x30, 0, 1,    0};
    struct buffer file = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        buffer_put_u32(&file, words[i]);
    buffer_put_text(&file, "0-1000 r-xp 0 08:01 7 /a\n");
    ck_assert_str_eq(transcript_of_bytes(buffer_bytes(&file), NULL),
                     "cpu||/|||1|1000|a+0x20;a+0x10\ncpu||/|||2|2000|a+0x30;a+0x11\n");
    buffer_release(&file);
}
