/* Makes MMAP and COMM records. */
#include "formats/perf/writing/restate.h"

#include <sys/mman.h>

#include "libtrace/model/module_facts.h"

enum {
    /* Forgetting costs only some repeated records. */
    MOST_REMEMBERED = 200000,
    LONGEST_PATH = 4095,
    LONGEST_THREAD_NAME = 15,
    KSYMBOL_OUT_OF_LINE = 2,
};

enum name_fact {
    NAME_STRING,
    NAME_TIME,
    THREAD_LIFE, /* plus 1; 0 where perf has just been told of a fork */
    PROCESS_LIFE,
};

void restater_release(struct restater *restater)
{
    told_mappings_release(&restater->mappings);
    map_release(&restater->names);
}

static void put_name(struct buffer *out, struct bytes name)
{
    buffer_put(out, name);
    buffer_put_zeros(out, WORD - name.length % WORD);
}

/* An id of 0 stands for the first event, whose attr therefore gives the trailer's fields. */
static void close_with_trailer(struct restater *restater, size_t start, uint32_t pid, uint32_t tid,
                               uint64_t time)
{
    const struct perf_attr *attr = &restater->layout->events.items[0].attr;
    struct buffer *out = restater->out;
    size_t end = out->length + attr_trailer_size(attr);
    if (end > out->length && attr->sample_type & SAMPLE_TID) {
        buffer_put_u32(out, pid);
        buffer_put_u32(out, tid);
    }
    if (end > out->length && attr->sample_type & SAMPLE_TIME)
        buffer_put_u64(out, time);
    buffer_put_zeros(out, end - MIN(end, out->length));
    record_close(out, start);
}

static void put_kernel_symbol(struct restater *restater, const struct mapping *mapping,
                              struct bytes name, uint64_t time)
{
    struct buffer *out = restater->out;
    size_t start = record_open(out, TYPE_KSYMBOL, 0);
    buffer_put_u64(out, mapping->start);
    buffer_put_u32(out, (uint32_t)mapping->length);
    buffer_put_u16(out, KSYMBOL_OUT_OF_LINE);
    buffer_put_u16(out, 0);
    put_name(out, name);
    close_with_trailer(restater, start, 0, 0, time);
}

/* What an MMAP2 has more than an MMAP. */
static void put_build_id(struct buffer *out, struct bytes build_id, bool is_data)
{
    build_id = bytes_head(build_id, LONGEST_BUILD_ID);
    buffer_put_u8(out, (uint8_t)build_id.length);
    buffer_put_zeros(out, sizeof(uint32_t) - 1);
    buffer_put(out, build_id);
    buffer_put_zeros(out, LONGEST_BUILD_ID - build_id.length);
    buffer_put_u32(out, PROT_READ | (is_data ? PROT_WRITE : PROT_EXEC));
    buffer_put_u32(out, MAP_PRIVATE);
}

static void put_mapping(struct restater *restater, const struct mapping *mapping, uint64_t time)
{
    const struct catalog *catalog = restater->catalog;
    struct bytes path = bytes_head(
        catalog_bytes(catalog, catalog_module(catalog, mapping->module)->path), LONGEST_PATH);
    if (bytes_start_with(path, KSYMBOL_PREFIX)) {
        put_kernel_symbol(restater, mapping, bytes_after(path, strlen(KSYMBOL_PREFIX)), time);
        return;
    }
    if (bytes_start_with(path, JIT_PATH_PREFIX) && bytes_end_with(path, JIT_PATH_SUFFIX))
        path = bytes_of_text("//anon");
    bool is_kernel = mapping->flags & MAPPING_KERNEL;
    uint32_t pid = is_kernel ? ABSENT_ID : mapping->pid;
    struct buffer *out = restater->out;
    struct bytes build_id = catalog_bytes(catalog, mapping_build_id(catalog, mapping));
    size_t start = record_open(out, build_id.length ? TYPE_MMAP2 : TYPE_MMAP,
                               (is_kernel ? MODE_KERNEL : MODE_USER) |
                                   (mapping->flags & MAPPING_DATA ? MISC_MMAP_DATA : 0) |
                                   (build_id.length ? MISC_MMAP_BUILD_ID : 0));
    buffer_put_u32(out, pid);
    buffer_put_u32(out, is_kernel ? 0 : pid);
    buffer_put_u64(out, mapping->start);
    buffer_put_u64(out, mapping->length);
    buffer_put_u64(out, mapping->offset);
    if (build_id.length)
        put_build_id(out, build_id, mapping->flags & MAPPING_DATA);
    put_name(out, path);
    close_with_trailer(restater, start, pid, pid, time);
}

void restate_mapping(struct restater *restater, const struct mapping *mapping, uint64_t time)
{
    if (told_mappings_have(&restater->mappings, mapping, time))
        return;
    put_mapping(restater, mapping, time);
    told_mappings_hide(&restater->mappings, mapping, time);
    restater->out->failed |= !told_mappings_add(&restater->mappings, mapping, time);
}

static void remember_name(struct restater *restater, uint32_t tid, uint32_t name, uint64_t time)
{
    if (restater->names.entries.count >= MOST_REMEMBERED)
        map_clear(&restater->names);
    restater->out->failed |= !map_set(&restater->names, tid, NAME_STRING, name) ||
                             !map_set(&restater->names, tid, NAME_TIME, time);
}

void restate_name(struct restater *restater, uint32_t pid, uint32_t tid, uint32_t name,
                  uint64_t time)
{
    if (!name || (map_get(&restater->names, tid, NAME_STRING) == name &&
                  map_get(&restater->names, tid, NAME_TIME) <= time))
        return;
    struct buffer *out = restater->out;
    size_t start = record_open(out, TYPE_COMM, 0);
    buffer_put_u32(out, pid);
    buffer_put_u32(out, tid);
    put_name(out, bytes_head(catalog_bytes(restater->catalog, name), LONGEST_THREAD_NAME));
    close_with_trailer(restater, start, pid, tid, time);
    remember_name(restater, tid, name, time);
}

/* Whether the id had an earlier owner when it was last seen. */
static bool has_new_owner(struct restater *restater, uint32_t id, enum name_fact fact,
                          unsigned life)
{
    struct map_entry *known = map_entry(&restater->names, id, fact);
    restater->out->failed |= !known;
    if (!known || (known->value && ((life + 1 - known->value) & LIFE_MASK) > LIFE_MASK / 2))
        return false;
    bool is_new = known->value && known->value != life + 1;
    known->value = life + 1;
    return is_new;
}

/* It comes just before the sample, since the mappings that are restated for that are the new
 * task's. */
static void put_fork(struct restater *restater, uint32_t pid, uint32_t tid, uint64_t time)
{
    struct buffer *out = restater->out;
    uint32_t parent = pid == tid ? 0 : pid;
    const uint32_t ids[] = {pid, parent, tid, parent};
    size_t start = record_open(out, TYPE_FORK, pid == tid ? MISC_FORK_EXEC : 0);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        buffer_put_u32(out, ids[i]);
    buffer_put_u64(out, time - 1);
    close_with_trailer(restater, start, pid, tid, time - 1);
    remember_name(restater, tid, 0, time);
}

void restate_owner(struct restater *restater, const struct sample *sample)
{
    if (sample->time == ABSENT || sample->time == 0)
        return;
    if (has_new_owner(restater, sample->pid, PROCESS_LIFE, sample->process_life))
        put_fork(restater, sample->pid, sample->pid, sample->time);
    if (sample->tid != sample->pid &&
        has_new_owner(restater, sample->tid, THREAD_LIFE, sample->thread_life))
        put_fork(restater, sample->pid, sample->tid, sample->time);
}

void restater_notice(struct restater *restater, const struct record *record)
{
    const struct task_change *task = &record->task;
    if (record->kind == RECORD_FORK)
        restater->out->failed |= !map_set(&restater->names, task->tid,
                                          task->pid == task->tid ? PROCESS_LIFE : THREAD_LIFE, 0);
    if (record->kind == RECORD_MAPPING)
        restater->out->failed |=
            !told_mappings_add(&restater->mappings, &record->mapping, record->time);
    else if (record->kind != RECORD_EXIT)
        remember_name(restater, record->task.tid,
                      record->kind == RECORD_FORK ? 0 : record->task.name, record->time);
}
