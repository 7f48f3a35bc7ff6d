/* A time never goes back: a sample that is earlier than the latest gets that time, and no weight.
 * Samples without a time share what is left of the profile's length. */
#include "formats/cpuprofile/clock.h"

#include "libtrace/base/words.h"
#include "libtrace/stages/v8/event.h"

static uint64_t read_moment(struct bytes value)
{
    uint64_t time;
    return v8_read_time(value, &time) && time <= INT64_MAX ? time : ABSENT;
}

static void rewind_times(struct v8_clock *clock, struct v8_document *document)
{
    clock->sum = clock->latest = clock->start;
    clock->given = clock->ahead.length = 0;
    value_spool_seek(&document->times, 0);
    if (clock->is_own)
        buffer_put(&clock->ahead, value_spool_take_text(&document->times));
}

static void advance(struct v8_clock *clock, struct v8_document *document)
{
    struct bytes entry = value_spool_take_text(&document->times);
    clock->spelling.length = 0;
    buffer_put(&clock->spelling, clock->is_own ? buffer_bytes(&clock->ahead) : entry);
    clock->ahead.length = 0;
    if (clock->is_own)
        buffer_put(&clock->ahead, entry);
    uint64_t number = 0;
    bool is_sound = !entry.length || v8_read_time(entry, &number);
    uint64_t time = !entry.length              ? clock->end
                    : document->has_timestamps ? number
                                               : clock->sum + number;
    is_sound &= time <= INT64_MAX || !document->has_timestamps;
    is_sound &= time <= INT64_MAX || number > INT64_MAX;
    clock->has_bad_time |= !is_sound;
    clock->sum = is_sound ? time : clock->sum;
    clock->latest = clock->sum <= INT64_MAX ? MAX(clock->latest, clock->sum) : clock->latest;
    clock->given++;
}

static void share_the_rest(struct v8_clock *clock, uint64_t untimed)
{
    if (clock->end != ABSENT && clock->end > clock->latest) {
        uint64_t rest = (clock->end - clock->latest) / clock->scale;
        clock->each = rest / untimed;
        clock->spare = rest % untimed;
    } else if (clock->timed) {
        clock->each = (clock->latest - clock->start) / clock->scale / clock->timed;
        clock->each = MIN(clock->each, INT64_MAX / untimed);
    } else {
        clock->only_counts = true;
    }
}

void v8_clock_start(struct v8_clock *clock, struct v8_document *document, uint64_t samples)
{
    struct bytes own = buffer_bytes(&document->own_key);
    clock->is_own = word_as_decimal(json_member(own, "nsPerUnit"), &clock->scale) && clock->scale;
    clock->scale = clock->is_own ? clock->scale : 1;
    clock->start = document->is_old ? ABSENT : read_moment(buffer_bytes(&document->start_time));
    clock->end = clock->start == ABSENT ? ABSENT : read_moment(buffer_bytes(&document->end_time));
    value_spool_seek(&document->times, 0);
    if (document->has_timestamps && clock->start == ABSENT)
        clock->start = read_moment(value_spool_take_text(&document->times));
    clock->start = clock->start == ABSENT ? 0 : clock->start;
    clock->timed = MIN(document->times.count, document->samples.count);
    bool lacks_end = clock->timed < samples || clock->end == ABSENT;
    clock->timed -=
        clock->is_own && lacks_end && clock->timed > 0 && clock->timed == document->times.count;

    rewind_times(clock, document);
    clock->first = ABSENT;
    while (clock->given < (samples > clock->timed ? clock->timed : MIN(clock->timed, 1U))) {
        advance(clock, document);
        clock->first = MIN(clock->first, clock->latest);
    }
    if (clock->is_own && !words_equal(json_member(own, "hasTimes"), "true"))
        clock->first = ABSENT;
    if (samples > clock->timed)
        share_the_rest(clock, samples - clock->timed);
    rewind_times(clock, document);
}

void v8_clock_stamp(struct v8_clock *clock, struct v8_document *document, struct sample *row)
{
    if (clock->given == clock->timed) {
        row->weight = clock->only_counts ? row->count : row->count * clock->each + clock->spare;
        clock->spare = clock->spelling.length = 0;
        return;
    }
    uint64_t before = clock->latest;
    advance(clock, document);
    row->weight = (clock->latest - before) / clock->scale;
    row->time = clock->first == ABSENT ? ABSENT : clock->latest;
    document->tree.out->failed |= clock->spelling.failed || clock->ahead.failed;
}

void v8_clock_release(struct v8_clock *clock)
{
    buffer_release(&clock->spelling);
    buffer_release(&clock->ahead);
}
