/* A batch as the columns of a data chunk. But for runs and symbols, the chunk decodes alone. */
#ifndef FORMATS_TB_CONTENT_DATA_H
#define FORMATS_TB_CONTENT_DATA_H

#include "formats/tb/content/dictionary.h"
#include "formats/tb/content/planes.h"

enum {
    MOST_CHUNK_ROWS = 1 << 16,  /* samples, and also records */
    MOST_CHUNK_NODES = 1 << 21, /* and also frames, mappings, strings and counters */

    /* A frame's class is its mapping's number above these two. */
    CLASS_MODE_BITS = 3,
    CLASS_FORM_BITS = 2,
    /* A row's marks stand above its shape. */
    SHAPE_BITS = 4,
};

/* The flags of COLUMN_SHAPE. */
enum chunk_state {
    CHUNK_IS_UNBOUND = 1 << 0,
    CHUNK_IS_DETACHED = 1 << 1,
    CHUNK_IS_UNNAMED = 1 << 2,
};

/* A task's last values, by which its next are coded. */
struct task_history {
    uint64_t time;
    uint64_t weight;
    bool is_used;
};

/* What rows that follow one another mostly share. */
struct chunk_task {
    uint32_t event;
    uint32_t pid;
    uint32_t tid;
    uint32_t thread_name;
    uint32_t process_name;
    uint16_t process_life;
    uint16_t thread_life;
    struct task_history last; /* in writing */
};

/* Scratch space. Set `dictionary`, and zero the rest. */
struct data_coder {
    struct dictionary *dictionary;
    struct columns *columns;
    ARRAY(struct chunk_task) tasks;
    ARRAY(uint32_t) strings; /* reading: the catalog's, by the chunk's number */

    /* Writing: from the batch's or the catalog's numbers to the chunk's. */
    struct map string_numbers;
    struct table task_table;
    ARRAY(uint32_t) node_numbers;
    ARRAY(uint32_t) frame_numbers;
    ARRAY(uint32_t) mapping_numbers;
    ARRAY(uint64_t) last_addresses; /* by the chunk's mapping */
    ARRAY(uint32_t) path;
    bool has_planes;
    struct number_list lists[PLANAR_COLUMNS];
    uint32_t node_count;
    uint32_t frame_count;
    uint32_t mapping_count;
    struct map label_set_numbers;  /* by a hash of the set */
    ARRAY(struct span) label_sets; /* of the batch's labels, by number minus 1; also in reading */
};

void data_coder_release(struct data_coder *coder);

/* Lack of memory marks the catalog or a column. */
void data_encode(struct data_coder *coder, const tbt_batch *batch, struct columns *columns);

/* Completes what row_decoder_decode has put in the batch. False if the columns are malformed. */
bool data_decode(struct data_coder *coder, struct columns *columns, tbt_batch *batch);

/* The parts that samples and records share, in records.c. */
void data_put_string(struct data_coder *coder, uint32_t string, struct buffer *out);
uint32_t data_take_string(const struct data_coder *coder, struct cursor *cursor);
void data_put_mapping(struct data_coder *coder, const struct mapping *mapping, struct buffer *out);
struct mapping data_take_mapping(struct data_coder *coder, struct cursor *cursor);

/* The columns that only timelines and labelled rows have, in details.c. The second needs no
 * catalog.
 */
void details_encode(struct data_coder *coder, const tbt_batch *batch);
bool shapes_decode(const struct columns *columns, tbt_batch *batch);
bool labels_decode(struct data_coder *coder, tbt_batch *batch);

void records_encode(struct data_coder *coder, const tbt_batch *batch);
bool records_decode(struct data_coder *coder, tbt_batch *batch);

#endif
