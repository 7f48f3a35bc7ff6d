/* Finds the sections of a .tb6: through its directories, and by a survey where those fail. */
#include <inttypes.h>

#include "formats/vtune/file.h"

#define END_OF_SAMPLES "end data section"

enum {
    KNOWN_VERSION = 26,
    HEADER_SIZE = 16,
    ENTRY_SIZE = 40,
    MOST_SLOTS = 256,
    MOST_DIRECTORIES = 1024,
    USUAL_SECOND_OFFSET = 816,
    USUAL_SECOND_SIZE = 512,
};

enum section_type {
    TYPE_EMPTY = 0,
    TYPE_SECOND_DIRECTORY = 34,
    TYPE_STREAM_DIRECTORY = 41,
    TYPE_LAST = 255,
};

static const uint32_t types[TB6_PART_COUNT] = {
    [TB6_SAMPLES] = 1,         [TB6_EVENTS] = 14,  [TB6_MODULES] = 31,  [TB6_OLD_MODULES] = 2,
    [TB6_PROCESSES] = 29,      [TB6_THREADS] = 30, [TB6_HARDWARE] = 12, [TB6_HOST] = 13,
    [TB6_SAMPLE_SUMMARY] = 19, [TB6_STREAM] = 40,
};

/* Directories are read level by level, so the first stream is the first to be met. */
struct section_walk {
    struct tb6_file *file;
    struct tb6_section directories[MOST_DIRECTORIES];
    size_t count;
    uint64_t extent;    /* the furthest end of any section */
    uint64_t bad_entry; /* the offset of the first, or ABSENT */
};

static void add_directory(struct section_walk *walk, struct tb6_section directory)
{
    for (size_t i = 0; i < walk->count; i++) {
        if (walk->directories[i].offset == directory.offset)
            return;
    }
    if (walk->count < MOST_DIRECTORIES)
        walk->directories[walk->count++] = directory;
}

/* False if it cannot be an entry. */
static bool read_entry(struct section_walk *walk, struct cursor *cursor)
{
    const uint64_t largest_file = UINT64_C(1) << 44;
    struct tb6_section section;
    section.size = cursor_u64(cursor);
    section.offset = cursor_u64(cursor);
    section.count = cursor_u64(cursor);
    section.record_size = cursor_u32(cursor);
    uint32_t type = cursor_u32(cursor);
    cursor_skip(cursor, 8);
    if (type == TYPE_EMPTY)
        return section.offset == 0 && section.size == 0;
    if (type > TYPE_LAST || section.size > largest_file || section.offset > largest_file ||
        section.count > largest_file || !section.offset || (section.count && !section.size))
        return false;

    walk->extent = MAX(walk->extent, section.offset + section.size);
    if (type == TYPE_SECOND_DIRECTORY || type == TYPE_STREAM_DIRECTORY)
        add_directory(walk, section);
    for (size_t part = 0; part < TB6_PART_COUNT; part++) {
        if (types[part] == type && !walk->file->sections[part].offset)
            walk->file->sections[part] = section;
    }
    return true;
}

static void read_directories(struct section_walk *walk, size_t first)
{
    for (size_t i = first; i < walk->count; i++) {
        struct tb6_section directory = walk->directories[i];
        size_t size = (size_t)MIN(directory.size, (uint64_t)MOST_SLOTS * ENTRY_SIZE);
        struct cursor cursor =
            cursor_over(input_read_at(walk->file->input, directory.offset, size), ORDER_LITTLE);
        /* Streams may be empty, but the top two levels never are. */
        if (i < 2 && cursor.length == size && bytes_are_zero(bytes_of(cursor.data, size)))
            walk->bad_entry = MIN(walk->bad_entry, directory.offset);
        while (cursor_left(&cursor) >= ENTRY_SIZE) {
            uint64_t offset = directory.offset + cursor.position;
            if (!read_entry(walk, &cursor))
                walk->bad_entry = MIN(walk->bad_entry, offset);
        }
    }
}

/* False if the file does not start as it should. */
static bool read_header(struct section_walk *walk)
{
    struct input *input = walk->file->input;
    struct cursor cursor = cursor_over(input_read_at(input, 0, HEADER_SIZE), ORDER_LITTLE);
    bool has_magic = bytes_start_with(cursor_bytes(&cursor, strlen(TB6_MAGIC)), TB6_MAGIC);
    uint32_t version = cursor_u32(&cursor);
    uint32_t slots = cursor_u32(&cursor);
    bool is_sound = has_magic && slots > 0 && slots <= MOST_SLOTS;
    if (is_sound && version != KNOWN_VERSION)
        session_warn(input->session,
                     "%s: has version %" PRIu32 ", and is read as version %d, the only one known",
                     input->name, version, KNOWN_VERSION);

    uint64_t size = is_sound ? slots * ENTRY_SIZE : USUAL_SECOND_OFFSET - HEADER_SIZE;
    add_directory(walk, (struct tb6_section){.offset = HEADER_SIZE, .size = size});
    walk->extent = has_magic ? HEADER_SIZE + size : 0;
    return is_sound;
}

static bool has_record_at(struct tb6_file *file, uint64_t offset)
{
    struct tb6_record record;
    return tb6_record_decode(input_read_at(file->input, offset, TB6_RECORD_SIZE), &record);
}

static bool is_consistent(const struct tb6_section *samples)
{
    return samples->offset && samples->record_size >= TB6_RECORD_SIZE &&
           samples->record_size <= TB6_LARGEST_RECORD &&
           samples->size == samples->count * samples->record_size;
}

/* Whether records start and stop just where the directory says. */
static bool samples_are_in_place(struct tb6_file *file)
{
    const struct tb6_section *samples = &file->sections[TB6_SAMPLES];
    uint64_t end = samples->offset + samples->size;
    uint32_t stride = samples->record_size;
    if (!is_consistent(samples) || has_record_at(file, end) ||
        (samples->offset >= stride && has_record_at(file, samples->offset - stride)))
        return false;
    return samples->count == 0 || (has_record_at(file, samples->offset) &&
                                   (end > file->input->size || has_record_at(file, end - stride)));
}

static bool needs_survey(struct tb6_file *file)
{
    const struct tb6_section *sections = file->sections;
    return file->has_lost_directory || !samples_are_in_place(file) ||
           !sections[TB6_HARDWARE].offset ||
           (!sections[TB6_MODULES].offset && !sections[TB6_OLD_MODULES].offset) ||
           !sections[TB6_EVENTS].offset ||
           !tb6_starts_events(input_read_at(file->input, sections[TB6_EVENTS].offset, KIB));
}

static bool has_text_at(struct tb6_file *file, uint64_t offset, const char *text)
{
    return bytes_start_with(input_read_at(file->input, offset, strlen(text)), text);
}

/* Without a directory, only the marks around the samples tell whether all of them are there. */
static void take_unlisted_samples(struct tb6_file *file)
{
    const uint64_t mark_size = 40;
    bool has_start =
        file->start >= mark_size && has_text_at(file, file->start - mark_size, "end tbrw metadata");
    batch_add_loss(file->losses, tb6_loss(file, LOSS_HEADER, 0, ABSENT, has_start ? 0 : ABSENT),
                   "the directory of sections is destroyed, so the file was searched for them");
    if (!has_text_at(file, file->end, END_OF_SAMPLES))
        batch_add_loss(file->losses, tb6_loss(file, LOSS_TRUNCATED, file->end, ABSENT, ABSENT),
                       "the samples stop without their end mark");
}

static void take_surveyed_samples(struct tb6_file *file, const struct tb6_section *found)
{
    bool is_listed = file->expected != ABSENT;
    uint64_t end = found->offset + found->size;
    if (found->size == 0)
        return;
    /* Records that are merely destroyed at either edge leave the directory right. */
    if (is_listed && found->offset >= file->start && end <= file->end &&
        (end == file->end || !has_text_at(file, end, END_OF_SAMPLES)))
        return;
    file->start = found->offset;
    file->end = end;
    if (!is_listed) {
        file->stride = found->record_size;
        take_unlisted_samples(file);
        return;
    }
    batch_add_loss(file->losses, tb6_loss(file, LOSS_HEADER, file->start, ABSENT, 0),
                   "the samples are not where the directory says: bytes were added or removed");
}

/* Says whether anything was taken. */
static bool take_surveyed_tables(struct tb6_file *file, const struct tb6_section *found)
{
    struct tb6_section *listed = file->sections;
    bool has_moved = listed[TB6_EVENTS].offset && found[TB6_EVENTS].size &&
                     listed[TB6_EVENTS].offset != found[TB6_EVENTS].offset;
    bool took = false;
    for (size_t part = TB6_EVENTS; part < TB6_PART_COUNT; part++) {
        if (found[part].size && found[part].offset != listed[part].offset &&
            (has_moved || !listed[part].offset)) {
            listed[part] = found[part];
            took = true;
        }
    }
    return took;
}

static tbt_status survey(struct tb6_file *file, bool has_header)
{
    struct tb6_section found[TB6_PART_COUNT] = {0};
    TRY(tb6_survey(file, found));
    if (file->expected == ABSENT && found[TB6_SAMPLES].size == 0)
        return session_fail(file->session, TBT_UNUSABLE,
                            "%s: nothing can be recovered: it has %s, and a search found no sample",
                            file->input->name,
                            has_header ? "no directory of sections" : "no .tb6 header");
    size_t losses = file->losses->records.count;
    take_surveyed_samples(file, &found[TB6_SAMPLES]);
    file->has_lost_directory |= take_surveyed_tables(file, found);
    if (file->losses->records.count > losses)
        file->has_lost_directory = false;
    return TBT_OK;
}

static void check_summary(struct tb6_file *file)
{
    const struct tb6_section *summary = &file->sections[TB6_SAMPLE_SUMMARY];
    if (summary->size < 32 || file->expected == ABSENT)
        return;
    struct cursor cursor =
        cursor_over(input_read_at(file->input, summary->offset, 32), ORDER_LITTLE);
    uint32_t count = cursor_u32(&cursor);
    cursor_seek(&cursor, 28);
    if (cursor_u32(&cursor) != file->stride || count != (uint32_t)file->expected)
        tb6_report_table(file, TB6_SAMPLE_SUMMARY, true,
                         "the second copy of the samples' number and size differs from the first");
}

static tbt_status locate(struct tb6_file *file, struct section_walk *walk)
{
    bool has_header = read_header(walk);
    read_directories(walk, 0);
    if (!has_header || walk->bad_entry < USUAL_SECOND_OFFSET) {
        size_t known = walk->count;
        add_directory(
            walk, (struct tb6_section){.offset = USUAL_SECOND_OFFSET, .size = USUAL_SECOND_SIZE});
        read_directories(walk, known);
    }
    /* A zeroed entry reads as an empty slot, and shows only by what it leaves alone. */
    bool has_hole = file->sections[TB6_THREADS].offset && !file->sections[TB6_PROCESSES].offset;
    file->has_lost_directory = !has_header || has_hole || walk->bad_entry != ABSENT;

    const struct tb6_section *samples = &file->sections[TB6_SAMPLES];
    file->expected = ABSENT;
    if (is_consistent(samples)) {
        file->start = samples->offset;
        file->end = samples->offset + samples->size;
        file->stride = samples->record_size;
        file->expected = samples->count;
        file->is_cut = walk->extent > file->input->size;
    }
    if (needs_survey(file))
        TRY(survey(file, has_header));
    if (file->has_lost_directory) {
        uint64_t offset = has_header ? walk->bad_entry : 0;
        batch_add_loss(file->losses, tb6_loss(file, LOSS_HEADER, offset, ABSENT, 0),
                       "a directory of sections is damaged");
    }
    check_summary(file);
    return session_check(file->session);
}

tbt_status tb6_locate_sections(struct tb6_file *file)
{
    struct section_walk *walk = calloc(1, sizeof *walk);
    if (!walk)
        return session_out_of_memory(file->session);
    walk->file = file;
    walk->bad_entry = ABSENT;
    tbt_status status = locate(file, walk);
    free(walk);
    return status;
}
