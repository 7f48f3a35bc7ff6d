/* What the readers of line formats share: batches, stalls, the run, names, and bad lines.
 * Such a reader starts with this struct, and its `next` is text_reader_next. */
#ifndef LIBTRACE_PIPELINE_TEXT_READER_H
#define LIBTRACE_PIPELINE_TEXT_READER_H

#include "libtrace/io/lines.h"
#include "libtrace/pipeline/reader.h"

struct text_reader;

struct text_syntax {
    const char *format;
    const char *expected; /* what a line should be, for messages: "a sample" */
    tbt_status (*take_line)(struct text_reader *reader, const struct line *line);

    /* Optional. Adds what is held, when the input stalls or ends. */
    void (*pause)(struct text_reader *reader, bool is_end);
};

/* Bad lines with no sample between them. */
struct bad_lines {
    struct line first; /* without its text */
    uint64_t last_number;
    uint64_t end;
    enum loss_kind kind;
};

struct text_reader {
    tbt_reader base;
    const struct text_syntax *syntax;
    struct lines lines;
    tbt_batch *batch; /* the one being filled */
    uint32_t run;
    uint64_t run_id;
    uint64_t total_weight; /* without signs */
    bool has_samples;
    bool is_done;
    struct bad_lines bad;
    unsigned remarks;
    struct buffer scratch;
};

/* Gives the start of the input. */
struct bytes text_reader_start(struct text_reader *reader, struct input *input,
                               const struct text_syntax *syntax);
TBT_MUST_CHECK tbt_status text_reader_next(tbt_reader *base, tbt_batch **batch);
void text_reader_release(tbt_reader *base);

/* Begins a further run. The first begins by itself. */
void text_reader_begin_run(struct text_reader *reader);

/* Adds an event to the run, and announces the change. */
uint32_t text_reader_add_event(struct text_reader *reader, struct event event);

/* The string of a name that line_name_put may have escaped. */
uint32_t text_reader_name(struct text_reader *reader, struct bytes text);

/* `line` is where the sample starts. A weight that no total could hold makes that line bad. */
void text_reader_add_sample(struct text_reader *reader, const struct sample *sample,
                            const struct line *line);

/* Reports the line as lost. */
void text_reader_reject(struct text_reader *reader, const struct line *line, enum loss_kind kind);

/* Tells the user that a title, a message or the like is passed over. */
void text_reader_skip_remark(struct text_reader *reader, const struct line *line);

#endif
