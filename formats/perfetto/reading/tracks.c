/* Rows hold the sums of incremental counters, so their descriptors are kept without that flag. */
#include "formats/perfetto/reading/tracks.h"

#include "formats/perfetto/structure/fields.h"
#include "libtrace/base/limits.h"

enum {
    MOST_ANCESTORS = 32,
    TRACK_OVERHEAD = 128, /* bytes, in the array and the map */
    GROWTH_BEFORE_FORGETTING = 24 * MIB,
};

void tracks_release(struct tracks *tracks)
{
    map_release(&tracks->numbers);
    ARRAY_RELEASE(&tracks->of);
    buffer_release(&tracks->bytes);
}

static struct bytes whole_of(const struct tracks *tracks, const struct track *track)
{
    return bytes_of(tracks->bytes.data + track->descriptor.offset, track->descriptor.length);
}

static size_t size_of(const struct tracks *tracks)
{
    return tracks->bytes.length + tracks->of.count * TRACK_OVERHEAD;
}

static struct track *add(struct tracks *tracks, struct track track)
{
    struct map_entry *number = map_entry(&tracks->numbers, track.machine, track.uuid);
    tracks->failed |= !number || tracks->bytes.failed || tracks->bytes.length > UINT32_MAX ||
                      (!number->value && !ARRAY_PUSH(&tracks->of, track));
    if (!number || tracks->failed)
        return NULL;
    number->value = number->value ? number->value : tracks->of.count;
    tracks->of.items[number->value - 1] = track;
    return &tracks->of.items[number->value - 1];
}

/* Keeps the lasting tracks, and of the others those that were used later than on average. */
static void forget_unused(struct tracks *tracks)
{
    double mean = 0;
    ARRAY_EACH(track, &tracks->of)
        mean += (double)track->used / (double)tracks->of.count;
    struct tracks kept = {.lookups = tracks->lookups};
    ARRAY_EACH(track, &tracks->of) {
        if (!track_is_lasting(track) && (double)track->used < mean)
            continue;
        struct bytes descriptor = whole_of(tracks, track);
        track->descriptor.offset = (uint32_t)kept.bytes.length;
        buffer_put(&kept.bytes, descriptor);
        add(&kept, *track);
    }
    kept.kept_size = size_of(&kept) / 2;
    tracks_release(tracks);
    *tracks = kept;
}

static void take_counter(struct track *track, struct bytes counter, struct buffer *out)
{
    track->is_counter = true;
    track->unit = MAX(wire_find(counter, COUNTER_UNIT).value, 1);
    track->is_incremental = wire_find(counter, COUNTER_IS_INCREMENTAL).value != 0;
    size_t start = wire_open(out, TRACK_COUNTER);
    WIRE_EACH(field, counter) {
        if (field->number != COUNTER_IS_INCREMENTAL)
            buffer_put(out, field->whole);
    }
    wire_close(out, start);
}

/* Appends the descriptor to the tracks' bytes. */
static struct track parse(struct tracks *tracks, uint32_t machine, struct bytes descriptor)
{
    struct buffer *out = &tracks->bytes;
    struct track track = {.used = ++tracks->lookups,
                          .unit = 1,
                          .machine = machine,
                          .pid = ABSENT_ID,
                          .tid = ABSENT_ID};
    track.descriptor.offset = (uint32_t)out->length;
    size_t start = wire_open(out, PACKET_DESCRIPTOR);
    WIRE_EACH(field, descriptor) {
        if (field->number == TRACK_UUID)
            track.uuid = field->value;
        if (field->number == TRACK_PARENT)
            track.parent = field->value;
        if (field->number == TRACK_PROCESS || field->number == TRACK_THREAD)
            track.pid = (uint32_t)wire_find(field->bytes, TASK_PID).value;
        if (field->number == TRACK_THREAD)
            track.tid = (uint32_t)wire_find(field->bytes, THREAD_TID).value;
        if (field->number == TRACK_COUNTER)
            take_counter(&track, field->bytes, out);
        else
            buffer_put(out, field->whole);
    }
    wire_close(out, start);
    track.descriptor.length = (uint32_t)out->length - track.descriptor.offset;
    return track;
}

struct track *tracks_declare(struct tracks *tracks, uint32_t machine, struct bytes descriptor)
{
    if (size_of(tracks) > 3 * tracks->kept_size + GROWTH_BEFORE_FORGETTING)
        forget_unused(tracks);
    struct track track = parse(tracks, machine, descriptor);
    const struct track *known = tracks_find(tracks, machine, track.uuid);
    if (tracks->bytes.failed || !known ||
        !bytes_equal(whole_of(tracks, known), whole_of(tracks, &track)))
        return add(tracks, track);
    tracks->bytes.length = track.descriptor.offset;
    return NULL;
}

struct track *tracks_declare_unknown(struct tracks *tracks, uint32_t machine, uint64_t uuid)
{
    struct buffer descriptor = {0};
    wire_put_varint(&descriptor, TRACK_UUID, uuid);
    wire_put_bytes(&descriptor, TRACK_NAME, bytes_of_text("[unknown track]"));
    tracks->failed |= descriptor.failed;
    struct track *track = tracks_declare(tracks, machine, buffer_bytes(&descriptor));
    if (track)
        track->is_placeholder = true;
    buffer_release(&descriptor);
    return track;
}

static const struct track *parent_of(struct tracks *tracks, const struct track *track)
{
    return track->parent ? tracks_find(tracks, track->machine, track->parent) : NULL;
}

struct track_place tracks_place(struct tracks *tracks, const struct track *track)
{
    struct track_place place = {ABSENT_ID, ABSENT_ID, true};
    for (unsigned step = 0; track && step < MOST_ANCESTORS;
         step++, track = parent_of(tracks, track)) {
        place.is_lasting &= track_is_lasting(track);
        if (track->pid != ABSENT_ID)
            return (struct track_place){track->pid, track->tid, place.is_lasting};
    }
    return place;
}

struct bytes tracks_descriptor(const struct tracks *tracks, const struct track *track)
{
    return wire_find(whole_of(tracks, track), PACKET_DESCRIPTOR).bytes;
}

struct bytes tracks_name(const struct tracks *tracks, const struct track *track)
{
    struct bytes name = {0};
    WIRE_EACH(field, tracks_descriptor(tracks, track)) {
        if (field->number == TRACK_THREAD || field->number == TRACK_PROCESS) {
            struct bytes own =
                wire_find(field->bytes, field->number == TRACK_THREAD ? THREAD_NAME : PROCESS_NAME)
                    .bytes;
            name = own.length ? own : name;
        } else if ((field->number == TRACK_NAME || field->number == TRACK_STATIC_NAME) &&
                   !name.length) {
            name = field->bytes;
        }
    }
    return bytes_head(name, LIMIT_NAME_LENGTH);
}

void tracks_put_lineage(struct tracks *tracks, const struct track *track, struct buffer *out)
{
    const struct track *lineage[MOST_ANCESTORS];
    size_t count = 0;
    for (; track && count < MOST_ANCESTORS; track = parent_of(tracks, track))
        lineage[count++] = track;
    while (count)
        buffer_put(out, whole_of(tracks, lineage[--count]));
}
