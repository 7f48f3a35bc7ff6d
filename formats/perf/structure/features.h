/* The header features: how they are kept in a run, read and made.
 *
 * Every feature is kept as it came, in the run's property "perf.feature.N". */
#ifndef FORMATS_PERF_STRUCTURE_FEATURES_H
#define FORMATS_PERF_STRUCTURE_FEATURES_H

#include "formats/perf/structure/layout.h"

/* Strings of the catalog; 0 where a feature is absent. Each starts with one byte that is not part
 * of the feature, so that a feature can be empty. */
struct feature_set {
    uint32_t of[FEATURE_COUNT];
};

void feature_put(struct feature_set *features, struct catalog *catalog, unsigned feature,
                 struct bytes content);

/* FEATURE_CLOCK_DATA, which ties one moment of the samples' clock to the wall clock. */
void feature_put_clock(struct feature_set *features, struct catalog *catalog, enum byte_order order,
                       uint64_t wall, uint64_t time);

struct bytes feature_get(const struct feature_set *features, const struct catalog *catalog,
                         unsigned feature);

/* Also fills the run's common properties from them. */
void features_store(const struct feature_set *features, struct catalog *catalog, uint32_t run);
void features_load(struct feature_set *features, const struct catalog *catalog, uint32_t run);

/* One feature of a run; empty if it has none. */
struct bytes feature_of_run(const struct catalog *catalog, uint32_t run, unsigned feature);

/* Makes the features that a run's common properties call for. */
void features_describe(struct feature_set *features, struct catalog *catalog, uint32_t run,
                       enum byte_order order);

/* A u32 length, and NUL-padded text. */
struct bytes feature_take_string(struct cursor *cursor);
void feature_put_string(struct buffer *out, struct bytes text);

/* One entry of FEATURE_BUILD_ID, which is also the whole of a TYPE_BUILD_ID record. */
struct build_id_entry {
    struct bytes whole;
    struct bytes id;
    struct bytes path;
    bool is_kernel;
};

bool build_id_take(struct cursor *cursor, struct build_id_entry *entry);
void build_id_put(struct buffer *out, const struct build_id_entry *entry);

/* Whether the cursor stands at a FEATURE_EVENTS. */
bool events_are_well_formed(struct cursor cursor);

/* Adds the events of FEATURE_EVENTS to a layout. False if there are none, or it is malformed. */
bool layout_add_described(struct perf_layout *layout, tbt_session *session, struct bytes feature);

/* Names the events after that feature, if it has as many. */
void layout_take_names(struct perf_layout *layout, tbt_session *session, struct bytes feature);

void layout_describe(const struct perf_layout *layout, const struct catalog *catalog,
                     struct buffer *out);

#endif
