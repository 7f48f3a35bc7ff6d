/* From perf's side records to mappings, task changes, losses and watermarks. */
#include "formats/perf/reading/context.h"

#include <inttypes.h>

#include "libtrace/model/label.h"
#include "libtrace/model/loss.h"

enum {
    FILE_IDENTITY_SIZE = 24, /* a device and inode, or a build id */
    KSYMBOL_UNREGISTER = 1,
};

static bool is_anonymous(struct bytes path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "[heap]",
                                           "[stack", "/SYSV",     "[anon:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (bytes_start_with(path, prefixes[i]))
            return true;
    }
    return false;
}

/* `perf inject -B` maps the kernel for the process that first enters it, and leaves out the symbol
 * that the mapping starts at. */
static bool is_injected_kernel(const struct mapping *mapping, struct bytes path)
{
    return mapping->flags & MAPPING_KERNEL && mapping->pid != ABSENT_ID && mapping->start != 0 &&
           mapping->offset == 0 && bytes_equal(path, bytes_of_text(KERNEL_MODULE));
}

static uint32_t intern_buffer(struct catalog *catalog, struct buffer *text)
{
    uint32_t string = catalog_intern(catalog, buffer_bytes(text));
    catalog->failed |= text->failed;
    buffer_release(text);
    return string;
}

static void decode_mapping(struct perf_run *run, const struct perf_record *source,
                           struct cursor body, struct record *record)
{
    struct catalog *catalog = run->session->catalog;
    unsigned mode = source->misc & MISC_MODE_MASK;
    if (mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER)
        return;
    struct mapping mapping = {.since = record->time, .run = run->number, .pid = cursor_u32(&body)};
    cursor_skip(&body, sizeof(uint32_t));
    mapping.start = cursor_u64(&body);
    mapping.length = cursor_u64(&body);
    mapping.offset = cursor_u64(&body);
    struct module module = {0};
    bool is_data = source->misc & MISC_MMAP_DATA;
    if (source->type == TYPE_MMAP2) {
        struct cursor identity = cursor_over(cursor_bytes(&body, FILE_IDENTITY_SIZE), body.order);
        uint8_t id_length = cursor_u8(&identity);
        cursor_seek(&identity, sizeof(uint32_t));
        if (source->misc & MISC_MMAP_BUILD_ID)
            module.build_id = catalog_intern(catalog, cursor_bytes(&identity, id_length));
        cursor_seek(&body, mmap2_name_offset(source->body));
    }
    struct bytes path = bytes_before_nul(cursor_rest(&body));
    mapping.flags = (mode == MODE_KERNEL ? MAPPING_KERNEL : 0U) | (is_data ? MAPPING_DATA : 0U);

    if (mapping.flags == 0 && is_anonymous(path)) {
        struct buffer name = {0};
        buffer_printf(&name, JIT_PATH_PREFIX "%" PRIu32 JIT_PATH_SUFFIX, mapping.pid);
        module.path = intern_buffer(catalog, &name);
        mapping.offset = mapping.start;
    } else if (is_injected_kernel(&mapping, path)) {
        module.path = catalog_intern_text(catalog, KERNEL_MODULE "_text");
        mapping.offset = mapping.start;
        mapping.pid = ABSENT_ID;
    } else if (bytes_start_with(path, "/tmp/perf-vdso.so-")) {
        /* `perf inject -B` gives the name of the copy that it made while it ran. */
        module.path = catalog_intern_text(catalog, "[vdso]");
    } else {
        module.path = catalog_intern(catalog, path);
    }
    if (!module.build_id)
        module.build_id = perf_run_build_id(run, module.path);
    mapping.module = catalog_intern_module(catalog, module);
    record->kind = RECORD_MAPPING;
    record->mapping = mapping;
}

static void decode_kernel_symbol(struct perf_run *run, struct cursor body, struct record *record)
{
    struct catalog *catalog = run->session->catalog;
    struct mapping mapping = {
        .since = record->time, .run = run->number, .pid = ABSENT_ID, .flags = MAPPING_KERNEL};
    mapping.start = cursor_u64(&body);
    mapping.length = cursor_u32(&body);
    cursor_skip(&body, sizeof(uint16_t));
    if (cursor_u16(&body) & KSYMBOL_UNREGISTER)
        return;
    struct buffer name = {0};
    buffer_put_text(&name, KSYMBOL_PREFIX);
    buffer_put(&name, bytes_before_nul(cursor_rest(&body)));
    mapping.module =
        catalog_intern_module(catalog, (struct module){intern_buffer(catalog, &name), 0});
    record->kind = RECORD_MAPPING;
    record->mapping = mapping;
}

static void decode_name(struct perf_run *run, const struct perf_record *source, struct cursor body,
                        struct record *record)
{
    record->kind = source->misc & MISC_COMM_EXEC ? RECORD_EXEC : RECORD_NAME;
    record->task.pid = cursor_u32(&body);
    record->task.tid = cursor_u32(&body);
    record->task.name = catalog_intern(run->session->catalog, bytes_before_nul(cursor_rest(&body)));
}

static void decode_task(const struct perf_record *source, struct cursor body, struct record *record)
{
    record->kind = source->type == TYPE_FORK ? RECORD_FORK : RECORD_EXIT;
    record->task.pid = cursor_u32(&body);
    record->task.parent_pid = cursor_u32(&body);
    record->task.tid = cursor_u32(&body);
    record->task.parent_tid = cursor_u32(&body);
    /* perf makes up a fork for each process that was there before it, which inherits nothing. */
    if (source->misc & MISC_FORK_EXEC)
        record->task.parent_pid = ABSENT_ID;
}

/* Newer perfs end with a summary of all that was lost, most of which LOST records have told. */
static void decode_loss(struct context_decoder *decoder, struct perf_run *run,
                        const struct perf_record *source, struct cursor body, struct record *record)
{
    cursor_skip(&body, source->type == TYPE_LOST ? WORD : 0);
    uint64_t lost = cursor_u64(&body);
    uint64_t known = MAX(decoder->lost_as_it_happened, decoder->lost_in_summaries);
    if (source->misc & MISC_LOST_BY_FILTER)
        return;
    bool is_summary = source->type == TYPE_LOST_SAMPLES && record->time == 0;
    *(is_summary ? &decoder->lost_in_summaries : &decoder->lost_as_it_happened) += lost;

    record->kind = RECORD_LOSS;
    record->loss = loss_found(LOSS_OVERRUN, ABSENT, ABSENT).loss;
    record->loss.origin = LOSS_RECORDER;
    record->loss.samples = MAX(decoder->lost_as_it_happened, decoder->lost_in_summaries) - known;
    record->loss.detail =
        catalog_intern_text(run->session->catalog, "the kernel's buffer was full");
    if (record->time == 0)
        record->time = ABSENT;
}

/* Records can be older than the round before theirs, but none is older than the one before that. */
static void decode_round(struct context_decoder *decoder, struct record *record)
{
    if (decoder->ignores_rounds)
        return;
    record->kind = RECORD_WATERMARK;
    record->time = decoder->watermark = decoder->round_time;
    decoder->round_time = decoder->latest_time;
}

void context_decode(struct context_decoder *decoder, struct perf_run *run,
                    const struct perf_record *source, tbt_batch *batch)
{
    struct record record = {.kind = RECORD_NATIVE, .time = source->time, .run = run->number};
    struct cursor body = cursor_over(source->body, run->header.layout.order);
    /* Without a trailer, its place in the stream is all that dates one of the kernel's records. */
    if (source->type < TYPE_ATTR && record.time == ABSENT)
        record.time = decoder->latest_time;

    if (source->type == TYPE_MMAP || source->type == TYPE_MMAP2)
        decode_mapping(run, source, body, &record);
    else if (source->type == TYPE_KSYMBOL)
        decode_kernel_symbol(run, body, &record);
    else if (source->type == TYPE_COMM)
        decode_name(run, source, body, &record);
    else if (source->type == TYPE_FORK || source->type == TYPE_EXIT)
        decode_task(source, body, &record);
    else if (source->type == TYPE_LOST || source->type == TYPE_LOST_SAMPLES)
        decode_loss(decoder, run, source, body, &record);
    else if (source->type == TYPE_FINISHED_ROUND)
        decode_round(decoder, &record);
    batch_add_record(batch, record, source->whole);
}
