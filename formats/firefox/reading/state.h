/* What the parts of the reader share. It goes through the document thread by thread, and has only
 * that thread's tables in memory. */
#ifndef FORMATS_FIREFOX_READING_STATE_H
#define FORMATS_FIREFOX_READING_STATE_H

#include "formats/firefox/reading/document.h"
#include "libtrace/pipeline/reader.h"

/* Stacks and their callers are numbered as in the file. */
struct firefox_stack {
    uint32_t caller; /* NO_INDEX for a root */
    uint32_t frame;
    uint32_t node; /* in the batch with the number below */
    uint32_t batch;
};

struct firefox_library {
    uint64_t start; /* these three are Gecko's */
    uint64_t end;
    uint64_t offset;
    uint32_t text; /* string: its JSON */
    uint32_t name; /* string */
    uint32_t module;
};

struct firefox_tables {
    const struct firefox_table *loaded[TABLE_KIND_COUNT];
    struct buffer text;        /* of all strings */
    ARRAY(size_t) string_ends; /* in that */
    ARRAY(struct firefox_library) libraries;
    ARRAY(struct loose_frame) frames;
    ARRAY(struct firefox_stack) stacks;
};

/* What a thread's rows have in common. */
struct firefox_thread {
    struct sample row;
    uint64_t number; /* of its note */
    int64_t shift;   /* from its process's times to the profile's */
};

struct firefox_reader {
    tbt_reader base;
    struct input *input;
    struct input *decoded;
    struct catalog *catalog;
    struct firefox_document document;
    ARRAY(struct firefox_thread) threads;
    uint32_t run;
    uint32_t cpu_event;
    unsigned cpu_decimals;
    int64_t bias;
    struct map string_fields;

    struct map notes; /* by series and string: the number */
    uint32_t note_counts[NOTE_SERIES_COUNT];
    bool has_news; /* the run has to be announced */

    struct firefox_tables tables;
    size_t thread; /* the next to begin */
    struct firefox_rows rows;
    bool is_at_markers;
    bool is_done;
    int64_t clock;
    uint64_t total; /* of all values, which must fit */
    uint32_t batches;
    ARRAY(uint32_t) path;
    const char *flaw; /* the first of the thread in hand, as a loss's clause */
    uint64_t skipped; /* samples of that thread */

    struct buffer scratch;
    struct buffer data;
    struct buffer source;
};

static inline void firefox_flaw(struct firefox_reader *firefox, const char *flaw)
{
    firefox->flaw = firefox->flaw ? firefox->flaw : flaw;
}

/* The string of the catalog that a JSON string stands for; 0 for any other value. */
uint32_t firefox_intern(struct firefox_reader *firefox, struct bytes value);

/* The note's number in its series; 0 if the run has no room for more. */
uint32_t firefox_add_note(struct firefox_reader *firefox, enum note_series series,
                          struct bytes note);

/* Makes the run, its events, and `threads`. */
TBT_MUST_CHECK tbt_status firefox_describe(struct firefox_reader *firefox);

/* The time of the row in hand, which moves the clock on; NO_TIME if it has none. */
int64_t firefox_sample_time(struct firefox_reader *firefox, const struct firefox_thread *thread);

/* Loads those of the thread's tables that the previous thread did not share. */
void firefox_load_tables(struct firefox_reader *firefox, const struct firefox_owner *thread);
void firefox_tables_release(struct firefox_tables *tables);

/* The loaded string that a cell has the index of. False, and empty, if there is none. */
bool firefox_string(const struct firefox_reader *firefox, struct bytes cell, struct bytes *string);

/* What is known of a frame, before it becomes a loose one. */
struct frame_facts {
    struct symbol symbol;
    struct frame_style style;
    uint64_t address;
    uint32_t module;
    const struct firefox_library *library;
};

/* Fills in what one of Gecko's locations says. */
void firefox_parse_location(struct firefox_reader *firefox, struct bytes location,
                            struct frame_facts *facts);

/* Adds the marker in the row in hand. */
void firefox_add_marker(struct firefox_reader *firefox, const struct firefox_thread *thread,
                        tbt_batch *batch);

/* Appends a value, moved by `shift` if it is a time. */
void firefox_put_shifted(struct buffer *out, struct bytes value, int64_t shift);

#endif
