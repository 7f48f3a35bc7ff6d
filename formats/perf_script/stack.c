/* Turns the frames of `perf script` text into a stack. */
#include "formats/perf_script/perf_script.h"
#include "libtrace/base/line_name.h"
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
    ARRAY_RELEASE(&stack->bound);
    map_release(&stack->ends);
    map_release(&stack->middles);
}

void script_stack_clear(struct script_stack *stack)
{
    stack->frames.count = 0;
}

size_t script_stack_depth(const struct script_stack *stack)
{
    return stack->frames.count;
}

static bool is_kernel_module(struct bytes path)
{
    struct bytes name = path;
    words_split_last(&path, "/", &name);
    return bytes_start_with(name, "[kernel.") || bytes_start_with(name, "vmlinux") ||
           bytes_end_with(name, ".ko") || words_contain(name, ".ko.");
}

static bool is_jit_map(struct bytes path)
{
    return bytes_end_with(path, ".map") && words_contain(path, "/perf-");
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
    } else if (!is_kernel && is_jit_map(text->module)) {
        placed.mapping.length = KERNEL_HALF;
    } else if (is_in_chain && !text->is_padded && text->address <= LARGEST_OFFSET) {
        placed.frame.form = FRAME_OFFSET;
    }
    bool has_offset = placed.mapping.length || placed.frame.form == FRAME_OFFSET;
    if (has_offset && text->distance < text->address)
        placed.function_start = text->address - text->distance;
    return placed;
}

void script_stack_push(struct text_reader *reader, struct script_stack *stack,
                       const struct script_frame *frame, bool is_in_chain)
{
    struct waiting_frame placed = place_frame(reader, frame, is_in_chain);
    struct bytes names = frame->function;
    size_t first = stack->frames.count;
    placed.is_inlined = words_equal(frame->module, SCRIPT_INLINED);
    do {
        struct bytes name = line_name_take_outer(&names, is_jit_map(frame->module));
        placed.name = words_equal(name, UNKNOWN_LABEL) ? 0 : text_reader_name(reader, name);
        reader->batch->failed |= !ARRAY_PUSH(&stack->frames, placed);
        placed.is_inlined = true;
    } while (names.length && stack->frames.count < LIMIT_STACK_DEPTH);

    /* Names that arrows join come outermost first. */
    struct waiting_frame *frames = stack->frames.items;
    for (size_t end = stack->frames.count; first + 1 < end; first++, end--) {
        placed = frames[first];
        frames[first] = frames[end - 1];
        frames[end - 1] = placed;
    }
}

void script_stack_locate(struct text_reader *reader, struct script_stack *stack,
                         const struct script_source *source)
{
    if (stack->frames.count == 0)
        return;
    struct waiting_frame *last = ARRAY_LAST(&stack->frames);
    last->file = text_reader_name(reader, source->file);
    last->line = last->file ? source->line : 0;
    last->is_inlined |= source->is_inlined;
}

/* The frame whose code holds that of `inner`. perf also calls a function inlined if it only has
 * another name in the symbol table, and then no frame with the same address follows. */
static struct waiting_frame *find_outer(struct script_stack *stack, struct waiting_frame *inner)
{
    while (inner->is_inlined && inner < ARRAY_LAST(&stack->frames) &&
           inner[1].frame.address == inner->frame.address)
        inner++;
    return inner;
}

/* Gives `outer` its function, with those from `inner` on inlined in it. */
static void name_frame(struct catalog *catalog, const struct waiting_frame *inner,
                       struct waiting_frame *outer)
{
    uint32_t *symbol = &outer->frame.symbol;
    for (size_t left = (size_t)(outer - inner) + 1; left > 0; left--) {
        const struct waiting_frame *call = &inner[left - 1];
        struct symbol named = {.start = *symbol ? ABSENT : outer->function_start,
                               .name = call->name,
                               .file = call->file,
                               .line = call->line,
                               .outer = *symbol};
        if (named.name)
            *symbol = catalog_intern_symbol(catalog, named);
    }
    if (*symbol && outer->frame.address == 0)
        outer->frame.form = FRAME_NAME;
}

uint32_t script_stack_add(struct text_reader *reader, struct script_stack *stack,
                          const struct sample *sample)
{
    tbt_batch *batch = reader->batch;
    stack->bound.count = 0;
    for (size_t next = 0; next < stack->frames.count;) {
        struct waiting_frame *inner = &stack->frames.items[next];
        struct waiting_frame *outer = find_outer(stack, inner);
        next += (size_t)(outer - inner) + 1;
        name_frame(reader->base.session->catalog, inner, outer);
        struct map_entry *place =
            map_entry(next == stack->frames.count ? &stack->ends : &stack->middles, outer->name,
                      outer->name ? 0 : outer->mapping.module);
        if (place)
            place->value++;
        outer->mapping.run = reader->run;
        outer->mapping.pid = outer->mapping.flags & MAPPING_KERNEL ? ABSENT_ID : sample->pid;
        if (outer->mapping.module)
            outer->frame.mapping = batch_add_mapping(batch, &outer->mapping);
        batch->failed |= !place || !ARRAY_PUSH(&stack->bound, outer->frame);
    }
    return batch_add_stack(batch, stack->bound.items, stack->bound.count);
}

enum stack_end script_stack_end(const struct script_stack *stack)
{
    if (script_stack_depth(stack) == 0)
        return STACK_DOUBTFUL;
    const struct waiting_frame *last = ARRAY_LAST(&stack->frames);
    uint32_t module = last->name ? 0 : last->mapping.module;
    uint64_t ends = map_get(&stack->ends, last->name, module);
    uint64_t middles = map_get(&stack->middles, last->name, module);
    if (middles > ends * RARELY || (ends == 0 && last->is_inlined))
        return STACK_UNFINISHED;
    return ends && !middles ? STACK_FINISHED : STACK_DOUBTFUL;
}
