/* One bound batch that a test fills by hand. */
#include "tests/support/scene.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "libtrace/model/label.h"
#include "libtrace/stages/symbols/elf_file.h"

struct scene scene_new(void)
{
    struct scene scene = {.session = tbt_session_new(), .next_start = 0x70000000};
    REQUIRE(scene.session, "out of memory");
    scene.catalog = scene.session->catalog;
    scene.batch = tbt_batch_new(scene.session);
    REQUIRE(scene.batch, "out of memory");
    scene.batch->flags = BATCH_UNNAMED;
    scene.run = catalog_add_run(scene.catalog, "perf");
    scene.event = scene_add_event(&scene, "cycles");
    batch_announce_run(scene.batch, scene.run);
    setenv("HOME", absolute_path(""), 1);
    unsetenv("PERF_BUILDID_DIR");
    return scene;
}

void scene_release(struct scene *scene)
{
    tbt_batch_free(scene->batch);
    tbt_reader_free(scene->reader);
    tbt_session_free(scene->session);
    buffer_release(&scene->text);
}

void scene_set(struct scene *scene, const char *property, const char *value)
{
    run_set(scene->catalog, scene->run, property, bytes_of_text(value));
}

uint32_t scene_add_event(struct scene *scene, const char *name)
{
    struct event event = {.run = scene->run, .name = catalog_intern_text(scene->catalog, name)};
    return catalog_add_event(scene->catalog, event);
}

uint32_t scene_map(struct scene *scene, const char *path, const char *build_id)
{
    struct module module = {catalog_intern_text(scene->catalog, path),
                            catalog_intern_text(scene->catalog, build_id)};
    struct mapping mapping = {.start = scene->next_start,
                              .length = SCENE_MAPPING_SIZE,
                              .module = catalog_intern_module(scene->catalog, module),
                              .run = scene->run,
                              .pid = SCENE_PID};
    scene->next_start += SCENE_MAPPING_SIZE;
    return batch_add_mapping(scene->batch, &mapping);
}

struct mapping *scene_mapping(const struct scene *scene, uint32_t mapping)
{
    return &scene->batch->mappings.items[mapping];
}

struct sample *scene_add_sample(struct scene *scene, const struct frame *frames, size_t depth)
{
    struct sample sample = BLANK_SAMPLE;
    sample.event = scene->event;
    sample.weight = 1;
    sample.pid = sample.tid = SCENE_PID;
    sample.stack = batch_add_stack(scene->batch, frames, depth);
    batch_add_sample(scene->batch, &sample);
    return ARRAY_LAST(&scene->batch->samples);
}

struct sample *scene_add_hit(struct scene *scene, uint32_t mapping, uint64_t distance)
{
    const struct mapping *place = scene_mapping(scene, mapping);
    struct frame frame = {.address = place->start + distance,
                          .mapping = mapping,
                          .mode = place->flags & MAPPING_KERNEL ? MODE_KERNEL : MODE_USER};
    return scene_add_sample(scene, &frame, 1);
}

tbt_reader **scene_open(struct scene *scene)
{
    scene->reader = reader_of_batches(scene->session, &scene->batch, 1);
    scene->reader->traits = STREAM_BOUND;
    scene->batch = NULL;
    return &scene->reader;
}

static tbt_status put_stacks(void *text, tbt_batch *batch)
{
    ARRAY_EACH(sample, &batch->samples) {
        buffer_put_text(text, ((struct buffer *)text)->length ? " " : "");
        for (uint32_t node = sample->stack; node; node = batch_caller_of(batch, node)) {
            buffer_put_text(text, node == sample->stack ? "" : "<");
            frame_put_label(batch, batch_frame_of(batch, node), text);
        }
        buffer_put_text(text, row_snapshot(batch, sample).length ? "(snapshot)" : "");
    }
    return TBT_OK;
}

const char *scene_read_stacks(struct scene *scene)
{
    if (!scene->reader)
        scene_open(scene);
    REQUIRE_OK(scene->session, tbt_reader_resolve(&scene->reader));
    REQUIRE_OK(scene->session, reader_drain(scene->reader, put_stacks, &scene->text));
    return buffer_text(&scene->text);
}

bool scene_has_said(const struct scene *scene, const char *list, const char *words)
{
    const tbt_report *messages = tbt_report_get(scene->session->summary, list);
    for (size_t i = 0; i < tbt_report_count(messages); i++) {
        if (strstr(tbt_report_text(tbt_report_at(messages, i)), words))
            return true;
    }
    return false;
}

static void place_bytes(const char *path, struct bytes content)
{
    char directory[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(directory, sizeof directory, "%.*s", (int)(slash - path), path);
        mkdir(directory, S_IRWXU);
    }
    write_file(path, content);
}

static const char *symbol_fixture(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "symbols/%s", name);
    return fixture_path(path);
}

void place_fixture(const char *name, const char *path)
{
    struct buffer content = read_file(symbol_fixture(name));
    place_bytes(path, buffer_bytes(&content));
    buffer_release(&content);
}

void place_text(const char *path, const char *text)
{
    place_bytes(path, bytes_of_text(text));
}

const char *absolute_path(const char *name)
{
    static char path[PATH_MAX];
    REQUIRE(getcwd(path, sizeof path), "there is no working directory");
    snprintf(path + strlen(path), sizeof path - strlen(path), "/%s", name);
    return path;
}

uint64_t fixture_offset(const char *name, const char *section)
{
    struct elf_file file;
    REQUIRE(elf_file_open(&file, symbol_fixture(name)), "cannot open %s", name);
    uint64_t offset = elf_file_section_named(&file, section).header.sh_offset;
    elf_file_close(&file);
    REQUIRE(offset, "%s lacks the section", name);
    return offset;
}
