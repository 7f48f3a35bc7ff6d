/* What the readers of a .tb6's tables share, and the small sections that describe the run. */
#include "formats/vtune/file.h"

#define REFERENCE_FLAG (UINT64_C(1) << 63)

struct record tb6_loss(const struct tb6_file *file, enum loss_kind kind, uint64_t offset,
                       uint64_t length, uint64_t samples)
{
    struct record record = loss_found(kind, offset, length);
    record.run = file->run;
    record.loss.file = catalog_intern_text(file->session->catalog, file->input->name);
    record.loss.samples = samples;
    return record;
}

void tb6_report_table(struct tb6_file *file, enum tb6_part part, bool is_repaired,
                      const char *detail)
{
    const struct tb6_section *section = &file->sections[part];
    if (file->is_cut && section->offset + section->size > file->input->size)
        return;
    struct record loss = tb6_loss(file, LOSS_HEADER, section->size ? section->offset : ABSENT,
                                  section->size ? section->size : ABSENT, 0);
    loss.loss.repaired = is_repaired;
    batch_add_loss(file->losses, loss, "%s", detail);
}

tbt_status tb6_read_section(struct tb6_file *file, enum tb6_part part, struct buffer *content)
{
    const struct tb6_section *section = &file->sections[part];
    size_t size = (size_t)MIN(section->size, (uint64_t)LIMIT_RECORD_SIZE);
    if (size < section->size && section->offset + size < file->input->size)
        tb6_report_table(file, part, false, "a table is over the size limit, and read in part");
    content->length = 0;
    buffer_put(content, input_read_at(file->input, section->offset, size));
    return content->failed ? session_out_of_memory(file->session) : session_check(file->session);
}

struct bytes tb6_text(struct bytes bytes)
{
    bytes = bytes_head(bytes, TB6_LONGEST_STRING);
    for (size_t length = 0; length < bytes.length; length++) {
        if (bytes.data[length] < ' ')
            return bytes_head(bytes, bytes.data[length] ? 0 : length);
    }
    return bytes_of(NULL, 0);
}

uint32_t tb6_string(struct tb6_file *file, uint64_t reference)
{
    uint64_t offset = reference & ~REFERENCE_FLAG;
    if (offset == reference || offset >= file->input->size)
        return 0;
    return catalog_intern(file->session->catalog,
                          tb6_text(input_read_at(file->input, offset, TB6_LONGEST_STRING)));
}

/* A fixed part of a section, until the next read. */
static struct cursor head_of(struct tb6_file *file, enum tb6_part part, size_t size)
{
    const struct tb6_section *section = &file->sections[part];
    return cursor_over(input_read_at(file->input, section->offset, MIN(size, section->size)),
                       ORDER_LITTLE);
}

/* The first sample file of a result speaks for all. */
static void offer_text(struct tb6_file *file, const char *key, struct bytes text)
{
    if (run_bytes(file->session->catalog, file->run, key).length == 0)
        run_set(file->session->catalog, file->run, key, text);
}

static void offer_number(struct tb6_file *file, const char *key, uint64_t number)
{
    if (number && run_number(file->session->catalog, file->run, key) == 0)
        run_set_number(file->session->catalog, file->run, key, number);
}

static void load_hardware(struct tb6_file *file)
{
    struct cursor cursor = head_of(file, TB6_HARDWARE, 32);
    cursor_seek(&cursor, 4);
    uint32_t megahertz = cursor_u32(&cursor);
    cursor_seek(&cursor, 28);
    uint32_t cpus = cursor_u32(&cursor);
    if (megahertz < 100 || megahertz > 20000 || cpus > 0x1000) {
        tb6_report_table(file, TB6_HARDWARE, false,
                         "the CPU's clock rate is lost, without which samples have no times");
        return;
    }
    offer_number(file, PROPERTY_CPU_HZ, megahertz * UINT64_C(1000000));
    offer_number(file, PROPERTY_CPU_COUNT, cpus);
}

static void load_host(struct tb6_file *file)
{
    struct cursor cursor = head_of(file, TB6_HOST, 408);
    struct bytes host = tb6_text(cursor_bytes(&cursor, 64));
    if (host.length == 0 && file->sections[TB6_HOST].size)
        tb6_report_table(file, TB6_HOST, false, "the description of the host is damaged");
    offer_text(file, PROPERTY_HOST, host);
    cursor_seek(&cursor, 280);
    offer_text(file, PROPERTY_OS_RELEASE, tb6_text(cursor_rest(&cursor)));
}

static void load_wall_times(struct tb6_file *file)
{
    const uint64_t tick_ns = 100;
    const uint64_t year_2000 = UINT64_C(946684800000000000) / tick_ns;
    struct cursor cursor = head_of(file, TB6_STREAM, 32);
    cursor_seek(&cursor, 16);
    uint64_t start = cursor_u64(&cursor);
    uint64_t end = cursor_u64(&cursor);
    if (start < year_2000 || end < start || end > 4 * year_2000)
        return;
    offer_number(file, PROPERTY_WALL_START, start * tick_ns);
    offer_number(file, PROPERTY_WALL_END, end * tick_ns);
}

tbt_status tb6_file_load(struct tb6_file *file)
{
    TRY(input_make_seekable(file->input));
    TRY(tb6_locate_sections(file));
    TRY(tb6_load_events(file));
    TRY(tb6_load_modules(file));
    TRY(tb6_load_names(file));
    load_hardware(file);
    load_host(file);
    load_wall_times(file);
    return session_check(file->session);
}

void tb6_file_release(struct tb6_file *file)
{
    ARRAY_RELEASE(&file->modules);
    ARRAY_RELEASE(&file->programs);
    ARRAY_RELEASE(&file->pids);
    map_release(&file->names);
}
