/* Reads the descriptions of the machine and of a process, and places addresses in modules. */
#include "formats/vtune_trace/process.h"

#include "formats/vtune_trace/records.h"

#define NANOSECONDS UINT64_C(1000000000)
#define FASTEST_CLOCK (18 * NANOSECONDS)             /* times NANOSECONDS, it fits 64 bits */
#define WINDOWS_TO_1970 UINT64_C(116444736000000000) /* from 1601, in 100 ns */

enum {
    MOST_MODULES = 65536
};

uint64_t vtune_nanoseconds(uint64_t ticks, uint64_t hertz)
{
    if (hertz == 0 || hertz > FASTEST_CLOCK || ticks / hertz >= UINT64_MAX / NANOSECONDS - 1)
        return ABSENT;
    return ticks / hertz * NANOSECONDS + (ticks % hertz * NANOSECONDS + hertz / 2) / hertz;
}

static bool lists_modules(const struct vtune_record *record)
{
    return record->type == PAYLOAD_MODULES_32 || record->type == PAYLOAD_MODULES_64;
}

static bool add_modules(struct catalog *catalog, const struct vtune_record *record,
                        struct vtune_process *process)
{
    bool is_wide = record->type == PAYLOAD_MODULES_64;
    for (struct cursor cursor = cursor_over(record->payload, ORDER_LITTLE); cursor_left(&cursor);) {
        struct loaded_module loaded = {.ticks = record->ticks,
                                       .rank = (uint32_t)process->modules.count};
        loaded.start = is_wide ? cursor_u64(&cursor) : cursor_u32(&cursor);
        loaded.end = is_wide ? cursor_u64(&cursor) : cursor_u32(&cursor);
        loaded.offset = is_wide ? cursor_u64(&cursor) : cursor_u32(&cursor);
        cursor_skip(&cursor, 1); /* ELF or PE */
        struct bytes path = bytes_before_nul(cursor_bytes(&cursor, cursor_u16(&cursor)));
        if (cursor.failed || process->modules.count == MOST_MODULES)
            return false;
        if (path.length == 0 || loaded.end <= loaded.start)
            continue;
        loaded.module =
            catalog_intern_module(catalog, (struct module){.path = catalog_intern(catalog, path)});
        catalog->failed |= !ARRAY_PUSH(&process->modules, loaded);
    }
    return true;
}

static uint32_t take_text(struct catalog *catalog, struct cursor *cursor)
{
    return catalog_intern(catalog, bytes_before_nul(cursor_bytes(cursor, cursor_u16(cursor))));
}

static void describe_machine(struct catalog *catalog, const struct vtune_record *record,
                             struct vtune_machine *machine)
{
    struct cursor cursor = cursor_over(record->payload, ORDER_LITTLE);
    if (record->wall_time && machine->system == SYSTEM_UNKNOWN) {
        bool is_windows = record->wall_time >= WINDOWS_TO_1970;
        machine->system = is_windows ? SYSTEM_WINDOWS : SYSTEM_LINUX;
        machine->wall_time = (record->wall_time - (is_windows ? WINDOWS_TO_1970 : 0)) * 100;
        machine->wall_ticks = record->ticks;
    } else if (record->type == PAYLOAD_CLOCK && !machine->tick_hz) {
        cursor_seek(&cursor, 4);
        machine->cpu_hz = cursor_u64(&cursor);
        machine->tick_hz = cursor_u64(&cursor);
    } else if (record->type == PAYLOAD_INTERVAL) {
        cursor_seek(&cursor, 18);
        machine->interval = cursor_u32(&cursor) * UINT64_C(1000);
    } else if (record->type == PAYLOAD_SYSTEM && !machine->host) {
        cursor_seek(&cursor, 14);
        machine->host = take_text(catalog, &cursor);
        machine->cpu = take_text(catalog, &cursor);
    }
}

static int compare_modules(const void *left, const void *right)
{
    const struct loaded_module *one = left;
    const struct loaded_module *other = right;
    return one->start != other->start ? COMPARE(one->start, other->start)
                                      : COMPARE(one->rank, other->rank);
}

bool vtune_describe(struct catalog *catalog, struct bytes records, struct vtune_machine *machine,
                    struct vtune_process *process)
{
    bool is_sound = true;
    size_t known = process->modules.count;
    struct cursor cursor = cursor_over(records, ORDER_LITTLE);
    struct vtune_record record;
    while (vtune_record_decode(&cursor, &record)) {
        if (lists_modules(&record)) {
            is_sound &= add_modules(catalog, &record, process);
        } else if (record.type == PAYLOAD_PROCESS_NAME) {
            process->name = catalog_intern(catalog, bytes_before_nul(record.payload));
            process->pid = process->pid == ABSENT_ID && record.tid ? record.tid : process->pid;
        } else {
            describe_machine(catalog, &record, machine);
        }
    }
    /* The first list is long, and starts with the program. Its cut is reported with the block's. */
    if (lists_modules(&record))
        add_modules(catalog, &record, process);
    if (process->modules.count == known)
        return is_sound;
    ARRAY_SORT(&process->modules, compare_modules);
    uint64_t reach = 0;
    ARRAY_EACH(module, &process->modules) {
        reach = MAX(reach, module->end);
        module->reach = reach;
    }
    return is_sound;
}

/* A load is noted when it is complete, so a sample may fall in a module that is listed after it. */
static bool is_better(const struct loaded_module *one, const struct loaded_module *other,
                      uint64_t ticks)
{
    bool is_loaded = one->ticks <= ticks;
    if (is_loaded != (other->ticks <= ticks))
        return is_loaded;
    return is_loaded == (one->rank > other->rank);
}

const struct loaded_module *vtune_find_module(const struct vtune_process *process, uint64_t address,
                                              uint64_t ticks)
{
    const struct loaded_module *best = NULL;
    size_t count = ARRAY_COUNT_WHILE(module, &process->modules, module->start <= address);
    for (; count && process->modules.items[count - 1].reach > address; count--) {
        const struct loaded_module *module = &process->modules.items[count - 1];
        if (address < module->end && (!best || is_better(module, best, ticks)))
            best = module;
    }
    return best;
}
