/* Tells groups apart, and names them. */
#include "libtrace/stages/split/groups.h"

#include <inttypes.h>

uint32_t group_id(tbt_grouping grouping, const struct sample *sample)
{
    return grouping == TBT_BY_PROCESS  ? sample->pid
           : grouping == TBT_BY_THREAD ? sample->tid
                                       : sample->cpu;
}

/* How many others had the sample's id before. */
static uint32_t life_of(tbt_grouping grouping, const struct sample *sample)
{
    return grouping == TBT_BY_PROCESS  ? sample->process_life
           : grouping == TBT_BY_THREAD ? sample->thread_life
                                       : 0;
}

uint32_t group_label(const tbt_reader *reader, tbt_grouping grouping, const struct sample *sample)
{
    static const char *const prefixes[] = {
        [TBT_BY_PROCESS] = "pid", [TBT_BY_THREAD] = "tid", [TBT_BY_CPU] = "cpu"};
    struct catalog *catalog = reader->session->catalog;
    if (grouping == TBT_BY_EVENT)
        return catalog_event(catalog, sample->event)->name;
    uint32_t id = group_id(grouping, sample);
    if (id == ABSENT_ID) {
        session_warn(reader->session, "%s: samples that have no %s are in a part of their own",
                     reader->name, prefixes[grouping]);
        /* In a trace, each process has such a part. */
        if (grouping == TBT_BY_THREAD && sample->pid != ABSENT_ID &&
            catalog_event(catalog, sample->event)->flags & EVENT_TIMELINE)
            return group_label(reader, TBT_BY_PROCESS, sample);
        return catalog_intern_text(catalog, "unknown");
    }
    struct buffer text = {0};
    buffer_printf(&text, "%s%" PRIu32, prefixes[grouping], id);
    if (life_of(grouping, sample))
        buffer_printf(&text, "-%" PRIu32, life_of(grouping, sample) + 1);
    uint32_t label = catalog_intern(catalog, buffer_bytes(&text));
    catalog->failed |= text.failed;
    buffer_release(&text);
    return label;
}

/* Equal events are one group, but an id means something only in its own recording. */
struct map_entry *group_entry(struct map *groups, const struct catalog *catalog,
                              tbt_grouping grouping, const struct sample *sample)
{
    const struct event *event = catalog_event(catalog, sample->event);
    if (grouping == TBT_BY_EVENT)
        return map_entry(groups, event->name, 0);
    uint64_t owner = (uint64_t)life_of(grouping, sample) << 32 | group_id(grouping, sample);
    /* In a trace, each process may number its threads anew. */
    if (grouping == TBT_BY_THREAD && event->flags & EVENT_TIMELINE)
        owner = (uint64_t)sample->pid << 32 | sample->tid;
    return map_entry(groups, owner, catalog_run(catalog, event->run)->id);
}
