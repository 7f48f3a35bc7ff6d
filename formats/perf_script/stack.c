/* Turns the frames of `perf script` text into a stack. */
#include "formats/perf_script/perf_script.h"
#include "libtrace/base/words.h"
#include "libtrace/model/label.h"

#define KERNEL_HALF (UINT64_C(1) << 63)
#define LOWEST_KERNEL_ADDRESS UINT64_C(0xff00000000000000)
#define LARGEST_OFFSET UINT32_MAX

enum {
    RARELY = 20 /* once in so many times */
};

void script_stack_release(struct script_stack *stack)
{
    ARRAY_RELEASE(&stack->frames);
    ARRAY_RELEASE(&stack->inlined);
    ARRAY_RELEASE(&stack->bound);
    map_release(&stack->ends);
    map_release(&stack->middles);
}

void script_stack_clear(struct script_stack *stack)
{
    stack->frames.count = 0;
    stack->inlined.count = 0;
}

size_t script_stack_depth(const struct script_stack *stack)
{
    return stack->frames.count + stack->inlined.count;
}

static bool is_kernel_module(struct bytes path)
{
    struct bytes name = path;
    words_split_last(&path, "/", &name);
    return bytes_start_with(name, "[kernel.") || bytes_start_with(name, "vmlinux") ||
           bytes_end_with(name, ".ko") || words_contain(name, ".ko.");
}

static struct waiting_frame place_frame(struct text_reader *reader, const struct script_frame *text,
                                        bool is_in_chain)
{
    struct waiting_frame placed = {.frame = {.address = text->address, .mode = MODE_USER},
                                   .function_start = ABSENT};
    bool is_kernel =
        text->address >= LOWEST_KERNEL_ADDRESS && !words_equal(text->module, "[vsyscall]");
    if (is_kernel || is_kernel_module(text->module)) {
        placed.frame.mode = MODE_KERNEL;
        placed.mapping.flags = MAPPING_KERNEL;
    }
    if (text->module.length == 0 || words_equal(text->module, UNKNOWN_LABEL) ||
        words_equal(text->module, SCRIPT_INLINED))
        return placed;

    struct module module = {.path = text_reader_name(reader, text->module)};
    placed.mapping.module = catalog_intern_module(reader->base.session->catalog, module);
    /* The offsets of the kernel and of a JIT's code are their addresses. */
    if (is_kernel && words_equal(text->module, KERNEL_MODULE)) {
        placed.mapping.start = placed.mapping.offset = KERNEL_HALF;
        placed.mapping.length = KERNEL_HALF - 1;
    } else if (!is_kernel && words_contain(text->module, "/perf-") &&
               bytes_end_with(text->module, ".map")) {
        placed.mapping.length = KERNEL_HALF;
    } else if (is_in_chain && !text->is_padded && text->address <= LARGEST_OFFSET) {
        placed.frame.form = FRAME_OFFSET;
    }
    bool has_offset = placed.mapping.length || placed.frame.form == FRAME_OFFSET;
    if (has_offset && text->distance < text->address)
        placed.function_start = text->address - text->distance;
    return placed;
}

/* Gives the frame its function, with the waiting inlined ones inside it. */
static void push_named(struct text_reader *reader, struct script_stack *stack,
                       struct waiting_frame placed, uint32_t name)
{
    struct catalog *catalog = reader->base.session->catalog;
    uint32_t *symbol = &placed.frame.symbol;
    for (;; name = stack->inlined.items[--stack->inlined.count]) {
        uint64_t start = *symbol ? ABSENT : placed.function_start;
        placed.name = *symbol ? placed.name : name;
        if (name)
            *symbol = catalog_intern_symbol(
                catalog, (struct symbol){.start = start, .name = name, .outer = *symbol});
        if (stack->inlined.count == 0)
            break;
    }
    if (*symbol && placed.frame.address == 0)
        placed.frame.form = FRAME_NAME;
    reader->batch->failed |= !ARRAY_PUSH(&stack->frames, placed);
}

/* perf also calls a function inlined if it only has another name in the symbol table. */
static void settle_inlined(struct text_reader *reader, struct script_stack *stack)
{
    if (stack->inlined.count)
        push_named(reader, stack, stack->inlined_at, 0);
}

void script_stack_push(struct text_reader *reader, struct script_stack *stack,
                       const struct script_frame *frame, bool is_in_chain)
{
    struct waiting_frame placed = place_frame(reader, frame, is_in_chain);
    uint32_t name =
        words_equal(frame->function, UNKNOWN_LABEL) ? 0 : text_reader_name(reader, frame->function);
    if (frame->address != stack->inlined_at.frame.address)
        settle_inlined(reader, stack);
    if (!words_equal(frame->module, SCRIPT_INLINED)) {
        push_named(reader, stack, placed, name);
        return;
    }
    stack->inlined_at = placed;
    reader->batch->failed |= !ARRAY_PUSH(&stack->inlined, name);
}

uint32_t script_stack_add(struct text_reader *reader, struct script_stack *stack,
                          const struct sample *sample)
{
    tbt_batch *batch = reader->batch;
    settle_inlined(reader, stack);
    stack->bound.count = 0;
    ARRAY_EACH(waiting, &stack->frames) {
        struct map_entry *place =
            map_entry(waiting == ARRAY_LAST(&stack->frames) ? &stack->ends : &stack->middles,
                      waiting->name, waiting->name ? 0 : waiting->mapping.module);
        if (place)
            place->value++;
        waiting->mapping.run = reader->run;
        waiting->mapping.pid = waiting->mapping.flags & MAPPING_KERNEL ? ABSENT_ID : sample->pid;
        if (waiting->mapping.module)
            waiting->frame.mapping = batch_add_mapping(batch, &waiting->mapping);
        batch->failed |= !place || !ARRAY_PUSH(&stack->bound, waiting->frame);
    }
    return batch_add_stack(batch, stack->bound.items, stack->bound.count);
}

enum stack_end script_stack_end(const struct script_stack *stack)
{
    if (script_stack_depth(stack) == 0)
        return STACK_DOUBTFUL;
    struct waiting_frame last = stack->inlined.count
                                    ? (struct waiting_frame){.name = *ARRAY_LAST(&stack->inlined)}
                                    : *ARRAY_LAST(&stack->frames);
    uint32_t module = last.name ? 0 : last.mapping.module;
    uint64_t ends = map_get(&stack->ends, last.name, module);
    uint64_t middles = map_get(&stack->middles, last.name, module);
    if (middles > ends * RARELY || (ends == 0 && stack->inlined.count))
        return STACK_UNFINISHED;
    return ends && !middles ? STACK_FINISHED : STACK_DOUBTFUL;
}
