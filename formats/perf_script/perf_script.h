/* The parts of the perf-script format. */
#ifndef FORMATS_PERF_SCRIPT_PERF_SCRIPT_H
#define FORMATS_PERF_SCRIPT_PERF_SCRIPT_H

#include "formats/perf_script/extras.h"
#include "formats/perf_script/syntax.h"
#include "libtrace/pipeline/text_reader.h"

TBT_MUST_CHECK tbt_status script_open(struct input *input, tbt_reader **reader);
extern const struct writer_ops script_writer_ops;

/* The events of the current run, and what `perf script --header` said about them. */
struct script_events {
    struct map numbers; /* by name and run */
    struct map runs;    /* by the ids that the text has stated */
    struct map periods; /* by name: a fixed one, or 0 */
    struct map frequencies;
};

void script_events_release(struct script_events *events);

/* Takes a comment, which may describe the run or an event. */
void script_read_comment(struct text_reader *reader, struct script_events *events,
                         struct bytes text);
void script_write_header(struct buffer *out, const struct catalog *catalog, uint32_t run);

/* A comment which says that the next samples are of this recording, as those in other parts may be.
 */
void script_write_run_id(struct buffer *out, uint64_t id);

bool script_knows_event(struct text_reader *reader, const struct script_events *events,
                        struct bytes name);

/* Adds it to the run if it is new. 0 after a failure, and past the limit. */
uint32_t script_event_of(struct text_reader *reader, struct script_events *events,
                         const struct script_heading *heading);

/* A frame that waits for the end of its sample, which may fall in a later batch. */
struct waiting_frame {
    struct frame frame;
    struct mapping mapping;
    uint64_t function_start; /* which tells overloads apart */
    uint32_t name;           /* string */
    uint32_t file;           /* string */
    uint32_t line;
    bool is_inlined; /* in the next frame, if that has the same address */
};

/* The call stack of one sample, innermost first. */
struct script_stack {
    ARRAY(struct waiting_frame) frames;
    ARRAY(struct frame) bound;
    /* How often each function, or unnamed code of a module, was outermost, and how often not. */
    struct map ends;
    struct map middles;
};

void script_stack_release(struct script_stack *stack);
void script_stack_clear(struct script_stack *stack);
size_t script_stack_depth(const struct script_stack *stack);

/* In a call chain, perf prints a user address as an offset in its module. */
void script_stack_push(struct text_reader *reader, struct script_stack *stack,
                       const struct script_frame *frame, bool is_in_chain);

/* Tells where the frame that was pushed last is in the source. */
void script_stack_locate(struct text_reader *reader, struct script_stack *stack,
                         const struct script_source *source);

/* Gives the stack's node in the reader's batch. */
uint32_t script_stack_add(struct text_reader *reader, struct script_stack *stack,
                          const struct sample *sample);

/* Judged by whether earlier stacks ended in the function that this one ends in so far. */
enum stack_end {
    STACK_UNFINISHED,
    STACK_DOUBTFUL,
    STACK_FINISHED,
};

enum stack_end script_stack_end(const struct script_stack *stack);

#endif
