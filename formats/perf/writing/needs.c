/* Telling an old mapping can hide a younger one within it, so the younger is then due again. */
#include "formats/perf/writing/needs.h"

static int compare_places(const void *left, const void *right)
{
    const struct mapping *one = &((const struct need *)left)->mapping;
    const struct mapping *other = &((const struct need *)right)->mapping;
    return one->pid != other->pid ? COMPARE(one->pid, other->pid)
                                  : COMPARE(one->start, other->start);
}

static int compare_times(const void *left, const void *right)
{
    const struct need *one = left;
    const struct need *other = right;
    if (one->time != other->time)
        return COMPARE(one->time, other->time);
    if (one->mapping.since != other->mapping.since)
        return COMPARE(one->mapping.since, other->mapping.since);
    return memcmp(&one->mapping, &other->mapping, sizeof one->mapping);
}

/* A cluster has the number of its lowest need. */
static void find_clusters(struct need *needs, size_t count)
{
    qsort(needs, count, sizeof *needs, compare_places);
    uint64_t reach = 0;
    for (size_t i = 0; i < count; i++) {
        const struct mapping *mapping = &needs[i].mapping;
        bool joins = i > 0 && mapping->pid == needs[i - 1].mapping.pid && mapping->start <= reach;
        uint64_t last = mapping->start + MIN(mapping->length - 1, ~mapping->start);
        needs[i].cluster = joins ? needs[i - 1].cluster : (uint32_t)i;
        reach = joins ? MAX(reach, last) : last;
    }
}

/* `path` has room for all needs. */
static void restate_younger(struct restater *restater, const struct need *needs,
                            const struct need *old, uint32_t *path)
{
    size_t count = 0;
    for (uint32_t number = old->previous; number && needs[number - 1].youngest > old->mapping.since;
         number = needs[number - 1].previous) {
        if (needs[number - 1].mapping.since > old->mapping.since)
            path[count++] = number;
    }
    while (count)
        restate_mapping(restater, &needs[path[--count] - 1].mapping, old->time);
}

bool restate_needs(struct restater *restater, struct need *needs, size_t count)
{
    size_t due = 0;
    for (size_t i = 0; i < count; i++) {
        if (needs[i].time != ABSENT && needs[i].mapping.length)
            needs[due++] = needs[i];
    }
    if (due == 0)
        return true;
    uint32_t *latest = calloc(2 * due, sizeof *latest); /* of each cluster; then room for a path */
    if (!latest)
        return false;
    find_clusters(needs, due);
    qsort(needs, due, sizeof *needs, compare_times);
    for (size_t i = 0; i < due; i++) {
        struct need *need = &needs[i];
        need->previous = latest[need->cluster];
        need->youngest =
            MAX(need->mapping.since, need->previous ? needs[need->previous - 1].youngest : 0);
        latest[need->cluster] = (uint32_t)i + 1;
        size_t length = restater->out->length;
        restate_mapping(restater, &need->mapping, need->time);
        if (restater->out->length > length)
            restate_younger(restater, needs, need, latest + due);
    }
    free(latest);
    return true;
}
