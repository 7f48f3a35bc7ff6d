/* Makes perf.data files. */
#include "tests/support/perf_maker.h"

enum {
    USER_REGISTERS = 7,
    INTERRUPT_REGISTERS = 3,
    STEP_NS = 250000,
};

void maker_start(struct perf_maker *maker)
{
    maker->fields = maker->fields ? maker->fields : USUAL_FIELDS;
    maker->attr_size = maker->attr_size ? maker->attr_size : 128;
    maker->event_count = maker->event_count ? maker->event_count : 1;
    maker->first_id = maker->first_id ? maker->first_id : MAKER_FIRST_ID;
    maker->time = maker->time ? maker->time : 5000000000;
    maker->data.order = maker->order;
}

static size_t open_record(struct buffer *out, uint32_t type, uint16_t misc)
{
    buffer_put_u32(out, type);
    buffer_put_u16(out, misc);
    buffer_put_u16(out, 0);
    return out->length - RECORD_HEADER_SIZE;
}

static void close_record(struct buffer *out, size_t start)
{
    buffer_patch_u16(out, start + 6, (uint16_t)(out->length - start));
}

static void put_if(struct perf_maker *maker, uint64_t field, uint64_t value)
{
    if (maker->fields & field)
        buffer_put_u64(&maker->data, value);
}

static void put_pair_if(struct perf_maker *maker, uint64_t field, uint32_t first, uint32_t second)
{
    if (maker->fields & field) {
        buffer_put_u32(&maker->data, first);
        buffer_put_u32(&maker->data, second);
    }
}

static void close_with_trailer(struct perf_maker *maker, size_t start, uint32_t pid)
{
    put_pair_if(maker, SAMPLE_TID, pid, pid);
    put_if(maker, SAMPLE_TIME, maker->time++);
    put_if(maker, SAMPLE_ID, maker->first_id);
    put_if(maker, SAMPLE_STREAM_ID, maker->first_id);
    put_pair_if(maker, SAMPLE_CPU, 1, 0);
    put_if(maker, SAMPLE_IDENTIFIER, maker->first_id);
    close_record(&maker->data, start);
}

static void put_padded(struct buffer *out, const char *text)
{
    buffer_put_text(out, text);
    buffer_put_zeros(out, WORD - strlen(text) % WORD);
}

static void put_words(struct buffer *out, size_t count, uint64_t first)
{
    for (size_t i = 0; i < count; i++)
        buffer_put_u64(out, first + i);
}

/* Member n of the group counts n + 1 times what the leader does. */
static void put_group(struct perf_maker *maker, uint64_t period)
{
    maker->counter += period;
    buffer_put_u64(&maker->data, maker->event_count);
    if (maker->read_format & READ_TIME_ENABLED)
        buffer_put_u64(&maker->data, maker->time);
    for (uint32_t i = 0; i < maker->event_count; i++) {
        buffer_put_u64(&maker->data, maker->counter * (i + 1));
        buffer_put_u64(&maker->data, maker->first_id + i);
    }
}

static void put_rare_fields(struct perf_maker *maker, uint64_t ip)
{
    struct buffer *out = &maker->data;
    put_pair_if(maker, SAMPLE_RAW, sizeof(uint32_t), (uint32_t)ip);
    if (maker->fields & SAMPLE_BRANCH_STACK) {
        buffer_put_u64(out, 2);
        put_words(out, maker->branch_type & BRANCH_HARDWARE_INDEX ? 1 : 0, 0);
        put_words(out, 2 * 3, ip);
        put_words(out, maker->branch_type & BRANCH_COUNTERS ? 2 : 0, 9);
    }
    put_if(maker, SAMPLE_REGS_USER, 2);
    put_words(out, maker->fields & SAMPLE_REGS_USER ? 3 : 0, ip);
    put_if(maker, SAMPLE_STACK_USER, 4 * WORD);
    put_words(out, maker->fields & SAMPLE_STACK_USER ? 4 : 0, ip);
    put_if(maker, SAMPLE_STACK_USER, 3 * WORD);
    put_if(maker, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, 17);
    put_if(maker, SAMPLE_DATA_SRC, 18);
    put_if(maker, SAMPLE_TRANSACTION, 19);
    put_if(maker, SAMPLE_REGS_INTR, 2);
    put_words(out, maker->fields & SAMPLE_REGS_INTR ? 2 : 0, ip);
    put_if(maker, SAMPLE_PHYS_ADDR, 20);
    put_if(maker, SAMPLE_CGROUP, 21);
    put_if(maker, SAMPLE_DATA_PAGE_SIZE, 4096);
    put_if(maker, SAMPLE_CODE_PAGE_SIZE, 4096);
    put_if(maker, SAMPLE_AUX, WORD);
    put_if(maker, SAMPLE_AUX, 22);
}

void maker_sample(struct perf_maker *maker, struct made_sample sample)
{
    uint16_t misc = sample.misc ? sample.misc : IN_USER;
    uint64_t period = sample.period      ? sample.period
                      : maker->frequency ? 1000000000 / maker->frequency
                                         : MAKER_PERIOD;
    const uint64_t usual_chain[] = {misc == IN_KERNEL ? CONTEXT_KERNEL : CONTEXT_USER, sample.ip,
                                    (sample.ip & ~0xfffU) + 0x10};
    size_t start = open_record(&maker->data, TYPE_SAMPLE, misc);
    put_if(maker, SAMPLE_IDENTIFIER, maker->first_id + sample.event);
    put_if(maker, SAMPLE_IP, sample.ip);
    put_pair_if(maker, SAMPLE_TID, sample.pid, sample.pid);
    put_if(maker, SAMPLE_TIME, maker->time);
    put_if(maker, SAMPLE_ADDR, sample.ip * 3);
    put_if(maker, SAMPLE_ID, maker->first_id + sample.event);
    put_if(maker, SAMPLE_STREAM_ID, maker->first_id + sample.event);
    put_pair_if(maker, SAMPLE_CPU, (uint32_t)(maker->time / STEP_NS % 4), 0);
    put_if(maker, SAMPLE_PERIOD, period);
    if (maker->fields & SAMPLE_READ)
        put_group(maker, period);
    size_t chain_length = sample.chain ? sample.chain_length : COUNT_OF(usual_chain);
    put_if(maker, SAMPLE_CALLCHAIN, chain_length);
    for (size_t i = 0; i < chain_length; i++)
        put_if(maker, SAMPLE_CALLCHAIN, (sample.chain ? sample.chain : usual_chain)[i]);
    put_rare_fields(maker, sample.ip);
    close_record(&maker->data, start);
    maker->time += STEP_NS;
}

void maker_map(struct perf_maker *maker, uint32_t pid, uint64_t start, uint64_t length,
               const char *path)
{
    bool is_kernel = pid == UINT32_MAX;
    size_t record = open_record(&maker->data, TYPE_MMAP, is_kernel ? IN_KERNEL : IN_USER);
    buffer_put_u32(&maker->data, pid);
    buffer_put_u32(&maker->data, pid);
    buffer_put_u64(&maker->data, start);
    buffer_put_u64(&maker->data, length);
    buffer_put_u64(&maker->data, is_kernel ? start : 0);
    put_padded(&maker->data, path);
    close_with_trailer(maker, record, pid);
}

void maker_name(struct perf_maker *maker, uint32_t pid, uint32_t tid, const char *name,
                bool by_exec)
{
    size_t record = open_record(&maker->data, TYPE_COMM, by_exec ? MISC_COMM_EXEC : 0);
    buffer_put_u32(&maker->data, pid);
    buffer_put_u32(&maker->data, tid);
    put_padded(&maker->data, name);
    close_with_trailer(maker, record, pid);
}

void maker_task(struct perf_maker *maker, enum record_type type, uint32_t pid, uint32_t tid,
                uint32_t parent)
{
    size_t record = open_record(&maker->data, type, 0);
    const uint32_t ids[] = {pid, parent, tid, parent};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        buffer_put_u32(&maker->data, ids[i]);
    buffer_put_u64(&maker->data, maker->time);
    close_with_trailer(maker, record, pid);
}

void maker_record(struct perf_maker *maker, uint32_t type, struct bytes body)
{
    size_t record = open_record(&maker->data, type, 0);
    buffer_put(&maker->data, body);
    if (type < TYPE_ATTR)
        close_with_trailer(maker, record, 0);
    else
        close_record(&maker->data, record);
}

void maker_busy_run(struct perf_maker *maker, size_t samples, struct random *random)
{
    maker_map(maker, UINT32_MAX, KERNEL_TEXT, 0x1000000, "[kernel.kallsyms]_text");
    maker_name(maker, 300, 300, "busy", true);
    maker_map(maker, 300, 0x555500000000, 0x100000, "/opt/busy");
    for (size_t i = 1; i <= samples; i++) {
        bool in_kernel = random_below(random, 5) == 0;
        uint64_t chain[12] = {in_kernel ? CONTEXT_KERNEL : CONTEXT_USER};
        size_t length = 2 + random_below(random, COUNT_OF(chain) - 1);
        for (size_t level = 1; level < length; level++)
            chain[level] = (in_kernel ? KERNEL_TEXT : 0x555500000000) +
                           random_below(random, level == 1 ? 0x10000 : 4) * 4;
        uint32_t event =
            maker->fields & SAMPLE_READ ? 0 : (uint32_t)random_below(random, maker->event_count);
        maker_sample(maker, (struct made_sample){event, 300, in_kernel ? IN_KERNEL : IN_USER,
                                                 chain[1], 0, chain, length});
        maker->time += random_below(random, 1000);
        if (i % 500 == 0)
            maker_record(maker, TYPE_FINISHED_ROUND, bytes_of(NULL, 0));
    }
    maker_task(maker, TYPE_EXIT, 300, 300, 1);
}

static void put_attr(const struct perf_maker *maker, uint32_t event, struct buffer *out)
{
    size_t start = out->length;
    buffer_put_u32(out, EVENT_TYPE_SOFTWARE);
    buffer_put_u32(out, maker->attr_size);
    buffer_put_u64(out, event ? event + 1 : maker->is_off_cpu ? SOFTWARE_BPF_OUTPUT : 0);
    buffer_put_u64(out, maker->frequency ? maker->frequency : MAKER_PERIOD);
    buffer_put_u64(out, maker->fields);
    buffer_put_u64(out, maker->read_format);
    buffer_put_u64(out, maker->order == ORDER_BIG ? UINT64_C(1) << (63 - 18)
                                                  : ATTR_SAMPLE_ID_ALL | maker->flags |
                                                        (maker->frequency ? ATTR_FREQUENCY : 0));
    buffer_put_zeros(out, maker->attr_size - (out->length - start));
    buffer_patch_u64(out, start + 72, maker->branch_type);
    buffer_patch_u64(out, start + 80, USER_REGISTERS);
    buffer_patch_u64(out, start + 96, INTERRUPT_REGISTERS);
}

static void put_string(struct buffer *out, const char *text)
{
    buffer_put_u32(out, (uint32_t)(strlen(text) / WORD + 1) * WORD);
    put_padded(out, text);
}

static void put_feature(const struct perf_maker *maker, unsigned feature, struct buffer *out)
{
    static const char *const names[] = {"the-clock", "the-faults", "the-switches"};
    if (feature != FEATURE_EVENTS) {
        put_string(out, feature == FEATURE_ARCHITECTURE ? "s390x" : "example");
        return;
    }
    buffer_put_u32(out, maker->event_count);
    buffer_put_u32(out, maker->attr_size);
    for (uint32_t event = 0; event < maker->event_count; event++) {
        put_attr(maker, event, out);
        buffer_put_u32(out, 1);
        put_string(out, maker->is_off_cpu && event == 0 ? "offcpu-time" : names[event]);
        buffer_put_u64(out, maker->first_id + event);
    }
}

static const unsigned features[] = {FEATURE_HOST, FEATURE_OS_RELEASE, FEATURE_VERSION,
                                    FEATURE_ARCHITECTURE, FEATURE_EVENTS};

static void put_pipe(const struct perf_maker *maker, struct buffer *out)
{
    buffer_put_u64(out, PIPE_HEADER_SIZE);
    for (uint32_t event = 0; event < maker->event_count; event++) {
        size_t start = open_record(out, TYPE_ATTR, 0);
        put_attr(maker, event, out);
        buffer_put_u64(out, maker->first_id + event);
        close_record(out, start);
    }
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        size_t start = open_record(out, TYPE_FEATURE, 0);
        buffer_put_u64(out, features[i]);
        put_feature(maker, features[i], out);
        close_record(out, start);
    }
    buffer_put(out, buffer_bytes(&maker->data));
}

static void put_file(const struct perf_maker *maker, struct buffer *out)
{
    uint64_t stride = maker->attr_size + SECTION_SIZE;
    uint64_t attrs = FILE_HEADER_SIZE + WORD * maker->event_count;
    uint64_t bits = 0;
    for (size_t i = 0; i < COUNT_OF(features); i++)
        bits |= UINT64_C(1) << features[i];
    const uint64_t header[] = {FILE_HEADER_SIZE,
                               stride,
                               attrs,
                               stride * maker->event_count,
                               attrs + stride * maker->event_count,
                               maker->data.length,
                               0,
                               0,
                               bits,
                               0,
                               maker->last_feature ? UINT64_C(1) << (maker->last_feature - 128) : 0,
                               0};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        buffer_put_u64(out, header[i]);
    put_words(out, maker->event_count, maker->first_id);
    for (uint32_t event = 0; event < maker->event_count; event++) {
        put_attr(maker, event, out);
        buffer_put_u64(out, FILE_HEADER_SIZE + WORD * event);
        buffer_put_u64(out, WORD);
    }
    buffer_put(out, buffer_bytes(&maker->data));
    size_t table = out->length;
    size_t count = COUNT_OF(features) + (maker->last_feature != 0);
    buffer_put_zeros(out, SECTION_SIZE * count);
    for (size_t i = 0; i < count; i++) {
        size_t start = out->length;
        if (i < COUNT_OF(features))
            put_feature(maker, features[i], out);
        else
            buffer_put(out, maker->last_feature_content);
        buffer_patch_u64(out, table + SECTION_SIZE * i, start);
        buffer_patch_u64(out, table + SECTION_SIZE * i + WORD, out->length - start);
    }
}

struct buffer maker_finish(struct perf_maker *maker)
{
    struct buffer file = {.order = maker->order};
    buffer_put_u64(&file, PERF_MAGIC);
    if (maker->is_pipe)
        put_pipe(maker, &file);
    else
        put_file(maker, &file);
    buffer_release(&maker->data);
    return file;
}

struct bytes data_section_of(struct bytes file, enum byte_order order)
{
    struct cursor cursor = cursor_over(bytes_after(file, 5 * WORD), order);
    size_t offset = cursor_u64(&cursor);
    return bytes_head(bytes_after(file, offset), cursor_u64(&cursor));
}
