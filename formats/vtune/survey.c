/* Searches a .tb6 for its sections, at every byte, since damage may have moved them. */
#include "formats/vtune/file.h"

enum {
    STEP = MIB,
    OVERLAP = 256,
};

/* Sections of a fixed size, known only by the mark that follows them. */
static const struct {
    enum tb6_part part;
    const char *mark;
    uint32_t size;
} marked[] = {
    {TB6_HARDWARE, "end legacy hardware config", 32876},
    {TB6_HOST, "end legacy software config", 476},
    {TB6_STREAM, "end tbrw stream info", 128},
};

struct survey {
    struct tb6_section *found;
    uint64_t last_record;
    uint64_t gaps[TB6_LARGEST_RECORD + 1]; /* how often records stood so far apart */
    ARRAY(struct tb6_section) candidates;  /* for the older list of modules */
    bool failed;
};

static void extend(struct tb6_section *section, uint64_t offset, uint32_t record_size)
{
    if (section->size == 0)
        section->offset = offset;
    section->size = offset + record_size - section->offset;
    section->record_size = record_size;
}

static void note_record(struct survey *survey, uint64_t offset)
{
    struct tb6_section *samples = &survey->found[TB6_SAMPLES];
    if (samples->size && offset - survey->last_record <= TB6_LARGEST_RECORD)
        survey->gaps[offset - survey->last_record]++;
    survey->last_record = offset;
    extend(samples, offset, TB6_RECORD_SIZE);
}

/* The paths follow the records, so the first record's tells how many there are. */
static void consider_old_modules(struct survey *survey, uint64_t offset, struct bytes bytes)
{
    enum {
        MOST_CANDIDATES = 4096
    };
    struct cursor cursor = cursor_over(bytes, ORDER_LITTLE);
    if (cursor_u16(&cursor) != TB6_OLD_MODULE_SIZE || survey->candidates.count == MOST_CANDIDATES)
        return;
    cursor_seek(&cursor, 44);
    uint32_t path = cursor_u32(&cursor);
    uint16_t length = cursor_u16(&cursor);
    uint16_t base_name = cursor_u16(&cursor);
    if (path == 0 || path % TB6_OLD_MODULE_SIZE || base_name >= length ||
        length > TB6_LONGEST_STRING)
        return;
    struct tb6_section section = {offset, (uint64_t)path + length, path / TB6_OLD_MODULE_SIZE,
                                  TB6_OLD_MODULE_SIZE};
    survey->failed |= !ARRAY_PUSH(&survey->candidates, section);
}

static void consider_mark(struct survey *survey, uint64_t offset, struct bytes bytes)
{
    for (size_t i = 0; i < COUNT_OF(marked); i++) {
        struct tb6_section *section = &survey->found[marked[i].part];
        if (section->size == 0 && offset >= marked[i].size &&
            bytes_start_with(bytes, marked[i].mark))
            extend(section, offset - marked[i].size, marked[i].size);
    }
}

static void examine(struct survey *survey, uint64_t offset, struct bytes bytes)
{
    struct tb6_section *found = survey->found;
    if (tb6_record_stands_out(bytes))
        note_record(survey, offset);
    else if (bytes.data[0] == TB6_MODULE_SIZE && tb6_starts_module(bytes))
        extend(&found[TB6_MODULES], offset, TB6_MODULE_SIZE);
    else if (bytes.data[0] == 'e')
        consider_mark(survey, offset, bytes);
    else if (bytes.data[0] == TB6_OLD_MODULE_SIZE && found[TB6_SAMPLES].size == 0)
        consider_old_modules(survey, offset, bytes);
    if (found[TB6_EVENTS].size == 0 && tb6_starts_events(bytes))
        extend(&found[TB6_EVENTS], offset, MIB);
}

/* A candidate is the list's start if a path of the right length begins where it says, and the
 * record that would be the last is one. */
static void choose_old_modules(struct tb6_file *file, struct survey *survey)
{
    ARRAY_EACH(candidate, &survey->candidates) {
        uint64_t records = candidate->count * TB6_OLD_MODULE_SIZE;
        size_t length = (size_t)(candidate->size - records);
        struct bytes bytes =
            input_read_at(file->input, candidate->offset + records - TB6_OLD_MODULE_SIZE,
                          TB6_OLD_MODULE_SIZE + length);
        struct cursor last = cursor_over(bytes, ORDER_LITTLE);
        if (cursor_u16(&last) != TB6_OLD_MODULE_SIZE ||
            tb6_text(bytes_after(bytes, TB6_OLD_MODULE_SIZE)).length + 1 != length)
            continue;
        cursor_seek(&last, 44);
        uint64_t end_of_paths = cursor_u32(&last);
        end_of_paths += cursor_u16(&last);
        candidate->size = MAX(candidate->size, end_of_paths);
        survey->found[TB6_OLD_MODULES] = *candidate;
        return;
    }
}

static void choose_stride(struct survey *survey)
{
    uint32_t stride = TB6_RECORD_SIZE;
    for (uint32_t gap = stride; gap <= TB6_LARGEST_RECORD; gap++) {
        if (survey->gaps[gap] > survey->gaps[stride])
            stride = gap;
    }
    if (survey->found[TB6_SAMPLES].size)
        extend(&survey->found[TB6_SAMPLES], survey->last_record, stride);
}

tbt_status tb6_survey(struct tb6_file *file, struct tb6_section found[TB6_PART_COUNT])
{
    struct survey survey = {.found = found};
    for (uint64_t offset = 0; offset < file->input->size; offset += STEP) {
        struct bytes window = input_read_at(file->input, offset, STEP + OVERLAP);
        for (size_t i = 0; i < MIN(window.length, (size_t)STEP); i++)
            examine(&survey, offset + i, bytes_after(window, i));
    }
    found[TB6_MODULES].count = found[TB6_MODULES].size / TB6_MODULE_SIZE;
    choose_stride(&survey);
    choose_old_modules(file, &survey);
    ARRAY_RELEASE(&survey.candidates);
    return survey.failed ? session_out_of_memory(file->session) : session_check(file->session);
}
