/* Names from binaries, debug files and JIT maps. */
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "libtrace/stages/symbols/elf_file.h"
#include "libtrace/stages/symbols/name.h"
#include "tests/support/scene.h"

#define LIBRARY "good-x86-64-lld.so"

/* Distances from the start of the code in fixtures/symbols/functions.S. */
enum {
    FIRST = 0x08,
    GAP = 0x10,
    PRIVATE = 0x20,
    ALIASES = 0x40,
    SIZELESS = 0x7f,
    CXX = 0x80,
    OLD_RUST = 0xa0,
    RUST = 0xc0,
    INNER_LABEL = 0xe8,
    NESTED = 0xf0,
    AFTER_NESTED = 0x100,
    NOT_MANGLED = 0x120,
};

static struct scene scene_under_root(void)
{
    struct scene scene = scene_new();
    mkdir("root", S_IRWXU);
    tbt_session_set_text(scene.session, TBT_OPTION_SYMFS, "root");
    return scene;
}

/* The label of one place in a fixture. */
static void require_label(const char *fixture, const char *section, uint64_t distance,
                          const char *label)
{
    struct scene scene = scene_under_root();
    place_fixture(fixture, "root/lib/demo");
    scene_add_hit(&scene, scene_map(&scene, "/lib/demo", FIXTURE_BUILD_ID),
                  fixture_offset(fixture, section) + distance);
    const char *found = scene_read_stacks(&scene);
    REQUIRE(label ? strcmp(found, label) == 0 : strncmp(found, "demo+0x", 7) == 0,
            "%s: %s+%#x is %s", fixture, section, (unsigned)distance, found);
    scene_release(&scene);
}

/* Whether a sample in LIBRARY's local function gets its name. It releases the scene. */
static bool finds_private(struct scene scene, const char *path, const char *build_id)
{
    scene_add_hit(&scene, scene_map(&scene, path, build_id),
                  fixture_offset(LIBRARY, ".text") + PRIVATE);
    bool is_found = strcmp(scene_read_stacks(&scene), "private") == 0;
    scene_release(&scene);
    return is_found;
}

TEST(functions_are_found_whatever_the_word_size_byte_order_and_linker)
{
    static const char *const fixtures[] = {
        "good-x86-64.so",
        LIBRARY,
        "good-fixed.elf",
        "good-i386.so",
        "good-aarch64.so",
        "good-thumb.so",
        "good-aarch64-big-endian.so",
    };
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        require_label(fixtures[i], ".text", FIRST, "first");
        require_label(fixtures[i], ".text", GAP, NULL);
        require_label(fixtures[i], ".text", PRIVATE, "private");
        require_label(fixtures[i], ".text", SIZELESS, "sizeless");
    }
}

TEST(of_aliases_the_global_one_with_fewest_underscores_and_then_the_longest_wins)
{
    require_label(LIBRARY, ".text", ALIASES, "chosen_longer");
}

TEST(a_function_goes_on_past_labels_and_functions_inside_it)
{
    require_label(LIBRARY, ".text", INNER_LABEL, "outer");
    require_label(LIBRARY, ".text", NESTED, "nested");
    require_label(LIBRARY, ".text", AFTER_NESTED, "outer");
}

#ifdef HAVE_DEMANGLER
#define OPERATOR_NEW "operator new@plt"

TEST(names_are_demangled_without_parameters_or_hashes)
{
    require_label(LIBRARY, ".text", CXX, "shape::Circle::area");
    require_label(LIBRARY, ".text", OLD_RUST, "demo::parser::next_token");
    require_label(LIBRARY, ".text", RUST, "demo::parser::next_line");
    require_label(LIBRARY, ".text", NOT_MANGLED, "_Znot_mangled");
}
#else
#define OPERATOR_NEW "_Znwm@plt"
#endif

TEST(stubs_are_named_after_what_they_call)
{
    require_label(LIBRARY, ".plt", 0, NULL);
    require_label(LIBRARY, ".plt", 16, "puts@plt");
    require_label(LIBRARY, ".plt", 47, OPERATOR_NEW);
    require_label("good-x86-64.so", ".plt", 48, "indirect@plt");
    require_label("good-x86-64.so", ".plt.got", 0, "free@plt");
    require_label("good-x86-64-protected.so", ".plt.sec", 16, "puts@plt");
    require_label("good-i386.so", ".plt", 16, "puts@plt");
    require_label("good-thumb.so", ".plt", 32, "puts@plt");
    require_label("good-aarch64.so", ".plt", 32, "puts@plt");
    require_label("good-aarch64.so", ".plt", 48, OPERATOR_NEW);
}

TEST(a_stripped_binary_still_names_what_it_exports)
{
    require_label("good-stripped.so", ".text", FIRST, "first");
    require_label("good-stripped.so", ".text", PRIVATE, NULL);
}

TEST(a_debug_file_is_found_in_each_usual_place)
{
    static const char *const places[] = {
        "root/usr/lib/debug/" FIXTURE_ID_PATH ".debug",
        "root/" FIXTURE_ID_PATH ".debug",
        "root/.debug/" FIXTURE_ID_PATH "/debug",
        "root/usr/lib/debug/lib/demo.debug",
        "root/usr/lib/debug/lib/demo",
        "root/lib/demo.debug",
        "root/demo.debug",
        "root/lib/good-x86-64-lld.debug",
        "root/lib/.debug/good-x86-64-lld.debug",
        "root/usr/lib/debug/lib/good-x86-64-lld.debug",
    };
    place_fixture("good-stripped.so", "root/lib/demo");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        ck_assert(!finds_private(scene_under_root(), "/lib/demo", FIXTURE_BUILD_ID));
        place_fixture("good-x86-64-lld.debug", places[i]);
        REQUIRE(finds_private(scene_under_root(), "/lib/demo", FIXTURE_BUILD_ID), "%s", places[i]);
        unlink(places[i]);
    }
}

TEST(a_loose_debug_file_of_another_build_is_not_used)
{
    place_fixture("good-x86-64-lld.debug", "root/demo.debug");
    ck_assert(finds_private(scene_under_root(), "/lib/demo", FIXTURE_BUILD_ID));
    ck_assert(!finds_private(scene_under_root(), "/lib/demo", "another build's id.."));
    place_fixture("good-stripped-no-id.so", "root/lib/demo");
    ck_assert(!finds_private(scene_under_root(), "/lib/demo", NULL));
}

static bool hints_at_debug_files(uint64_t distance)
{
    struct scene scene = scene_under_root();
    scene_add_hit(&scene, scene_map(&scene, "/lib/demo", FIXTURE_BUILD_ID),
                  fixture_offset(LIBRARY, ".text") + distance);
    scene_read_stacks(&scene);
    bool has_hinted = scene_has_said(&scene, "notes", "no debug file for the stripped /lib/demo");
    scene_release(&scene);
    return has_hinted;
}

TEST(a_stripped_binary_draws_a_hint_where_it_costs_a_name)
{
    place_fixture("good-stripped.so", "root/lib/demo");
    ck_assert(hints_at_debug_files(PRIVATE));
    ck_assert(!hints_at_debug_files(FIRST));
    place_fixture("good-x86-64-lld.debug", "root/demo.debug");
    ck_assert(!hints_at_debug_files(GAP));
}

TEST(a_debug_file_serves_without_its_binary)
{
    place_fixture("good-x86-64-lld.debug", "root/usr/lib/debug/" FIXTURE_ID_PATH ".debug");
    ck_assert(finds_private(scene_under_root(), "/lib/demo", FIXTURE_BUILD_ID));
}

TEST(without_a_build_id_a_debug_file_must_have_the_linked_checksum)
{
    place_fixture("good-stripped-no-id.so", "root/lib/demo");
    place_fixture(LIBRARY, "root/lib/good-x86-64-lld.debug");
    ck_assert(!finds_private(scene_under_root(), "/lib/demo", NULL));
    place_fixture("good-x86-64-lld.debug", "root/lib/good-x86-64-lld.debug");
    ck_assert(finds_private(scene_under_root(), "/lib/demo", NULL));
}

TEST(a_deleted_binary_is_found_in_the_build_id_cache)
{
    place_fixture(LIBRARY, ".debug/" FIXTURE_ID_PATH "/elf");
    ck_assert(finds_private(scene_new(), "/gone/demo", FIXTURE_BUILD_ID));

    struct scene scene = scene_new();
    ck_assert_int_eq(rename(".debug", "cache"), 0);
    setenv("PERF_BUILDID_DIR", "cache", 1);
    ck_assert(finds_private(scene, "/gone/demo", FIXTURE_BUILD_ID));
}

TEST(symfs_may_hold_the_binary_at_its_top)
{
    place_fixture(LIBRARY, "root/demo");
    ck_assert(finds_private(scene_under_root(), "/deep/down/demo", FIXTURE_BUILD_ID));
    ck_assert(finds_private(scene_under_root(), "/demo (deleted)", FIXTURE_BUILD_ID));
    ck_assert(!finds_private(scene_under_root(), "/demo (deleted)", NULL));
}

TEST(a_binary_with_another_build_id_is_refused_by_name)
{
    struct scene scene = scene_under_root();
    place_fixture(LIBRARY, "root/lib/demo");
    scene_add_hit(&scene, scene_map(&scene, "/lib/demo", "twenty other bytes.."), 0x3f0);
    ck_assert_str_eq(scene_read_stacks(&scene), "demo+0x3f0");
    ck_assert(scene_has_said(&scene, "warnings", "root/lib/demo is not used"));
    scene_release(&scene);
    ck_assert(!finds_private(scene_under_root(), "/lib/demo", "twenty other bytes.."));
    ck_assert(!finds_private(scene_under_root(), "/lib/demo", "\x01\x23"));
}

TEST(a_run_from_elsewhere_gets_local_files_only_by_build_id)
{
    place_fixture(LIBRARY, "demo");
    struct scene scenes[] = {scene_new(), scene_new(), scene_new()};
    scene_set(&scenes[0], PROPERTY_HOST, "another-host");
    scene_set(&scenes[1], PROPERTY_HOST, "another-host");
    catalog_run(scenes[2].catalog, scenes[2].run)->format =
        catalog_intern_text(scenes[2].catalog, "oprofile");
    ck_assert(finds_private(scenes[0], absolute_path("demo"), FIXTURE_BUILD_ID));
    ck_assert(!finds_private(scenes[1], absolute_path("demo"), NULL));
    ck_assert(!finds_private(scenes[2], absolute_path("demo"), NULL));
    struct scene unplaced = scene_new();
    ck_assert(finds_private(unplaced, absolute_path("demo"), NULL));
}

TEST(an_unchecked_binary_that_is_newer_than_the_recording_draws_a_warning)
{
    struct scene scene = scene_new();
    place_fixture(LIBRARY, "demo");
    run_set_number(scene.session->catalog, scene.run, PROPERTY_RECORDED_BY, 1000);
    scene_add_hit(&scene, scene_map(&scene, absolute_path("demo"), NULL), 0);
    scene_read_stacks(&scene);
    ck_assert(scene_has_said(&scene, "warnings", "demo is newer than the recording"));
    scene_release(&scene);
}

TEST(what_is_no_binary_is_listed_as_not_found_and_never_waited_for)
{
    struct scene scene = scene_under_root();
    place_text("root/text", "#!/bin/sh\n");
    mkfifo("root/fifo", S_IRWXU);
    static const char *const paths[] = {"/text", "/fifo", "/", "/a", "/b", "[heap]"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        scene_add_hit(&scene, scene_map(&scene, paths[i], NULL), 1);
    ck_assert_str_eq(scene_read_stacks(&scene),
                     "text+0x1 fifo+0x1 [unknown] a+0x1 b+0x1 [heap]+0x1");
    ck_assert(scene_has_said(&scene, "notes", "/text, /fifo, / and 2 more;"));
    scene_release(&scene);
}

TEST(a_damaged_binary_gives_names_or_none_but_no_failure)
{
    struct random random = random_seeded("damaged binaries");
    struct buffer sound = read_file(fixture_path("symbols/good-x86-64.so"));
    uint64_t code = fixture_offset("good-x86-64.so", ".text");
    size_t named = 0;
    for (int round = 0; round < 400; round++) {
        struct scene scene = scene_under_root();
        struct buffer damaged = {0};
        buffer_put(&damaged, buffer_bytes(&sound));
        for (int i = 0; i < 12 && damaged.data; i++)
            damaged.data[random_below(&random, damaged.length)] =
                (uint8_t)random_below(&random, 256);
        write_file("root/demo", buffer_bytes(&damaged));
        scene_add_hit(&scene, scene_map(&scene, "/demo", NULL), code + PRIVATE);
        named += strcmp(scene_read_stacks(&scene), "private") == 0;
        buffer_release(&damaged);
        scene_release(&scene);
    }
    ck_assert(named > 0 && named < 400);
    buffer_release(&sound);
}

TEST(frames_that_are_offsets_are_named_and_names_that_exist_are_kept)
{
    struct scene scene = scene_under_root();
    place_fixture(LIBRARY, "root/demo");
    uint32_t mapping = scene_map(&scene, "/demo", NULL);
    scene_mapping(&scene, mapping)->length = 0;
    struct frame frames[] = {
        {fixture_offset(LIBRARY, ".text"), mapping, .form = FRAME_OFFSET},
        {fixture_offset(LIBRARY, ".text"), mapping, .form = FRAME_OFFSET},
        {0x1234, mapping, .form = FRAME_ADDRESS},
    };
    struct symbol given = {ABSENT, .name = catalog_intern_text(scene.catalog, "given")};
    frames[1].symbol = catalog_intern_symbol(scene.catalog, given);
    scene_add_sample(&scene, frames, COUNT_OF(frames));
    ck_assert_str_eq(scene_read_stacks(&scene), "first<given<[demo]");
    scene_release(&scene);
}

TEST(a_named_batch_is_looked_at_again_only_with_symfs)
{
    place_fixture(LIBRARY, "root/demo");
    struct scene scenes[] = {scene_new(), scene_under_root(), scene_under_root()};
    scenes[0].batch->flags = scenes[1].batch->flags = 0;
    tbt_session_set_number(scenes[2].session, TBT_OPTION_NO_SYMBOLS, 1);
    ck_assert(!finds_private(scenes[0], absolute_path("root/demo"), NULL));
    ck_assert(finds_private(scenes[1], "/demo", NULL));
    ck_assert(!finds_private(scenes[2], "/demo", NULL));
}

TEST(symfs_must_be_a_directory)
{
    place_text("file", "");
    static const char *const paths[] = {"file", "nothing"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct scene scene = scene_new();
        tbt_session_set_text(scene.session, TBT_OPTION_SYMFS, paths[i]);
        ck_assert_int_eq(stage_name(scene_open(&scene)), i ? TBT_SYSTEM : TBT_BAD_REQUEST);
        ck_assert_ptr_nonnull(strstr(tbt_session_error(scene.session), paths[i]));
        scene_release(&scene);
    }
}

static uint32_t map_generated_code(struct scene *scene, const char *path)
{
    uint32_t mapping = scene_map(scene, path, NULL);
    scene_mapping(scene, mapping)->offset = scene_mapping(scene, mapping)->start;
    return mapping;
}

TEST(generated_code_has_the_latest_name_that_its_map_gives)
{
    struct scene scene = scene_under_root();
    place_text("root/tmp/perf-100.map", "70000020 10 collected\n"
                                        "0x70000000 0x10 JS:*fib app.js:1\r\n"
                                        "no line of a map\n"
                                        "70000018 20 recompiled\n"
                                        "70000040 10 unfinished");
    uint32_t mapping = map_generated_code(&scene, "/tmp/perf-100.map");
    for (uint64_t distance = 0; distance <= 0x40; distance += 0x10)
        scene_add_hit(&scene, mapping, distance);
    ck_assert_str_eq(scene_read_stacks(&scene),
                     "JS:*fib app.js:1 perf-100.map+0x70000010 recompiled recompiled unfinished");
    scene_release(&scene);
}

/* A further batch, with one sample. */
static tbt_batch *batch_with_hit(struct scene *scene, struct mapping mapping, uint64_t distance)
{
    tbt_batch *first = scene->batch;
    tbt_batch *batch = scene->batch = tbt_batch_new(scene->session);
    batch->flags = BATCH_UNNAMED;
    scene_add_hit(scene, batch_add_mapping(batch, &mapping), distance);
    scene->batch = first;
    return batch;
}

static void require_next_name(struct scene *scene, const char *name)
{
    tbt_batch *batch;
    REQUIRE_OK(scene->session, tbt_reader_next(scene->reader, &batch));
    uint32_t symbol = batch_frame_of(batch, batch->samples.items[0].stack)->symbol;
    ck_assert_str_eq(catalog_text(scene->catalog, catalog_symbol(scene->catalog, symbol)->name),
                     name);
    tbt_batch_free(batch);
}

TEST(behind_a_pipe_a_growing_map_is_read_again)
{
    struct scene scene = scene_under_root();
    scene.session->inputs.has_pipe = true;
    struct mapping code = *scene_mapping(&scene, map_generated_code(&scene, "/tmp/perf-100.map"));
    tbt_batch *batches[] = {batch_with_hit(&scene, code, 0), batch_with_hit(&scene, code, 0)};
    scene.reader = reader_of_batches(scene.session, batches, COUNT_OF(batches));
    REQUIRE_OK(scene.session, stage_name(&scene.reader));

    place_text("root/tmp/perf-100.map", "70000000 10 early\n");
    require_next_name(&scene, "early");
    place_text("root/tmp/perf-100.map", "70000000 10 early\n70000000 10 late\n");
    require_next_name(&scene, "late");
    scene_release(&scene);
}

TEST(the_vdso_is_named_from_this_process_unless_the_kernel_was_another)
{
    struct elf_file vdso;
    if (!elf_file_open_vdso(&vdso))
        return;
    GElf_Shdr code = elf_file_section_named(&vdso, ".text").header;
    elf_file_close(&vdso);
    for (int is_foreign = 0; is_foreign <= 1; is_foreign++) {
        struct scene scene = scene_new();
        scene.next_start = getauxval(AT_SYSINFO_EHDR);
        scene_set(&scene, PROPERTY_OS_RELEASE, is_foreign ? "2.6.32" : "");
        uint32_t mapping = scene_map(&scene, "[vdso]", NULL);
        for (uint64_t distance = 0; distance < code.sh_size; distance += 4)
            scene_add_hit(&scene, mapping, code.sh_offset + distance);
        ck_assert_int_eq(strstr(scene_read_stacks(&scene), "clock_get") == NULL, is_foreign);
        scene_release(&scene);
    }
}
