/* Naming frames and tasks so that two builds, and two formats, agree. */
#include "libtrace/reports/changes/entries.h"

#include <inttypes.h>

#include "libtrace/io/directory.h"
#include "libtrace/model/label.h"
#include "libtrace/reports/changes/steady_names.h"

void entries_release(struct entries *entries)
{
    ARRAY_RELEASE(&entries->of);
    map_release(&entries->numbers);
    map_release(&entries->labels);
    buffer_release(&entries->text);
}

/* Interns the text that has been put together, and empties it. */
static uint32_t take_text(struct entries *entries)
{
    uint32_t string = catalog_intern(entries->catalog, buffer_bytes(&entries->text));
    entries->catalog->failed |= entries->text.failed;
    entries->text.length = 0;
    return string;
}

uint32_t entries_label(struct entries *entries, uint32_t symbol, uint32_t module)
{
    struct catalog *catalog = entries->catalog;
    uint32_t name = catalog_symbol(catalog, symbol)->name;
    if (!name) {
        steady_put_module(&entries->text, module_base_name(catalog, module));
        return take_text(entries);
    }
    struct map_entry *label = map_entry(&entries->labels, name, 0);
    catalog->failed |= !label;
    if (label && !label->value) {
        steady_put_function(&entries->text, catalog_bytes(catalog, name));
        label->value = take_text(entries);
    }
    return label ? (uint32_t)label->value : 0;
}

static uint32_t find(struct entries *entries, struct compared_entry entry)
{
    entry.shown = entry.shown ? entry.shown : entry.name;
    struct map_entry *number =
        map_entry(&entries->numbers, entry.name, (uint64_t)entry.module << 32 | entry.file);
    if (number && !number->value && ARRAY_EXTEND_TO(&entries->of, 1) &&
        ARRAY_PUSH(&entries->of, entry))
        number->value = entries->of.count - 1;
    return number ? (uint32_t)number->value : 0;
}

/* From the function's start where that is known, since the function may have moved. */
static uint32_t name_address(struct entries *entries, const tbt_batch *batch,
                             const struct frame *frame)
{
    struct catalog *catalog = entries->catalog;
    uint32_t outermost = frame->symbol;
    while (catalog_symbol(catalog, outermost)->outer)
        outermost = catalog_symbol(catalog, outermost)->outer;
    uint64_t start = outermost ? catalog_symbol(catalog, outermost)->start : ABSENT;
    uint64_t offset = frame_offset(batch, frame);
    if (offset != ABSENT && start <= offset) {
        uint32_t label = entries_label(entries, outermost, 0);
        buffer_printf(&entries->text, "%s+0x%" PRIx64, catalog_text(catalog, label),
                      offset - start);
    } else if (offset != ABSENT && frame_module(batch, frame)) {
        buffer_put(&entries->text, module_base_name(catalog, frame_module(batch, frame)));
        buffer_printf(&entries->text, "+0x%" PRIx64, offset);
    } else {
        frame_put_label(batch, frame, &entries->text);
    }
    return take_text(entries);
}

static uint32_t name_line(struct entries *entries, const char *file, uint32_t line)
{
    buffer_printf(&entries->text, "%s:%" PRIu32, file, line);
    return take_text(entries);
}

uint32_t entries_of_frame(struct entries *entries, const tbt_batch *batch,
                          const struct frame *frame)
{
    struct catalog *catalog = entries->catalog;
    uint32_t module = frame_module(batch, frame);
    const struct symbol *symbol = catalog_symbol(catalog, frame->symbol);
    struct bytes jit = steady_jit_name(module_base_name(catalog, module));
    struct compared_entry entry = {
        .module = catalog_intern(catalog, jit.length ? jit : module_path(catalog, module))};
    if (entries->grouping == TBT_BY_MODULE && entry.module) {
        entry.name =
            jit.length ? entry.module : catalog_intern(catalog, module_base_name(catalog, module));
    } else if (entries->grouping == TBT_BY_MODULE) {
        entry.name = catalog_intern_text(catalog, UNKNOWN_LABEL);
    } else if (entries->grouping == TBT_BY_ADDRESS && (frame->symbol || !jit.length)) {
        entry.name = name_address(entries, batch, frame);
    } else if (entries->grouping == TBT_BY_LINE && symbol->file && symbol->line) {
        const char *file = catalog_text(catalog, symbol->file);
        entry.file = symbol->file;
        entry.name = name_line(entries, path_base_name(file), symbol->line);
        entry.shown = name_line(entries, file, symbol->line);
    } else {
        entry.name = entries_label(entries, frame->symbol, module);
    }
    entry.is_of_module = entry.module && (entries->grouping == TBT_BY_MODULE || !symbol->name);
    return find(entries, entry);
}

uint32_t entries_of_task(struct entries *entries, const struct sample *sample, const char *run)
{
    struct catalog *catalog = entries->catalog;
    uint32_t name = 0;
    if (entries->grouping == TBT_BY_PROCESS) {
        name = sample->process_name;
    } else if (entries->grouping == TBT_BY_THREAD) {
        name = sample->thread_name;
    } else if (entries->grouping == TBT_BY_HOST) {
        uint32_t recording = catalog_event(catalog, sample->event)->run;
        name = catalog_intern(catalog, run_bytes(catalog, recording, PROPERTY_HOST));
    } else if (entries->grouping == TBT_BY_RUN) {
        name = catalog_intern_text(catalog, path_base_name(run));
    } else if (sample->cpu != ABSENT_ID) {
        buffer_printf(&entries->text, "cpu %" PRIu32, sample->cpu);
        name = take_text(entries);
    }
    name = name ? name : catalog_intern_text(catalog, UNKNOWN_LABEL);
    return find(entries, (struct compared_entry){.name = name});
}
