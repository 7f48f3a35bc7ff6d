/* pprof's profile.proto: its field numbers, and the parts of this format. */
#ifndef FORMATS_PPROF_PPROF_H
#define FORMATS_PPROF_PPROF_H

#include "formats/registry.h"
#include "libtrace/base/wire.h"

enum pprof_field {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DROP_FRAMES = 7,
    PROFILE_KEEP_FRAMES = 8,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
    PROFILE_DOC_URL = 15,

    TYPE_NAME = 1,
    TYPE_UNIT = 2,

    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    SAMPLE_LABEL = 3,

    LABEL_KEY = 1,
    LABEL_TEXT = 2,
    LABEL_NUMBER = 3,
    LABEL_UNIT = 4,

    ENTRY_ID = 1, /* of a mapping, location or function */

    MAPPED_START = 2,
    MAPPED_LIMIT = 3,
    MAPPED_OFFSET = 4,
    MAPPED_FILE = 5,
    MAPPED_BUILD_ID = 6,
    MAPPED_HAS_FUNCTIONS = 7,      /* the first of the flags */
    MAPPED_HAS_INLINE_FRAMES = 10, /* the last */

    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS = 3,
    LOCATION_LINE = 4,
    LOCATION_IS_FOLDED = 5,

    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    LINE_COLUMN = 3,

    FUNCTION_NAME = 2,
    FUNCTION_SYSTEM_NAME = 3,
    FUNCTION_FILE = 4,
    FUNCTION_START_LINE = 5,
};

/* A column named so, or with "_" and this after an event's name, counts the next one's samples. */
#define PPROF_SAMPLES "samples"
#define PPROF_THREAD_LABEL "thread"
#define PPROF_OTHER_THREAD_LABEL "thread_comm"

/* Values are whole numbers, so the unit of an event with decimals ends in this and their number. */
#define PPROF_SCALE "*1e-"

/* The run's properties for what only a profile has. doc/tb-format.md gives their layout. */
#define PPROF_TYPES "pprof.types"
#define PPROF_MAPPINGS "pprof.mappings"
#define PPROF_COMMENTS "pprof.comments"
#define PPROF_SPELLINGS "pprof.spellings"
#define PPROF_PERIOD "pprof.period"
#define PPROF_PERIOD_TYPE "pprof.period_type"
#define PPROF_PERIOD_UNIT "pprof.period_unit"
#define PPROF_DEFAULT_TYPE "pprof.default_type"
#define PPROF_DROP_FRAMES "pprof.drop_frames"
#define PPROF_KEEP_FRAMES "pprof.keep_frames"
#define PPROF_DOC_URL "pprof.doc_url"
#define PPROF_NAMES_ADDRESSES "pprof.names_addresses"

/* Where the parts of a profile are. Any may come in any order, and refer to later ones. */
struct pprof_index {
    struct bytes all;
    ARRAY(struct bytes) types;
    ARRAY(struct bytes) strings;
    ARRAY(struct bytes) entries;
    ARRAY(struct bytes) mappings; /* also among the entries */
    ARRAY(uint64_t) comments;     /* numbers of strings */
    struct map entry_numbers;     /* by field and id: 1 + the place among the entries */
    struct wire_numbers numbers;  /* the profile's own */
    struct bytes period_type;
    bool has_lost_strings; /* so that later ones cannot be numbered */
};

/* False when out of memory. */
bool pprof_index_build(struct pprof_index *index, struct bytes all);
void pprof_index_release(struct pprof_index *index);

/* The place of a mapping, location or function among the entries, plus 1; or 0. */
static inline size_t pprof_index_find(const struct pprof_index *index, unsigned field, uint64_t id)
{
    return (size_t)map_get(&index->entry_numbers, field, id);
}

/* Takes the profile's next field, and is false at the end. Where there is damage, it moves to the
 * next sound field instead, and gives one with the number 0. */
bool pprof_next_field(struct cursor *cursor, struct wire_field *field);

enum bid pprof_bid(struct bytes head, const char *name);
TBT_MUST_CHECK tbt_status pprof_open(struct input *input, tbt_reader **reader);
extern const struct writer_ops pprof_writer_ops;

#endif
