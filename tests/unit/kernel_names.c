/* Names in the kernel and its modules. */

#include "libtrace/io/file.h"
#include "libtrace/stages/symbols/elf_file.h"
#include "libtrace/stages/symbols/listing.h"
#include "libtrace/stages/symbols/name.h"
#include "tests/support/scene.h"

#define LISTED_TEXT 0xffffffff81000000U
#define LISTED_MODULE 0xffffffffc0001000U
#define OTHER_BOOT 0x2400000U

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
                               "ffffffff81000000 T _text\n"
                               "ffffffff81000000 T startup\n"
                               "ffffffff81000100 t schedule\n"
                               "ffffffff81000180 t $x\n"
                               "ffffffff81000200 W idle\n"
                               "ffffffffc0001040 t pcm_write\t[snd_pcm]\n"
                               "ffffffffc0001000 t pcm_open\t[snd_pcm]\n"
                               "ffffffffc0009000 t read_inode\t[ext4]\n";

static uint32_t map_kernel(struct scene *scene, const char *path, const char *build_id,
                           uint64_t start)
{
    scene->next_start = start;
    uint32_t number = scene_map(scene, path, build_id);
    struct mapping *mapping = scene_mapping(scene, number);
    mapping->flags = MAPPING_KERNEL;
    mapping->offset = strncmp(path, "[kernel", strlen("[kernel")) == 0 ? start : 0;
    return number;
}

static struct scene scene_with_list(const char *list)
{
    struct scene scene = scene_new();
    place_text("kallsyms", list);
    tbt_session_set_text(scene.session, TBT_OPTION_KALLSYMS, "kallsyms");
    return scene;
}

static void require_stacks(struct scene scene, const char *stacks)
{
    ck_assert_str_eq(scene_read_stacks(&scene), stacks);
    scene_release(&scene);
}

TEST(a_given_list_is_moved_to_where_the_kernel_was_loaded)
{
    struct scene scene = scene_with_list(kallsyms);
    uint32_t kernel = map_kernel(&scene, "[kernel.kallsyms]_text", NULL, LISTED_TEXT + OTHER_BOOT);
    scene_add_hit(&scene, kernel, 0xff);
    scene_add_hit(&scene, kernel, 0x1ff);
    scene_add_hit(&scene, kernel, 0x200);
    require_stacks(scene, "startup schedule idle");
}

TEST(a_given_list_serves_where_the_kernels_mapping_is_lost_or_vague)
{
    struct scene scene = scene_with_list(kallsyms);
    scene_add_sample(&scene, &(struct frame){LISTED_TEXT + 0x100, .mode = MODE_KERNEL}, 1);
    scene_add_sample(&scene, &(struct frame){LISTED_TEXT + 0x100, .mode = MODE_GUEST_KERNEL}, 1);
    scene_add_hit(&scene, map_kernel(&scene, "[kernel.kallsyms]", NULL, LISTED_TEXT), 0x200);
    scene_add_hit(&scene, map_kernel(&scene, "/boot/vmlinux", NULL, LISTED_TEXT), 0x10);
    require_stacks(scene, "schedule [unknown] idle startup");
}

TEST(a_list_that_cannot_be_read_is_an_error_and_one_without_addresses_a_warning)
{
    struct scene scene = scene_with_list("0000000000000000 T _text\n");
    scene_read_stacks(&scene);
    ck_assert(scene_has_said(&scene, "warnings", "kallsyms gives no kernel addresses"));
    scene_release(&scene);

    scene = scene_new();
    tbt_session_set_text(scene.session, TBT_OPTION_KALLSYMS, ".");
    ck_assert_int_eq(stage_name(scene_open(&scene)), TBT_SYSTEM);
    scene_release(&scene);
}

TEST(a_module_is_named_from_the_list_only_if_that_shows_it_in_its_place)
{
    struct scene scene = scene_with_list(kallsyms);
    map_kernel(&scene, "[kernel.kallsyms]_text", NULL, LISTED_TEXT);
    scene_add_hit(&scene, map_kernel(&scene, "/gone/snd-pcm.ko.xz", NULL, LISTED_MODULE), 0x40);
    scene_add_hit(&scene, map_kernel(&scene, "[snd_pcm]", NULL, LISTED_MODULE), 0x3f);
    scene_add_hit(&scene, map_kernel(&scene, "[snd_pcm]", NULL, LISTED_MODULE - 0x1000), 0x1000);
    scene_add_hit(&scene, map_kernel(&scene, "[snd]", NULL, LISTED_MODULE), 0x40);
    require_stacks(scene, "pcm_write pcm_open [snd_pcm]+0x1000 [snd]+0x40");
}

TEST(a_module_is_named_from_its_file)
{
    struct scene scene = scene_new();
    place_fixture("good-module.ko", "demo.ko");
    scene_add_hit(&scene,
                  map_kernel(&scene, absolute_path("demo.ko"), FIXTURE_BUILD_ID, LISTED_MODULE),
                  0x20);
    require_stacks(scene, "private");
}

TEST(generated_kernel_code_has_the_name_that_it_was_announced_with)
{
    struct scene scene = scene_new();
    scene_add_hit(&scene, map_kernel(&scene, "[ksymbol]bpf_prog_filter", NULL, LISTED_MODULE), 8);
    require_stacks(scene, "bpf_prog_filter");
}

TEST(another_kernel_is_named_from_the_build_id_cache_or_not_at_all)
{
    for (int is_cached = 0; is_cached <= 1; is_cached++) {
        struct scene scene = scene_new();
        if (is_cached)
            place_text(".debug/" FIXTURE_ID_PATH "/kallsyms", kallsyms);
        scene_add_hit(&scene,
                      map_kernel(&scene, "[kernel.kallsyms]_text", FIXTURE_BUILD_ID, LISTED_TEXT),
                      0x100);
        require_stacks(scene, is_cached ? "schedule" : "[kernel.kallsyms]+0xffffffff81000100");
    }
}

TEST(a_kernel_is_named_from_its_image)
{
    struct scene scene = scene_new();
    place_fixture("good-fixed.elf", "root/boot/vmlinux-5.0");
    tbt_session_set_text(scene.session, TBT_OPTION_SYMFS, "root");
    scene_set(&scene, PROPERTY_OS_RELEASE, "5.0");
    scene_add_hit(
        &scene, map_kernel(&scene, "[kernel.kallsyms]first", FIXTURE_BUILD_ID, LISTED_TEXT), 0x20);
    require_stacks(scene, "private");
}

/* 0 where addresses are hidden. */
static uint64_t running_text_address(void)
{
    struct symbol_table table = {0};
    if (listing_read(file_open_regular("/proc/kallsyms"), &table.text))
        listing_parse_kallsyms(&table);
    const struct function *text = symbol_table_find_spelling(&table, "_stext");
    uint64_t address = text ? text->start : 0;
    symbol_table_release(&table);
    return address;
}

static void set_build_id(struct scene *scene, uint32_t mapping, struct bytes build_id)
{
    struct module module = *catalog_module(scene->catalog, scene_mapping(scene, mapping)->module);
    module.build_id = catalog_intern(scene->catalog, build_id);
    scene_mapping(scene, mapping)->module = catalog_intern_module(scene->catalog, module);
}

static bool is_named(uint64_t start, const char *release, struct bytes build_id)
{
    struct scene scene = scene_new();
    scene_set(&scene, PROPERTY_OS_RELEASE, release);
    uint32_t kernel = map_kernel(&scene, "[kernel.kallsyms]_stext", NULL, start);
    set_build_id(&scene, kernel, build_id);
    scene_add_hit(&scene, kernel, 0x1000);
    bool has_name = scene_read_stacks(&scene)[0] != '[';
    scene_release(&scene);
    return has_name;
}

static struct bytes running_build_id(struct buffer *notes)
{
    listing_read(file_open_regular("/sys/kernel/notes"), notes);
    return elf_notes_build_id(buffer_bytes(notes), HOST_ORDER);
}

TEST(the_running_kernel_is_used_only_on_evidence_that_it_is_the_recorded_one)
{
    uint64_t text = running_text_address();
    struct bytes none = bytes_of(NULL, 0);
    ck_assert_int_eq(is_named(text, "", none), text != 0);
    ck_assert(!is_named(text, "2.6.32", none));
    ck_assert(!is_named(text + OTHER_BOOT, "", none));

    struct buffer notes = {0};
    struct bytes build_id = running_build_id(&notes);
    ck_assert_int_eq(is_named(text + OTHER_BOOT, "", build_id), text && build_id.length);
    buffer_release(&notes);
}

TEST(a_cached_list_at_the_recorded_address_comes_before_the_running_kernel)
{
    struct buffer notes = {0}, id = {0}, path = {0};
    struct bytes build_id = running_build_id(&notes);
    if (build_id.length == 0)
        build_id = bytes_of_text("none");
    for (size_t i = 0; i < build_id.length; i++)
        buffer_printf(&id, "%02x", build_id.data[i]);
    buffer_printf(&path, ".debug/.build-id/%.2s/%s/kallsyms", buffer_text(&id),
                  buffer_text(&id) + 2);
    place_text(buffer_text(&path),
               "ffffffff81000000 T _text\nffffffff81000100 t only_in_the_copy\n");
    struct scene scene = scene_new();
    uint32_t kernel = map_kernel(&scene, "[kernel.kallsyms]_text", NULL, LISTED_TEXT);
    set_build_id(&scene, kernel, build_id);
    scene_add_hit(&scene, kernel, 0x100);
    require_stacks(scene, "only_in_the_copy");
    buffer_release(&notes);
    buffer_release(&id);
    buffer_release(&path);
}
