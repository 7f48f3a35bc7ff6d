/* Nearly every rule says only that the frame's base is a register plus a constant, and that some
 * registers lie at constant distances from it. Such a rule fits one line of the processor's cache.
 */
#ifndef LIBTRACE_STAGES_SYMBOLS_PLAIN_RULE_H
#define LIBTRACE_STAGES_SYMBOLS_PLAIN_RULE_H

#include "libtrace/stages/symbols/machine.h"

enum {
    MOST_PLAIN_REGISTERS = 13
};

struct plain_rule {
    uint64_t offset; /* in the binary */
    uint32_t binary; /* 0 if there is no rule here */
    int32_t base_distance;
    uint8_t base_register;
    uint8_t count;
    /* The first is the return address. The stack pointer is not among them. */
    uint8_t targets[MOST_PLAIN_REGISTERS];
    int16_t distances[MOST_PLAIN_REGISTERS];
    /* The span of the distances. */
    int16_t lowest;
    int16_t highest;
};

/* Takes the machine to the caller. False, and it is unchanged, unless the base register is known
 * and all that the rule reads is in the snapshot. */
static inline bool plain_rule_apply(const struct plain_rule *rule, struct machine *machine)
{
    const struct architecture *architecture = machine->architecture;
    struct registers *registers = &machine->registers;
    uint64_t base;
    if (!registers_get(registers, rule->base_register, &base))
        return false;
    base += (uint64_t)rule->base_distance;
    uint64_t first = base + (uint64_t)rule->lowest;
    uint64_t last = base + (uint64_t)rule->highest;
    if (first < machine->stack_start || last < first ||
        machine->stack.length < architecture->word_size ||
        last - machine->stack_start > machine->stack.length - architecture->word_size)
        return false;
    struct cursor stack = cursor_over(machine->stack, machine->order);
    size_t place = (size_t)(base - machine->stack_start);
    bool is_wide = architecture->word_size == sizeof(uint64_t);
    for (size_t i = 0; i < rule->count; i++) {
        cursor_seek(&stack, place + (size_t)rule->distances[i]);
        registers_set(registers, rule->targets[i],
                      is_wide ? cursor_u64(&stack) : cursor_u32(&stack));
    }
    registers_set(registers, architecture->stack_pointer, base);
    registers_set(registers, architecture->program_counter, registers->values[rule->targets[0]]);
    return true;
}

#endif
