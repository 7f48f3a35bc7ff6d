/* Follows call frame information, and frame pointers through code that has none. */
#include "libtrace/stages/symbols/walk.h"

void walker_release(struct stack_walker *walker)
{
    frame_rules_free(walker->rules);
    absentees_release(&walker->absentees);
    mapping_index_release(&walker->index);
    ARRAY_RELEASE(&walker->binaries);
    map_release(&walker->opened);
    ARRAY_RELEASE(&walker->frames);
}

bool walker_enter(struct stack_walker *walker, tbt_batch *batch)
{
    walker->batch = batch;
    walker->binaries.count = 0;
    return ARRAY_EXTEND_TO(&walker->binaries, batch->mappings.count) &&
           mapping_index_build(&walker->index, batch);
}

void walker_leave(struct stack_walker *walker)
{
    const tbt_batch *batch = walker->batch;
    for (size_t i = 0; i < walker->binaries.count; i++) {
        if (walker->binaries.items[i].stranded)
            absentees_add(&walker->absentees, batch->session->catalog,
                          batch->mappings.items[i].module, walker->binaries.items[i].stranded);
    }
    frame_rules_report(walker->rules);
}

/* All but the module that decides which binary a mapping has. A vdso depends on the word size. */
static uint64_t circumstances_of(const struct mapping *mapping)
{
    return (uint64_t)mapping->run << 32 | mapping->flags << 1 | (mapping->start > UINT32_MAX);
}

void walker_open(struct stack_walker *walker)
{
    const struct mapping *mapping = &walker->batch->mappings.items[walker->unopened];
    struct mapped_binary *binary = &walker->binaries.items[walker->unopened];
    binary->number = frame_rules_open(walker->rules, mapping) + 1;
    binary->is_file = module_is_file(walker->batch->session->catalog, mapping->module);
    walker->batch->failed |= !map_set(&walker->opened, mapping->module, circumstances_of(mapping),
                                      (uint64_t)binary->number << 1 | binary->is_file);
}

static enum step leave_stub(struct machine *machine)
{
    const struct architecture *architecture = machine->architecture;
    struct registers *registers = &machine->registers;
    uint64_t *stack_pointer = &registers->values[architecture->stack_pointer];
    uint64_t *address = &registers->values[architecture->program_counter];
    if (architecture->link_register)
        return registers_get(registers, architecture->link_register, address) ? STEP_TO_CALLER
                                                                              : STEP_FAILED;
    if (!machine_read(machine, *stack_pointer, address))
        return STEP_FAILED;
    *stack_pointer += architecture->word_size;
    return STEP_TO_CALLER;
}

/* The frame pointer points at its predecessor, and the return address follows that. */
static enum step follow_frame_pointer(struct machine *machine)
{
    const struct architecture *architecture = machine->architecture;
    struct registers *registers = &machine->registers;
    uint64_t record;
    uint64_t predecessor;
    uint64_t address;
    if (!registers_get(registers, architecture->frame_pointer, &record))
        return STEP_FAILED;
    if (record == 0)
        return STEP_OUTERMOST;
    if (record < registers->values[architecture->stack_pointer] ||
        !machine_read(machine, record, &predecessor) ||
        !machine_read(machine, record + architecture->word_size, &address))
        return STEP_FAILED;

    registers->known = 0;
    registers_set(registers, architecture->frame_pointer, predecessor);
    registers_set(registers, architecture->program_counter, address);
    registers_set(registers, architecture->stack_pointer, record + 2U * architecture->word_size);
    /* With a link register, the record can be anywhere in the frame: this is only a lower bound. */
    if (architecture->link_register)
        registers_forget(registers, architecture->stack_pointer);
    return STEP_TO_CALLER;
}

static enum step step_by_rules(struct stack_walker *walker, const struct frame *frame,
                               struct machine *machine)
{
    const tbt_batch *batch = walker->batch;
    const struct mapping *mapping = &batch->mappings.items[frame->mapping];
    struct mapped_binary *binary = &walker->binaries.items[frame->mapping];
    if (!binary->number) {
        uint64_t known = map_get(&walker->opened, mapping->module, circumstances_of(mapping));
        *binary = (struct mapped_binary){.number = (uint32_t)(known >> 1), .is_file = known & 1};
        walker->unopened = frame->mapping;
        if (!known)
            return STEP_UNOPENED;
    }
    enum step step =
        frame_rules_step(walker->rules, binary->number - 1, frame_offset(batch, frame), machine);
    if (step != STEP_NO_BINARY)
        return step;
    /* Generated code keeps frame pointers. A missing binary may not, and callers would be skipped.
     */
    if (!binary->is_file)
        return STEP_NO_RULE;
    binary->stranded++;
    return STEP_NO_BINARY;
}

/* Moves the machine to the caller. `is_guess` says that no rule vouches for the result. */
static enum step step_out(struct stack_walker *walker, const struct frame *frame, bool has_called,
                          struct machine *machine, bool *is_guess)
{
    unsigned stack_pointer = machine->architecture->stack_pointer;
    uint64_t before = machine->registers.values[stack_pointer];
    bool is_exact = registers_get(&machine->registers, stack_pointer, &before);
    machine->overran = false;

    enum step step = step_by_rules(walker, frame, machine);
    *is_guess = step == STEP_IN_STUB || step == STEP_NO_RULE || (step == STEP_FAILED && !is_exact);
    if (*is_guess)
        step = step == STEP_IN_STUB ? leave_stub(machine) : follow_frame_pointer(machine);
    if (step != STEP_TO_CALLER)
        return step;

    /* A function that has called another has a frame, so from there on each step goes up. */
    uint64_t after = machine->registers.values[stack_pointer];
    return after > before || (after == before && !has_called) ? STEP_TO_CALLER : STEP_FAILED;
}

enum walk_end walker_walk(struct stack_walker *walker, uint64_t run_id, const struct sample *sample,
                          struct machine *machine)
{
    const struct architecture *architecture = machine->architecture;
    struct memory_view view = mapping_index_view(&walker->index, run_id, sample);
    size_t most_frames =
        MIN(walker->frames.count + machine->stack.length / architecture->word_size + 2,
            (size_t)LIMIT_STACK_DEPTH);
    bool is_guess = false;
    for (enum step step = STEP_TO_INTERRUPTED; walker->frames.count < most_frames;) {
        bool has_called = step == STEP_TO_CALLER;
        uint64_t address =
            machine->registers.values[architecture->program_counter] & architecture->address_mask;
        if (address == 0 && has_called)
            return is_guess ? WALK_STUCK : WALK_COMPLETE;

        struct frame frame = {.address = address - has_called, .mode = MODE_USER};
        frame.mapping = memory_view_find(&view, frame.address);
        bool is_code = frame.mapping && !(view.mappings[frame.mapping].flags & MAPPING_DATA);
        if (is_guess && !is_code)
            return WALK_STUCK;
        bool is_kept = ARRAY_PUSH(&walker->frames, frame);
        walker->batch->failed |= !is_kept;
        if (!is_kept || !is_code)
            return WALK_STUCK;

        step = step_out(walker, &frame, has_called, machine, &is_guess);
        if (step == STEP_UNOPENED)
            return WALK_UNOPENED;
        if (step == STEP_OUTERMOST || step == STEP_NO_BINARY)
            return step == STEP_OUTERMOST ? WALK_COMPLETE : WALK_NO_BINARY;
        if (step == STEP_FAILED)
            return machine->overran && !is_guess ? WALK_OUT_OF_STACK : WALK_STUCK;
    }
    return WALK_STUCK;
}
