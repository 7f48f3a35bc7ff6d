/* The runs and symbols that samples refer to by number. Runs are numbered within the file, and
 * symbols within the segment. Each segment states them as they are needed, and again at its end. */
#ifndef FORMATS_TB_CONTENT_DICTIONARY_H
#define FORMATS_TB_CONTENT_DICTIONARY_H

#include "formats/tb/content/columns.h"
#include "libtrace/base/map.h"
#include "libtrace/model/batch.h"

enum {
    MOST_SEGMENT_SYMBOLS = 1 << 22,
    MOST_RUNS = 1 << 20,
};

struct stated_run {
    uint32_t run;    /* in the catalog */
    uint64_t digest; /* of its description as last stated; 0 if it has not been */
};

/* Set `catalog`, and zero the rest. Lack of memory marks the catalog. */
struct dictionary {
    struct catalog *catalog;
    ARRAY(struct stated_run) runs; /* by number minus 1 */
    ARRAY(uint32_t) symbols;       /* likewise, the catalog's; 0 where a reader has not seen it */
    struct buffer scratch;

    /* For writing. */
    ARRAY(uint32_t) run_numbers;    /* by the catalog's run */
    ARRAY(uint32_t) symbol_numbers; /* by the catalog's symbol */
    ARRAY(uint32_t) event_indexes;  /* by the catalog's event: its place in its run, plus 1 */
    ARRAY(uint32_t) path;
    size_t stated_symbols;
    bool may_have_new_runs;

    /* For reading. */
    uint64_t file_id;
    ARRAY(uint32_t) changed_runs; /* not yet announced */
    size_t made_up_events;
};

void dictionary_release(struct dictionary *dictionary);
void dictionary_begin_segment(struct dictionary *dictionary);

/* Writing: the numbers of the catalog's entries; 0 for none. */
uint32_t dictionary_number_run(struct dictionary *dictionary, uint32_t run);
uint32_t dictionary_number_symbol(struct dictionary *dictionary, uint32_t symbol);
uint32_t dictionary_index_event(struct dictionary *dictionary, uint32_t event);

/* Fills the columns with what this segment has not yet stated, or with all of it. */
void dictionary_state_news(struct dictionary *dictionary, struct columns *columns,
                           bool starts_segment);
void dictionary_state_runs(struct dictionary *dictionary, struct columns *columns);
void dictionary_state_symbols(struct dictionary *dictionary, size_t first, struct columns *columns);

/* Reading: false if the columns are malformed. */
bool dictionary_learn_runs(struct dictionary *dictionary, const struct columns *columns);
bool dictionary_learn_symbols(struct dictionary *dictionary, const struct columns *columns);

/* The catalog's run for a number at the cursor, and its event for an index there. Where their
 * description is lost they are nameless. */
uint32_t dictionary_take_run(struct dictionary *dictionary, struct cursor *cursor);
uint32_t dictionary_take_event(struct dictionary *dictionary, uint32_t run, struct cursor *cursor);

void dictionary_announce(struct dictionary *dictionary, tbt_batch *batch);

#endif
