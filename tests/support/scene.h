/* One bound batch that a test fills by hand, for naming, unwinding and the reports. */
#ifndef TESTS_SUPPORT_SCENE_H
#define TESTS_SUPPORT_SCENE_H

#include "tests/support/streams.h"

/* That of every file in fixtures/symbols, and where perf's cache keeps such a file. */
#define FIXTURE_BUILD_ID \
    "\x01\x23\x45\x67\x89\xab\xcd\xef\x01\x23\x45\x67\x89\xab\xcd\xef\x01\x23\x45\x67"
#define FIXTURE_ID_PATH ".build-id/01/23456789abcdef0123456789abcdef01234567"

enum {
    SCENE_PID = 100,
    SCENE_MAPPING_SIZE = 0x10000,
};

struct scene {
    tbt_session *session;
    struct catalog *catalog;
    tbt_batch *batch;
    tbt_reader *reader;
    uint32_t run;
    uint32_t event; /* "cycles" */
    uint64_t next_start;
    struct buffer text;
};

/* A run of perf, on no known host. The build-id cache is .debug in the working directory. */
struct scene scene_new(void);
void scene_release(struct scene *scene);

void scene_set(struct scene *scene, const char *property, const char *value);
uint32_t scene_add_event(struct scene *scene, const char *name);

/* Maps a module into SCENE_PID, behind the last; `build_id` may be NULL. */
uint32_t scene_map(struct scene *scene, const char *path, const char *build_id);
struct mapping *scene_mapping(const struct scene *scene, uint32_t mapping);

/* A sample of weight 1 in SCENE_PID, until the next is added. Frames go innermost first. */
struct sample *scene_add_sample(struct scene *scene, const struct frame *frames, size_t depth);
struct sample *scene_add_hit(struct scene *scene, uint32_t mapping, uint64_t distance);

/* Hands the batch to `reader`, for the test to add stages to or make a report of. */
tbt_reader **scene_open(struct scene *scene);

/* Reads to the end, and gives the samples' labels: "inner<outer" for each, parted by spaces. */
const char *scene_read_stacks(struct scene *scene);

/* Whether a warning, or a note, holds the words. */
bool scene_has_said(const struct scene *scene, const char *list, const char *words);

/* Copies fixtures/symbols/NAME, or writes text, to a path whose directories need not exist. */
void place_fixture(const char *name, const char *path);
void place_text(const char *path, const char *text);

/* A path in the working directory, until the next call. */
const char *absolute_path(const char *name);

/* The file offset of a section of a fixture. */
uint64_t fixture_offset(const char *name, const char *section);

#endif
