/* One .tb6: where its sections lie, and the tables that give its samples their meaning.
 *
 * The directories are believed as far as the sections bear them out. Otherwise the file is surveyed
 * from end to end for what each section looks like. */
#ifndef FORMATS_VTUNE_FILE_H
#define FORMATS_VTUNE_FILE_H

#include "formats/vtune/record.h"
#include "libtrace/io/input.h"
#include "libtrace/model/loss.h"

#define TB6_MAGIC "Sample6 "

enum tb6_part {
    TB6_SAMPLES,
    TB6_EVENTS,
    TB6_MODULES,
    TB6_OLD_MODULES, /* the same list in an older layout */
    TB6_PROCESSES,
    TB6_THREADS,
    TB6_HARDWARE,
    TB6_HOST,
    TB6_SAMPLE_SUMMARY,
    TB6_STREAM, /* the description of the stream of samples */
    TB6_PART_COUNT,
};

enum {
    TB6_MODULE_SIZE = 144,
    TB6_OLD_MODULE_SIZE = 64,
    TB6_EVENT_SIZE = 64,
    TB6_LONGEST_STRING = 4096,
};

/* With an offset and a size of 0, there is none. */
struct tb6_section {
    uint64_t offset;
    uint64_t size;
    uint64_t count;
    uint32_t record_size;
};

struct tb6_module {
    struct mapping mapping; /* a kernel's has the pid ABSENT_ID */
    uint64_t unload;        /* TSC */
    uint64_t reach;         /* the highest end among its process's modules up to this one */
    uint32_t rank;          /* in the file's list */
    bool is_program;
};

/* Whose name a process had up to some time. */
struct tb6_program {
    uint64_t unload;
    uint32_t pid;
    uint32_t name;
};

struct tb6_event {
    uint32_t number; /* in the catalog; 0 if the file describes none with this id */
    uint32_t multiplier;
};

struct tb6_file {
    struct input *input; /* borrowed */
    tbt_session *session;
    uint32_t run;
    tbt_batch *losses; /* borrowed: takes the damage that is found before the samples are read */
    struct tb6_section sections[TB6_PART_COUNT];
    bool is_cut;
    bool has_lost_directory;

    /* Where the samples really are, and how many there should be, or ABSENT. */
    uint64_t start;
    uint64_t end;
    uint32_t stride;
    uint64_t expected;

    struct tb6_event events[TB6_EVENT_IDS];
    uint32_t common_period; /* of all events, if they have one and none is multiplexed; else 0 */
    ARRAY(struct tb6_module) modules;   /* by pid and address */
    ARRAY(struct tb6_program) programs; /* by pid and time */
    ARRAY(uint32_t) pids;               /* in the order of the file's table */
    struct map names;                   /* by pid and tid; a process's has ABSENT for a tid */
};

/* Reads all but the samples into a file that has its first four fields. Release it either way. */
TBT_MUST_CHECK tbt_status tb6_file_load(struct tb6_file *file);
void tb6_file_release(struct tb6_file *file);

/* Adds the file's name to a loss. */
struct record tb6_loss(const struct tb6_file *file, enum loss_kind kind, uint64_t offset,
                       uint64_t length, uint64_t samples);

/* Reports damage to a table, unless that is only cut off, which is reported once for all. */
void tb6_report_table(struct tb6_file *file, enum tb6_part part, bool is_repaired,
                      const char *detail);

/* Copies as much of the section as the file has. */
TBT_MUST_CHECK tbt_status tb6_read_section(struct tb6_file *file, enum tb6_part part,
                                           struct buffer *content);

/* The text that starts the bytes, if it ends within them and has no control characters. */
struct bytes tb6_text(struct bytes bytes);

/* The catalog's number for the text that a reference points at; 0 if there is none. */
uint32_t tb6_string(struct tb6_file *file, uint64_t reference);

/* sections.c */
TBT_MUST_CHECK tbt_status tb6_locate_sections(struct tb6_file *file);

/* survey.c: what a look at every byte finds, in the place of a directory. */
TBT_MUST_CHECK tbt_status tb6_survey(struct tb6_file *file,
                                     struct tb6_section found[TB6_PART_COUNT]);

/* events.c */
bool tb6_starts_events(struct bytes bytes);
TBT_MUST_CHECK tbt_status tb6_load_events(struct tb6_file *file);

/* Gives an id that no table describes an event of a guessed name. */
void tb6_guess_event(struct tb6_file *file, uint8_t id);

/* modules.c */
bool tb6_starts_module(struct bytes bytes);
TBT_MUST_CHECK tbt_status tb6_load_modules(struct tb6_file *file);

/* The mapping that a sample fell in, if any; `since` is a TSC. */
bool tb6_find_mapping(const struct tb6_file *file, const struct tb6_record *record,
                      struct mapping *mapping);

/* names.c */
TBT_MUST_CHECK tbt_status tb6_load_names(struct tb6_file *file);
void tb6_name_sample(const struct tb6_file *file, uint64_t tsc, struct sample *sample);

#endif
