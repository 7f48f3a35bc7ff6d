/* The names of a .tb6's processes and threads. Their tables stand after the samples, so a cut file
 * has only the names of the programs in its list of modules. */
#include "formats/vtune/file.h"
#include "libtrace/model/label.h"

enum {
    PROCESS_SIZE = 48,
    THREAD_SIZE = 40,
};

/* Set beside a process's latest name, if it had another. */
#define RENAMED (UINT64_C(1) << 32)

static bool add_name(struct tb6_file *file, uint32_t pid, uint64_t tid, uint32_t name)
{
    struct map_entry *entry = map_entry(&file->names, pid, tid);
    if (entry)
        entry->value = name | (entry->value && entry->value != name ? RENAMED : 0);
    return entry != NULL;
}

static tbt_status read_tasks(struct tb6_file *file, enum tb6_part part, struct buffer *table)
{
    bool are_threads = part == TB6_THREADS;
    size_t size = are_threads ? THREAD_SIZE : PROCESS_SIZE;
    TRY(tb6_read_section(file, part, table));
    bool is_sound = table->length % size == 0;
    for (size_t at = 0; at + size <= table->length; at += size) {
        struct cursor cursor = cursor_over(bytes_after(buffer_bytes(table), at), ORDER_LITTLE);
        cursor_skip(&cursor, 4);
        uint32_t pid = cursor_u32(&cursor);
        uint64_t tid = are_threads ? cursor_u32(&cursor) : ABSENT;
        cursor_seek(&cursor, size - sizeof(uint64_t));
        uint64_t reference = cursor_u64(&cursor);
        uint32_t name = tb6_string(file, reference);
        is_sound &= name || (are_threads && !reference);
        if ((name && !add_name(file, pid, tid, name)) ||
            (!are_threads && !ARRAY_PUSH(&file->pids, name ? pid : ABSENT_ID)))
            return session_out_of_memory(file->session);
    }
    if (!is_sound)
        tb6_report_table(file, part, false,
                         are_threads ? "the names of threads are damaged"
                                     : "the names of processes are damaged");
    return session_check(file->session);
}

static int compare_programs(const void *left, const void *right)
{
    const struct tb6_program *one = left;
    const struct tb6_program *other = right;
    if (one->pid != other->pid)
        return COMPARE(one->pid, other->pid);
    return one->unload != other->unload ? COMPARE(one->unload, other->unload)
                                        : COMPARE(one->name, other->name);
}

tbt_status tb6_load_names(struct tb6_file *file)
{
    struct catalog *catalog = file->session->catalog;
    ARRAY_EACH(module, &file->modules) {
        if (!module->is_program)
            continue;
        uint32_t name = catalog_intern(catalog, module_base_name(catalog, module->mapping.module));
        if (!ARRAY_PUSH(&file->programs,
                        (struct tb6_program){module->unload, module->mapping.pid, name}))
            return session_out_of_memory(file->session);
    }
    ARRAY_SORT(&file->programs, compare_programs);

    struct buffer table = {0};
    tbt_status status = read_tasks(file, TB6_PROCESSES, &table);
    if (status == TBT_OK)
        status = read_tasks(file, TB6_THREADS, &table);
    buffer_release(&table);
    return status;
}

/* The program that the process ran at that time, or else its last. */
static uint32_t program_name(const struct tb6_file *file, uint32_t pid, uint64_t tsc)
{
    const struct tb6_program *programs = file->programs.items;
    struct tb6_program wanted = {.unload = tsc, .pid = pid};
    size_t low =
        ARRAY_COUNT_WHILE(program, &file->programs, compare_programs(program, &wanted) < 0);
    if (low < file->programs.count && programs[low].pid == pid)
        return programs[low].name;
    return low && programs[low - 1].pid == pid ? programs[low - 1].name : 0;
}

void tb6_name_sample(const struct tb6_file *file, uint64_t tsc, struct sample *sample)
{
    uint64_t listed = map_get(&file->names, sample->pid, ABSENT);
    uint32_t program = !listed || listed & RENAMED ? program_name(file, sample->pid, tsc) : 0;
    sample->process_name = program ? program : (uint32_t)listed;
    uint64_t thread = map_get(&file->names, sample->pid, sample->tid);
    sample->thread_name = thread && !(thread & RENAMED) ? (uint32_t)thread : sample->process_name;
}
