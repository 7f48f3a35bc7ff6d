/* Compares the statements of a recording's events. The attrs win every draw, as they do in perf. */
#include "formats/perf/repair/rivals.h"

#include "formats/perf/repair/guess.h"
#include "formats/perf/repair/plausibility.h"
#include "formats/perf/structure/features.h"
#include "formats/perf/structure/inflater.h"
#include "formats/perf/structure/sample.h"

enum {
    INDEX_ENTRY_SIZE = 4 * WORD
};

#define TELLING_FLAGS (ATTR_INHERIT | ATTR_FREQUENCY | ATTR_SAMPLE_ID_ALL | ATTR_WRITE_BACKWARD)

struct contest {
    tbt_session *session;
    struct perf_layout *holder;
    struct bytes evidence;
};

bool layout_is_coherent(const struct perf_layout *layout)
{
    if (layout->events.count == 0)
        return false;
    const struct perf_attr *first = &layout->events.items[0].attr;
    for (size_t i = 1; i < layout->events.count; i++) {
        if (!attrs_can_mix(first, &layout->events.items[i].attr))
            return false;
    }
    return true;
}

static bool are_alike(const struct perf_event *event, const struct perf_event *other)
{
    const struct perf_attr *one = &event->attr;
    const struct perf_attr *two = &other->attr;
    return one->type == two->type && one->config == two->config && one->period == two->period &&
           one->sample_type == two->sample_type && one->read_format == two->read_format &&
           !((one->flags ^ two->flags) & TELLING_FLAGS) && one->branch_type == two->branch_type &&
           one->user_registers == two->user_registers &&
           one->interrupt_registers == two->interrupt_registers &&
           bytes_equal(event->ids, other->ids);
}

static bool layouts_are_alike(const struct perf_layout *one, const struct perf_layout *other)
{
    bool is_alike = one->events.count == other->events.count;
    for (size_t i = 0; is_alike && i < one->events.count; i++)
        is_alike = are_alike(&one->events.items[i], &other->events.items[i]);
    return is_alike;
}

static bool is_explained(const struct perf_layout *layout, struct bytes whole)
{
    struct perf_record record;
    if (record_parse(layout, whole, &record) != VERDICT_VALID)
        return false;
    if (record.type != TYPE_SAMPLE)
        return layout_find(layout, record_trailer_id(layout, &record)) != NULL;
    struct read_value value;
    for (size_t i = 0;
         read_value_at(&record.event->attr, record.sample.read, layout->order, i, &value); i++) {
        if (!map_find(&layout->by_id, value.id, 0))
            return false;
    }
    return record_is_convincing(&record) && period_suits_event(&record);
}

/* How many more of the kernel's records the rival explains. */
static int64_t lead_in_records(const struct contest *contest, const struct perf_layout *rival,
                               struct bytes evidence)
{
    int64_t lead = 0;
    bool in_row = false;
    for (struct outline outline; next_outline(&evidence, &in_row, rival->order, &outline);) {
        if (outline.type < TYPE_ATTR)
            lead +=
                is_explained(rival, outline.whole) - is_explained(contest->holder, outline.whole);
    }
    return lead;
}

static int64_t lead_in_evidence(const struct contest *contest, const struct perf_layout *rival)
{
    struct inflater inflater = {0};
    struct bytes rest = contest->evidence;
    bool in_row = false;
    for (struct outline outline;
         inflater.records.length < MIB && next_outline(&rest, &in_row, rival->order, &outline);) {
        if (type_is_compressed(outline.type) &&
            !inflater_unpack(&inflater, outline.whole, rival->order, contest->session))
            break;
    }
    int64_t lead = lead_in_records(contest, rival, contest->evidence) +
                   lead_in_records(contest, rival, inflater_following(&inflater));
    inflater_release(&inflater);
    return lead;
}

static int decimal_zeros(uint64_t number)
{
    int zeros = 0;
    for (; number && number % 10 == 0; number /= 10)
        zeros++;
    return zeros;
}

static bool bears_name(tbt_session *session, const struct perf_attr *attr, uint32_t name)
{
    struct buffer own = {0};
    struct perf_attr plain = {.type = attr->type, .config = attr->config};
    attr_put_name(&plain, &own);
    bool bears = bytes_start_with(catalog_bytes(session->catalog, name), buffer_text(&own));
    session->catalog->failed |= own.failed;
    buffer_release(&own);
    return bears;
}

/* For a bit that no record bears on: people choose round periods, an event's name follows from its
 * numbers, and the events of one recording resemble each other. */
static int lead_in_likelihood(const struct contest *contest, const struct perf_layout *rival)
{
    const struct perf_layout *holder = contest->holder;
    if (holder->events.count != rival->events.count)
        return 0;
    int lead = 0;
    size_t id_surplus = 0;
    for (size_t i = 0; i < holder->events.count; i++) {
        const struct perf_event *event = &rival->events.items[i];
        const struct perf_attr *own = &holder->events.items[i].attr;
        uint64_t usual = holder->events.items[i ? 0 : holder->events.count - 1].attr.sample_type;
        uint64_t flipped = own->sample_type ^ event->attr.sample_type;
        if (__builtin_popcountll(own->period ^ event->attr.period) == 1 &&
            MAX(own->period, event->attr.period) != 2 * MIN(own->period, event->attr.period))
            lead += COMPARE(decimal_zeros(event->attr.period), decimal_zeros(own->period));
        if (__builtin_popcountll(flipped) == 1 && holder->events.count > 1)
            lead += (own->sample_type ^ usual) & flipped ? 1 : -1;
        lead += bears_name(contest->session, &event->attr, event->name) -
                bears_name(contest->session, own, event->name);
        id_surplus += holder->events.items[i].ids.length ^ event->ids.length;
    }
    /* With as many ids, fewer different ones mean that two events share one. */
    return lead +
           (id_surplus ? 0 : COMPARE(rival->by_id.entries.count, holder->by_id.entries.count));
}

static bool is_better(const struct contest *contest, const struct perf_layout *rival)
{
    if (!layout_is_coherent(rival) || layouts_are_alike(contest->holder, rival))
        return false;
    int64_t lead = lead_in_evidence(contest, rival);
    if (lead != 0)
        return lead > 0;
    return !layout_is_coherent(contest->holder) || lead_in_likelihood(contest, rival) > 0;
}

/* It leaves the rival empty. */
static bool challenge(struct contest *contest, struct perf_layout *rival)
{
    bool wins = is_better(contest, rival);
    layout_release(wins ? contest->holder : rival);
    if (wins)
        *contest->holder = *rival;
    *rival = (struct perf_layout){.order = contest->holder->order};
    return wins;
}

/* The same events with the ids of the index, if that has as many. */
static void take_indexed_ids(const struct contest *contest, struct perf_layout *rival)
{
    struct cursor index =
        cursor_over(first_body_of(contest->evidence, rival->order, TYPE_ID_INDEX), rival->order);
    uint64_t count = cursor_u64(&index);
    struct buffer ids = {0};
    ARRAY_EACH(event, &contest->holder->events) {
        ids.length = 0;
        for (; ids.length < event->ids.length && !index.failed && !ids.failed; count--)
            buffer_put(&ids, bytes_head(cursor_bytes(&index, INDEX_ENTRY_SIZE), WORD));
        if (!index.failed)
            layout_add(rival, contest->session, event->attr.raw, buffer_bytes(&ids), event->name);
    }
    contest->session->catalog->failed |= ids.failed;
    buffer_release(&ids);
    if (count != 0 || index.failed)
        layout_release(rival);
}

/* The same events with trailers, which every recorder has asked for since 2011. */
static void add_trailers(const struct contest *contest, struct perf_layout *rival)
{
    bool lacks_some = false;
    ARRAY_EACH(event, &contest->holder->events)
        lacks_some |= !(event->attr.flags & ATTR_SAMPLE_ID_ALL);
    struct buffer raw = {.order = rival->order};
    for (size_t i = 0; lacks_some && i < contest->holder->events.count; i++) {
        struct perf_event event = contest->holder->events.items[i];
        event.attr.flags |= ATTR_SAMPLE_ID_ALL;
        raw.length = 0;
        attr_encode(&event.attr, &raw);
        layout_add(rival, contest->session, buffer_bytes(&raw), event.ids, event.name);
    }
    contest->session->catalog->failed |= raw.failed;
    buffer_release(&raw);
}

const char *layout_meet_rivals(struct perf_layout *layout, tbt_session *session,
                               struct bytes described, struct bytes evidence)
{
    struct contest contest = {session, layout, evidence};
    struct perf_layout rival = {.order = layout->order};
    layout_add_described(&rival, session, described);
    if (challenge(&contest, &rival))
        return "the events were taken from their copy among the features";
    take_indexed_ids(&contest, &rival);
    if (challenge(&contest, &rival))
        return "their ids were taken from the id index";
    add_trailers(&contest, &rival);
    return challenge(&contest, &rival) ? "they were fitted to the records" : NULL;
}
