/* What a run carries from a Firefox profile to the next one, beyond the model: notes among its
 * properties, and markers. None of it refers to the file's tables, so those can be built anew. */
#ifndef FORMATS_FIREFOX_STRUCTURE_CARRIED_H
#define FORMATS_FIREFOX_STRUCTURE_CARRIED_H

#include "libtrace/base/json.h"
#include "libtrace/base/map.h"
#include "libtrace/base/words.h"
#include "libtrace/model/firefox_source.h"

#define PROPERTY_FIREFOX_META "firefox.meta"
#define PROPERTY_FIREFOX_UNREAD "firefox.unread"
#define THREAD_CPU_EVENT "thread-cpu"
#define THREAD_CYCLES_EVENT "thread-cycles"
#define NO_TIME INT64_MIN
#define NO_INDEX UINT32_MAX

enum {
    NS_PER_MS = 1000000,
    MS_DECIMALS = 6,
};

/* All but those of threads are numbered from 1 without gaps. */
enum note_series {
    NOTE_LIBRARY,
    NOTE_PAGE,
    NOTE_SCHEMA,
    NOTE_STYLE,
    NOTE_THREAD,
    NOTE_SERIES_COUNT,
};

void firefox_note_set(struct catalog *catalog, uint32_t run, enum note_series series,
                      uint64_t number, struct bytes note);
struct bytes firefox_note(const struct catalog *catalog, uint32_t run, enum note_series series,
                          uint64_t number);

/* The number of a thread's note, from one of its rows and the name of that row's event. */
uint64_t firefox_thread_number(const struct catalog *catalog, const struct sample *row,
                               uint32_t event_name);

/* What many frames have in common. A number that is absent is NO_INDEX. */
struct frame_style {
    uint32_t category;
    uint32_t subcategory;
    uint32_t inline_depth;
    uint32_t library; /* a note, or 0 */
    uint32_t resource_type;
    uint32_t resource_name;  /* string; 0 if there is no resource */
    uint32_t resource_host;  /* string */
    uint32_t implementation; /* string */
    uint64_t window;
    bool is_script;
    bool matters_to_scripts;
};

void frame_style_put(struct buffer *out, const struct catalog *catalog,
                     const struct frame_style *style);
struct frame_style frame_style_of(struct catalog *catalog, struct bytes note);

/* A frame that belongs to no batch. */
struct loose_frame {
    uint64_t address; /* ABSENT if it has none */
    uint32_t symbol;
    uint32_t module;
    uint32_t flags; /* of its mapping */
};

uint32_t loose_frame_add(tbt_batch *batch, uint32_t run, const struct loose_frame *frame);
void loose_frame_put(struct buffer *out, const struct catalog *catalog,
                     const struct loose_frame *frame);
struct loose_frame loose_frame_take(struct cursor *cursor, struct catalog *catalog);

struct firefox_marker {
    struct marker_head head;
    uint64_t thread; /* a note */
    int64_t start;   /* nanoseconds, or NO_TIME */
    int64_t end;
    uint32_t category;
    struct bytes data;  /* JSON, with strings in place of their indexes */
    struct bytes stack; /* the loose frames of its cause, innermost first */
};

void firefox_marker_put(struct buffer *out, const struct firefox_marker *marker);
struct firefox_marker firefox_marker_of(struct bytes source);

/* Notes which members of a marker's data hold the index of a string, by one of `markerSchema`.
 * False when out of memory. */
bool string_fields_learn(struct map *fields, struct bytes schema);

/* `type` has its quotes, and `key` has none. */
bool string_fields_have(const struct map *fields, struct bytes type, struct bytes key);

/* Appends a comma unless the object has just begun, and the key with its colon. */
void firefox_put_key(struct buffer *out, struct bytes key);

/* As milliseconds; null for NO_TIME. */
void firefox_put_time(struct buffer *out, int64_t nanoseconds);

/* Whether the key is among those of a list that NULL ends. */
bool firefox_key_is_among(struct bytes key, const char *const *list);

#endif
