/* What the writers share that list the samples thread by thread. The samples wait in a temporary
 * file. Such a writer starts with this struct, and uses the first three functions as its own. */
#ifndef LIBTRACE_REPORTS_TRACK_WRITER_H
#define LIBTRACE_REPORTS_TRACK_WRITER_H

#include "libtrace/reports/aggregator.h"
#include "libtrace/reports/event_sums.h"

enum {
    TRACK_POINTS_IN_MEMORY = 256 * KIB,
    MOST_LABEL_TRACKS = 64,
};

struct track_point {
    uint64_t time;
    struct amount amount;
    uint64_t aside; /* see aside_name */
    uint32_t node;
    uint32_t event; /* its track's */
};

struct stored_points {
    uint64_t offset;
    size_t count;
};

/* The samples of one event in one thread. In a profile without threads, labels make the tracks. */
struct sample_track {
    uint32_t recording; /* from 0; runs with equal ids share one */
    uint32_t run;       /* the latest of those */
    uint32_t pid;
    uint32_t tid;
    uint32_t event;        /* a place in the event sums */
    uint32_t thread_name;  /* string: the latest */
    uint32_t process_name; /* string */
    uint32_t labels;       /* string: as KEY=VALUE */
    uint16_t process_life;
    uint16_t thread_life;
    bool has_asides;
    bool is_joint; /* of several threads */
    struct amount total;
    uint64_t point_count;
    struct time_range time;
    ARRAY(struct stored_points) stored;
    ARRAY(struct track_point) held;
};

struct track_writer {
    tbt_writer base;
    struct aggregator tree;
    struct event_sums events;
    ARRAY(struct sample_track) tracks; /* in order of first appearance */
    uint32_t run;                      /* of the first sample */
    struct time_range time;
    bool counts_samples; /* from track_writer_choose_unit on */

    /* Optional. Samples of this format stay without a stack if they have none. Their further value
     * of the event with this name, a string, goes beside their own, and into no track. */
    const char *own_format;
    uint32_t aside_name;

    /* The rest is private. */
    struct map recordings;
    struct map track_numbers;
    struct map label_sets; /* that have tracks */
    struct buffer label_text;
    size_t held;
    ARRAY(struct track_point) loaded;
    int descriptor;
    uint64_t file_size;
};

TBT_MUST_CHECK tbt_status track_writer_start(tbt_writer *base);
TBT_MUST_CHECK tbt_status track_writer_write(tbt_writer *base, const tbt_batch *batch);
void track_writer_release(tbt_writer *base);

/* Call it once all samples are in, and before the functions below. */
void track_writer_choose_unit(struct track_writer *writer);

/* Leaves `most` tracks as they are: the main one, and those with the most samples. The others of
 * each event become one. False when out of memory. */
bool track_writer_join_lightest(struct track_writer *writer, size_t most);

static inline uint64_t track_value(const struct track_writer *writer, struct amount amount)
{
    return writer->counts_samples ? amount.samples : amount.weight;
}

/* Appends that value of the event at this place in the sums. */
void track_put_value(const struct track_writer *writer, uint32_t event, struct amount amount);

/* Appends one element of a JSON list to the output. */
typedef void track_point_printer(struct track_writer *writer, const struct track_point *point);

/* Writes a JSON list with an element for each point. */
TBT_MUST_CHECK tbt_status track_writer_list(struct track_writer *writer,
                                            const struct sample_track *track,
                                            track_point_printer *print);

/* The unit of the track's values: "nanoseconds", "bytes" or "". */
const char *track_unit(const struct track_writer *writer, const struct sample_track *track);

/* Appends, as a JSON string, the thread's name and whatever else tells the track from others. */
void track_put_title(const struct track_writer *writer, const struct sample_track *track,
                     bool with_ids);

/* The heaviest track of the event with the most samples. */
size_t track_writer_main_track(const struct track_writer *writer);

#endif
