/* A speedscope file after one pass over it: the frames and a few facts of each profile in memory,
 * and the long lists in spools, since their names and their unit may follow them. */
#ifndef FORMATS_SPEEDSCOPE_DOCUMENT_H
#define FORMATS_SPEEDSCOPE_DOCUMENT_H

#include "libtrace/io/json_stream.h"
#include "libtrace/io/value_spool.h"

struct speedscope_frame {
    uint32_t symbol;
    uint32_t module;
};

/* A stretch of one of the spools. */
struct speedscope_list {
    uint64_t place;
    uint64_t count;
};

struct speedscope_profile {
    uint32_t name; /* string */
    uint32_t unit; /* string */
    struct speedscope_list stacks;
    struct speedscope_list weights;
    struct speedscope_list events;
    uint32_t decimals; /* the most that a weight or an event's moment needs */
    double bulk;       /* no less than the sum of the weights, or than any moment */

    /* What speedscope_describe makes of that. */
    uint32_t event;
    uint32_t places; /* a value times 10 to this is a weight */
    uint32_t thread_name;
    uint32_t pid;
    uint32_t tid;
    bool is_time;
};

/* Set the stream and the spools' session, and zero the rest. */
struct speedscope_document {
    struct json_stream stream;
    ARRAY(struct speedscope_frame) frames;
    ARRAY(struct speedscope_profile) profiles;
    struct value_spool stacks;  /* the depth, and then each frame from the root on */
    struct value_spool weights; /* as JSON */
    struct value_spool events;  /* 1 for one that opens, the frame, and the moment as JSON */
    uint32_t name;              /* string */
    uint32_t exporter;          /* string */
    bool has_profiles;
    bool has_all_profiles;
    bool has_all_frames;
    bool failed;
    const char *flaw; /* the first thing that is sound JSON, but no profile */
    uint64_t flaw_offset;

    /* The rest is private. */
    ARRAY(uint64_t) stack;
    struct buffer text;
};

/* Reads up to the end, or to the stream's fault. */
void speedscope_document_read(struct speedscope_document *document);
void speedscope_document_release(struct speedscope_document *document);

/* Gives the run its properties, and each profile its event and its thread. */
void speedscope_describe(struct speedscope_document *document, uint32_t run);

#endif
