/* Reading `perf script` text and folded stacks, as perf prints them and as people save them. */
#include "libtrace/base/limits.h"
#include "libtrace/io/encoding.h"
#include "tests/support/transcript.h"

#define PAD "            "
#define HEADING "dd 5 1.000001: 20 cycles: \n"
#define CHAIN "\t" PAD "f82d read+0xd (/lib/c.so)\n\t" PAD "1108 main+0x8 (/bin/dd)\n"
#define SAMPLE HEADING CHAIN "\n"
#define READ "cycles|dd|/5||1000001000|1|20|main;read\n"
#define FLAT "      7f0000001350 write+0x10 (/lib/c.so)\n"

struct example {
    const char *text;
    const char *transcript;
};

static void check_examples(const struct example *examples, size_t count, const char *format)
{
    for (size_t i = 0; i < count; i++) {
        const char *read = transcript_of_bytes(bytes_of_text(examples[i].text), format);
        REQUIRE(strcmp(read, examples[i].transcript) == 0, "%s\nreads as\n%s", examples[i].text,
                read);
    }
}

TEST(each_usual_set_of_fields_is_read)
{
    static const struct example examples[] = {
        {SAMPLE, READ},
        {"a 1 b 4/5 [002] 1.000000007: cycles:u: \n" CHAIN "\n",
         "cycles:u|a 1 b|4/5|2|1000000007|1|1|main;read\n"},
        {"dd 5 U 2024-01-02 10:11:12.000001 1,000001: 20 cycles: \n" CHAIN "\n", READ},
        {":5 5 1.000001: \n" CHAIN "\n", "samples||/5||1000001000|1|1|main;read\n"},
        {":-1 -1/-1 [000] 1.000001: 3 cycles: \n\n", "cycles||/|0|1000001000|1|3|\n"},
        {"dd 4/5         20 cycles: \n" CHAIN "\n", "cycles|dd|4/5|||1|20|main;read\n"},
        {"dd     5 cycles: \n" CHAIN "\n", "cycles|dd|/5|||1|1|main;read\n"},
        {SAMPLE "# \033[1m 5 1.000001: \n\n", READ "samples|# \033[1m|/5||1000001000|1|1|\n"},
        {"dd \n" CHAIN "\n", "samples|dd|/|||1|1|main;read\n"},
        {"\n" CHAIN "\n\n" CHAIN "\n", "samples||/|||1|1|main;read\nsamples||/|||1|1|main;read\n"},
        {HEADING "\t" PAD "f82d f(int) const\n\t" PAD "1108 main\n\n",
         "cycles|dd|/5||1000001000|1|20|main;f(int) const\n"},
        {"     dd 5 1.000001: 20 cycles:" FLAT, "cycles|dd|/5||1000001000|1|20|write\n"},
        {"dd 5 1.000001: 20 cycles: 1350 write (/lib/c.so)\n",
         "cycles|dd|/5||1000001000|1|20|write\n"},
        {"dd 5 1.000001: 9 faults:             7000" FLAT "  write.c:26\n",
         "faults|dd|/5||1000001000|1|9|write\n"},
        {HEADING "\t 20 in+0x2\n  a.c:3 (inlined)\n\t 20 out+0x2 (/a)\n  a[20]\n\n",
         "cycles|dd|/5||1000001000|1|20|out>in\n"},
        {FLAT FLAT, "samples||/|||1|1|write\nsamples||/|||1|1|write\n"},
        {"sh 5 [001] 1.000001: sched:sched_switch: prev_comm=sh prev_pid=5\n",
         "sched:sched_switch|sh|/5|1|1000001000|1|1|\n"},
        {"dd 5 1.000000: PERF_RECORD_LOST lost 7\nPERF_RECORD_FINISHED_ROUND\n" SAMPLE, READ},
        {HEADING "\t 10 [unknown] (/a (deleted))\n\t 20 in+0x2 (inlined)\n\t 20 out+0x2 (/a)\n"
                 "\t 30 alias (inlined)\n\t 7f0000000000 [unknown] ([unknown])\n\n",
         "cycles|dd|/5||1000001000|1|20|[unknown];alias;out>in;a (deleted)+0x10\n"},
        {"# event : name = cycles, , { sample_period, sample_freq } = 500, x = 1\n"
         "dd 5 1.000001: \n" CHAIN "\n# ========\n"
         "# event : name = cycles, , { sample_period, sample_freq } = 99, freq = 1\n"
         "dd 5 1.000001: cycles:\n" CHAIN "\n",
         "cycles|dd|/5||1000001000|1|500|main;read\ncycles|dd|/5||1000001000|1|1|main;read\n"},
    };
    check_examples(examples, COUNT_OF(examples), NULL);
}

TEST(fields_after_the_frames_are_passed_over)
{
    static const char *const fields[] = {
        " ilen: 3 insn: 83 e9 01",
        " ABI:2    AX:0x6f    SP:0x7ffd ",
        "    AX:0x6f",
        " 4K",
        " 0x401/0x402/P/-/-/0  0x403/0x404/M/-/-/7 ",
        " f+0x1(/a)/g+0x2(/a)/P/-/-/0/COND",
        "       1f2e3d000",
        "\t\tadd %eax, (%rbx)",
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        struct buffer text = {0};
        buffer_printf(&text, HEADING CHAIN "%s\n" HEADING CHAIN "%s\n|7   go();\n", fields[i],
                      fields[i]);
        ck_assert_str_eq(transcript_of_bytes(buffer_bytes(&text), NULL), READ READ);
        text.length = 0;
        buffer_printf(&text, "  dd 5 1.000001: 20 cycles:      7f0000001350 write (/c.so)%s\n",
                      fields[i]);
        ck_assert_str_eq(transcript_of_bytes(buffer_bytes(&text), NULL),
                         "cycles|dd|/5||1000001000|1|20|write\n");
        buffer_release(&text);
    }
}

TEST(text_of_other_releases_and_tools_is_read)
{
    static const struct example examples[] = {
        {"dd 5 1.25: 20 cycles:\n" CHAIN "\n", "cycles|dd|/5||1250000000|1|20|main;read\n"},
        {"dd 5 cycles:\nf82d read (/c.so)\n1108 main (/dd)\n\n", "cycles|dd|/5|||1|1|main;read\n"},
        {SAMPLE "     dd 5 1.000001: a:b1: x=1\n", READ "a:b1|dd|/5||1000001000|1|1|\n"},
        {HEADING "\t" PAD "1120 in+0x2 (inlined)\n\t" PAD "1120 out+0x2\n\t" PAD "1130 main\n\n",
         "cycles|dd|/5||1000001000|1|20|main;out>in\n"},
        {HEADING "      20 in\n  a.c:3 (inlined)\n      20 out (/a)\n  a.c:9\n\n",
         "cycles|dd|/5||1000001000|1|20|out>in\n"},
        {HEADING "\t 20 P::operator-> (/a)\n\t 30 a->b->c (/tmp/perf-5.map)\n"
                 "\t 40 f<decltype(x.a->y.b)> (/a)\n\n",
         "cycles|dd|/5||1000001000|1|20|f<decltype(x.a->y.b)>;a>b>c;P::operator->\n"},
    };
    check_examples(examples, COUNT_OF(examples), NULL);
}

TEST(what_stands_around_samples_is_passed_over)
{
    static const struct example examples[] = {
        {"My profile, take 2\n\nWarning:\nProcessed 12 events and lost 1 chunks!\n\n" SAMPLE, READ},
        {SAMPLE "Check IO/CPU overload!\n" SAMPLE "user$ exit\n", READ READ},
        {HEADING "Failed to open /a, continuing without symbols\n" CHAIN "\n", READ},
        {HEADING CHAIN HEADING CHAIN, READ READ},
        {HEADING "\n\t f82d read (/lib/c.so)\n\n\t 1108 main (/bin/dd)\n\n\n\n", READ},
        {HEADING "\t f82d read (/lib/c.so)\n\n\t 1108 main (/bin/dd)\n\n", READ},
        {HEADING "        f82d read (/lib/c.so)\n        1108 main (/bin/dd)\n\n", READ},
    };
    check_examples(examples, COUNT_OF(examples), NULL);
}

TEST(damaged_text_loses_only_the_samples_that_it_touches)
{
    static const struct example examples[] = {
        {CHAIN "\n" SAMPLE, READ "lost corrupt@0\n"},
        {SAMPLE SAMPLE CHAIN "\n", READ READ "lost corrupt@208\n"},
        {SAMPLE "dd 5 1.0\x01\x02\x03\n" CHAIN "\n" SAMPLE, READ READ "lost corrupt@104\n"},
        {SAMPLE "01: 20 cyc\n" CHAIN "\n" SAMPLE, READ READ "lost corrupt@104\n"},
        {HEADING "\t f82d re\n" CHAIN "\n" SAMPLE, READ "lost corrupt@0\n"},
        {"# ========\n# hostname : exa", "lost truncated@11\n"},
        {HEADING CHAIN "\tzz\n\n" SAMPLE, READ "lost corrupt@0\n"},
        {SAMPLE "dd 5 1.000001: 18446744073709551614 cycles:\n" CHAIN "\n",
         READ "lost implausible@104\n"},
    };
    check_examples(examples, COUNT_OF(examples), "perf-script");
}

TEST(folded_lines_are_rows_of_a_histogram)
{
    static const struct example examples[] = {
        {"a b;c 12 3\nd\t4.0\nz;z 0\n", "samples||/|||3|3|a b;c 12\nsamples||/|||4|4|d\n"},
        {"main 10\nidle 2\n", "samples||/|||10|10|main\nsamples||/|||2|2|idle\n"},
        {"Profile of run 3\n# by me\n#a;b 1\n", "samples||/|||1|1|#a;b\n"},
        {"a;;unit\\x2dname\\x3b 1", "samples||/|||1|1|a;[unknown];unit\\x2dname;\n"},
        {"a;b 1 2\na;c 0 3\na;d 7 0\n", "samples||/|||2|2|a;b\nsamples||/|||3|3|a;c\n"},
        {"new thing 3\nmain 1\n", "samples||/|||3|3|new thing\nsamples||/|||1|1|main\n"},
        {"#<C>#m 5\n#note this 1\n 2\na;b 1\n",
         "samples||/|||5|5|#<C>#m\nsamples||/|||2|2|\nsamples||/|||1|1|a;b\n"},
        {"Php->run;a.B::c->d.E::f 1\n", "samples||/|||1|1|Php->run;a.B::c>d.E::f\n"},
        {"P::operator->()->get 1\n", "samples||/|||1|1|P::operator->()>get\n"},
        {"J;::operator->K::f 1\n", "samples||/|||1|1|J;::operator>K::f\n"},
        {"old 10 1\nnew;a 1 10\n", "samples||/|||1|1|old\nsamples||/|||10|10|new;a\n"},
        {"a;b 2.\na;c 1,5\na;d 25e-2\n",
         "samples||/|||2|200|a;b\nsamples||/|||2|150|a;c\nsamples||/|||1|25|a;d\n"},
        {"Report 2024\n\na;b 1\nc 2\n", "samples||/|||1|1|a;b\nsamples||/|||2|2|c\n"},
        {"Web Content 2\nWeb Content;b 1\n",
         "samples||/|||2|2|Web Content\nsamples||/|||1|1|Web Content;b\n"},
        {"a;\033[31mred\001 1\n", "samples||/|||1|1|a;\033[31mred\001\n"},
        {"\033[2J\377! 1\na;\377\033 2\n",
         "samples||/|||1|1|\033[2Jÿ!\nsamples||/|||2|2|a;ÿ\033\n"},
        {"a;b 1,000\n", "failed 3\n"},
    };
    check_examples(examples, COUNT_OF(examples), NULL);
    ck_assert_ptr_nonnull(strstr(transcript_messages(), "line 1: the count 1,000"));
    ck_assert_str_eq(transcript_of_bytes(bytes_of_text("a;b\na;c\nd 1\n"), "folded"),
                     "samples||/|||1|1|d\nlost corrupt@0\n");
    ck_assert_ptr_nonnull(strstr(transcript_messages(), "lines 1 to 2"));
}

TEST(prose_source_code_and_tables_are_no_profiles)
{
    static const char *const texts[] = {
        "It was the best of times; it was 1859\nand so on.\nSee page 12\nThe end.\n",
        "int main(void)\n{\n    int a = 1; // step 1\n    a++; // step 2\n    return a;\n}\n",
        "#define A 1\n#define B 2\n",
        "1 2\n3 4\n",
        "time;value\n1;2 3\n4;5 6\n",
        "Dear all,\n        add a face (see below)\n        bad deed (again)\nBye\n",
        "[    1.000001] usb 1-1: new device 2\n[    1.000002] eth0: link up\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        REQUIRE(strcmp(transcript_of_text(texts[i]), "failed 3\n") == 0, "%s", texts[i]);
    const char *prose = "one\ntwo\nthree\nfour\nfive\n";
    ck_assert_str_eq(transcript_of_bytes(bytes_of_text(prose), "folded"), "failed 3\n");
    ck_assert_str_eq(transcript_of_bytes(bytes_of_text(prose), "perf-script"), "failed 3\n");
}

static const char *const fixtures[] = {"text/good-chains.perf.txt", "text/good-flat.perf.txt",
                                       "text/good-stacks.folded"};

struct saving {
    const char *line_end;
    bool is_wide;
    bool is_latin;
    bool has_mark;
    enum byte_order order;
};

/* The fixtures hold no character above U+00FF. */
static struct buffer save_again(struct bytes text, struct saving saving)
{
    struct buffer saved = {.order = saving.order};
    struct buffer plain = {0};
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '\n')
            buffer_put_text(&plain, saving.line_end);
        else if (text.data[i] == 0xc3 && (saving.is_wide || saving.is_latin))
            buffer_put_u8(&plain, text.data[++i] | 0xc0);
        else
            buffer_put_u8(&plain, text.data[i]);
    }
    if (saving.has_mark && saving.is_wide)
        buffer_put_u16(&saved, 0xfeff);
    else if (saving.has_mark)
        buffer_put_text(&saved, "\xef\xbb\xbf");
    for (size_t i = 0; i < plain.length; i++) {
        if (saving.is_wide)
            buffer_put_u16(&saved, plain.data[i]);
        else
            buffer_put_u8(&saved, plain.data[i]);
    }
    buffer_release(&plain);
    return saved;
}

TEST(text_reads_the_same_however_it_was_saved)
{
    static const struct saving savings[] = {
        {"\r\n", .has_mark = true},
        {"\r"},
        {"\n\n"},
        {" \t\n", .is_latin = true},
        {"\r\n", .is_wide = true, .has_mark = true},
        {"\n", .is_wide = true, .order = ORDER_BIG},
    };
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        struct buffer text = read_file(fixture_path(fixtures[i]));
        char *clean = strdup(transcript_of_bytes(buffer_bytes(&text), NULL));
        ck_assert_ptr_null(strstr(clean, "failed"));
        for (size_t j = 0; j < COUNT_OF(savings); j++) {
            struct buffer saved = save_again(buffer_bytes(&text), savings[j]);
            ck_assert_str_eq(transcript_of_bytes(buffer_bytes(&saved), NULL), clean);
            buffer_release(&saved);
        }
        while (text.data[--text.length] == '\n')
            ck_assert_str_eq(transcript_of_bytes(buffer_bytes(&text), NULL), clean);
        free(clean);
        buffer_release(&text);
    }
}

/* From the second half on, the reader has seen where stacks end. */
TEST(every_cut_gives_the_whole_samples_and_no_other)
{
    for (size_t i = 0; i < 2; i++) {
        struct buffer text = read_file(fixture_path(fixtures[i]));
        char *whole = strdup(transcript_of_bytes(buffer_bytes(&text), NULL));
        size_t before = 1;
        for (size_t length = text.length / 2; length < text.length; length++) {
            const char *part = transcript_of_bytes(bytes_of(text.data, length), NULL);
            size_t count = transcript_require_subset(part, whole);
            REQUIRE(count >= before, "a sample is lost at %zu", length);
            before = count;
            REQUIRE(text.data[length - 1] != 'x' || strstr(part, "lost truncated"), "at %zu",
                    length);
        }
        free(whole);
        buffer_release(&text);
    }
    ck_assert_str_eq(transcript_of_file(fixture_path("text/bad-cut.folded"), NULL),
                     "samples||/|||2|2|sorter;main\nlost truncated@14\n");
}

TEST(a_last_stack_that_may_be_cut_draws_a_warning)
{
    ck_assert_str_eq(transcript_of_text(HEADING CHAIN), READ);
    ck_assert_ptr_nonnull(strstr(transcript_messages(), "if the text was cut"));
}

TEST(zeros_and_endless_lines_are_damage)
{
    struct buffer text = {0};
    buffer_put_text(&text, "a;b 1\n");
    buffer_put_zeros(&text, 100);
    ck_assert_str_eq(transcript_of_bytes(buffer_bytes(&text), NULL),
                     "samples||/|||1|1|a;b\nlost zeroed@6\n");
    text.length = 0;
    for (size_t i = 0; i <= LIMIT_STACK_DEPTH; i++)
        buffer_put_text(&text, "f;");
    buffer_put_text(&text, "g 1\n");
    size_t deep = text.length;
    ck_assert(buffer_reserve(&text, LIMIT_RECORD_SIZE + MIB));
    memset(text.data + deep, 'x', LIMIT_RECORD_SIZE + MIB);
    text.length += LIMIT_RECORD_SIZE + MIB;
    buffer_put_text(&text, " 1\na;b 1\n");
    ck_assert_str_eq(transcript_of_bytes(buffer_bytes(&text), "folded"),
                     "samples||/|||1|1|a;b\nlost corrupt@0\n");
    buffer_release(&text);
}

TEST(text_decodes_the_same_wherever_its_pieces_end)
{
    /* "aé", a character of two units, half of another, and "z". */
    static const char wide[] = "a\0\xe9\0\x3d\xd8\x00\xde\x00\xdez\0";
    struct bytes all = bytes_of(wide, sizeof wide - 1);
    for (size_t cut = 0; cut <= all.length; cut++) {
        struct decoder decoder = {.encoding = encoding_of(all)};
        struct buffer text = {0};
        struct bytes rest = bytes_head(all, cut);
        ck_assert_int_eq(decoder_put(&decoder, &rest, &text), TBT_OK);
        rest = bytes_after(all, cut - rest.length);
        ck_assert_int_eq(decoder_put(&decoder, &rest, &text), TBT_OK);
        ck_assert_str_eq(buffer_text(&text), "a\xc3\xa9\xf0\x9f\x98\x80\x01z");
        ck_assert_uint_eq(decoder.replaced, 1);
        decoder_release(&decoder);
        buffer_release(&text);
    }
}
