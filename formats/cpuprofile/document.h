/* A .cpuprofile after one pass over it: the call tree in memory, and all that grows with the
 * samples in spools, since its keys may come in any order. */
#ifndef FORMATS_CPUPROFILE_DOCUMENT_H
#define FORMATS_CPUPROFILE_DOCUMENT_H

#include "libtrace/io/json_stream.h"
#include "libtrace/io/value_spool.h"
#include "libtrace/stages/embedded/frame_tree.h"

/* The owners of the tree's nodes. In the old form a node's id may follow its children. */
enum {
    V8_NODES_BY_ID,
    V8_NODES_BY_PLACE,
};

/* A node of the old form whose end has not come yet. */
struct open_v8_node {
    uint32_t node;
    size_t members; /* where its own start in the document's `members` */
    bool is_in_children;
};

/* Set the stream, the spools' session and the tree's batch, and zero the rest. */
struct v8_document {
    struct json_stream stream;
    struct frame_tree tree;
    ARRAY(uint32_t) hits;       /* by node */
    struct value_spool samples; /* the JSON of each id */
    struct value_spool times;   /* likewise of each delta or timestamp */
    struct value_spool pieces;  /* see cpuprofile.h */
    struct buffer start_time;   /* these three are JSON */
    struct buffer end_time;
    struct buffer own_key;
    bool has_nodes;
    bool has_all_nodes;
    bool has_all_samples;
    bool has_times;
    bool has_timestamps; /* and not deltas */
    bool is_old;         /* its start and end are whole seconds */
    bool has_long_key;   /* which the pieces have only the start of */
    const char *flaw;    /* the first thing that is sound JSON, but no profile */
    uint64_t flaw_offset;

    /* The rest is private. */
    struct buffer text; /* the next piece */
    struct buffer members;
    ARRAY(struct open_v8_node) open;
    unsigned met_keys;
};

/* Reads up to the end, or to the stream's fault. Failures mark the tree's batch or the session. */
void v8_document_read(struct v8_document *document);
void v8_document_release(struct v8_document *document);

#endif
