/* Finds the other files of a rotated recording. */
#include "formats/perf/reading/rotation.h"

/* The CPUs' buffers are emptied one after the other, so the files' times overlap a little. */
#define LARGEST_OVERLAP_NS UINT64_C(100000000)

/* 0 if there is too little to go by. Old releases of perf write no index of the ids. */
static uint64_t recorder_of(const struct perf_run *run)
{
    const char *command = run_text(run->session->catalog, run->number, PROPERTY_COMMAND);
    if (!run->id_index_digest && !strstr(command, "--switch-output"))
        return 0;
    uint64_t digest = run->id_index_digest;
    ARRAY_EACH(event, &run->header.layout.events)
        digest = hash_bytes(hash_bytes(digest, event->attr.raw), event->ids);
    return digest | 1;
}

/* The last file has no features if the recorder was killed. */
static bool may_agree(const struct catalog *catalog, uint32_t one, uint32_t other, const char *key)
{
    struct bytes value = run_bytes(catalog, one, key);
    struct bytes other_value = run_bytes(catalog, other, key);
    return value.length == 0 || other_value.length == 0 || bytes_equal(value, other_value);
}

static bool comes_before(const struct run_stretch *one, const struct run_stretch *other)
{
    uint64_t overlap = MIN(LARGEST_OVERLAP_NS, (one->last_time - one->first_time) / 2);
    return one->first_time < other->first_time && one->last_time - overlap <= other->first_time;
}

uint32_t rotation_find_sibling(struct perf_run *run, uint64_t first_time, uint64_t last_time)
{
    const struct catalog *catalog = run->session->catalog;
    struct run_stretch *own = &catalog_run(catalog, run->number)->stretch;
    *own = (struct run_stretch){first_time == ABSENT ? 0 : recorder_of(run), first_time,
                                last_time == ABSENT ? first_time : MAX(first_time, last_time)};
    for (uint32_t number = run->number - 1; number > 0 && own->recorder; number--) {
        const struct run_stretch *other = &catalog_run(catalog, number)->stretch;
        if (other->recorder == own->recorder &&
            (comes_before(other, own) || comes_before(own, other)) &&
            may_agree(catalog, number, run->number, PROPERTY_HOST) &&
            may_agree(catalog, number, run->number, PROPERTY_COMMAND))
            return number;
    }
    return 0;
}
