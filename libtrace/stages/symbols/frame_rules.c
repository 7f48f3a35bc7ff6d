/* Asks libdw once for the rules at each address, and keeps them in a form that is quick to apply.
 */
#include "libtrace/stages/symbols/frame_rules.h"

#include <dwarf.h>

#include "libtrace/stages/symbols/expression.h"
#include "libtrace/stages/symbols/plain_rule.h"
#include "libtrace/stages/symbols/unwindable.h"

enum {
    /* With more addresses than this, the rules are forgotten and gathered anew. */
    MOST_REMEMBERED = 128 * KIB,
    FRAME_BASE = MOST_REGISTERS,
    PLAIN_RULES = 8 * KIB,
};

/* Nearly all are a base plus an offset, and need no operations. */
struct formula {
    uint64_t offset;
    struct span operations;
    uint8_t base; /* a register, or FRAME_BASE */
};

/* How one of the caller's registers is found. The others keep their values. */
struct register_rule {
    struct formula formula;
    uint8_t target;
    bool is_value; /* rather than the address of it */
};

struct address_rule {
    struct formula frame_base;
    struct span registers;
    uint8_t return_column;
    uint8_t step; /* that it gives, if it can be applied */
};

struct frame_rules {
    struct locator *locator;
    ARRAY(struct unwindable) binaries;
    struct map binary_numbers; /* by module and circumstances */
    ARRAY(struct address_rule) addresses;
    struct map address_numbers; /* by binary and offset; in step with `addresses` */
    ARRAY(struct register_rule) registers;
    ARRAY(Dwarf_Op) operations;
    ARRAY(struct plain_rule) plain; /* recent ones, by a hash of binary and offset */
    int cause;                      /* the errno of a failure that has not been reported */
};

static void out_of_memory(struct frame_rules *rules)
{
    rules->cause = ENOMEM;
}

void frame_rules_report(struct frame_rules *rules)
{
    locator_report_cause(rules->locator, &rules->cause);
}

struct frame_rules *frame_rules_new(struct locator *locator)
{
    struct frame_rules *rules = calloc(1, sizeof *rules);
    if (rules)
        rules->locator = locator;
    return rules;
}

void frame_rules_free(struct frame_rules *rules)
{
    if (!rules)
        return;
    ARRAY_EACH(binary, &rules->binaries)
        unwindable_release(binary);
    ARRAY_RELEASE(&rules->binaries);
    ARRAY_RELEASE(&rules->addresses);
    ARRAY_RELEASE(&rules->registers);
    ARRAY_RELEASE(&rules->operations);
    ARRAY_RELEASE(&rules->plain);
    map_release(&rules->binary_numbers);
    map_release(&rules->address_numbers);
    free(rules);
}

uint32_t frame_rules_open(struct frame_rules *rules, const struct mapping *mapping)
{
    struct wanted_file wanted = locator_describe(rules->locator, mapping);
    uint64_t circumstances = wanted_file_circumstances(&wanted);
    struct map_entry *entry = map_find(&rules->binary_numbers, mapping->module, circumstances);
    if (entry)
        return (uint32_t)entry->value;
    entry = map_entry(&rules->binary_numbers, mapping->module, circumstances);
    if (!entry || !ARRAY_RESERVE(&rules->binaries, 1) ||
        !ARRAY_EXTEND_TO(&rules->plain, PLAIN_RULES)) {
        out_of_memory(rules);
        return 0;
    }
    struct binary files;
    if (!locator_find(rules->locator, &wanted, &files))
        return 0;
    struct unwindable binary = unwindable_make(&files);
    locator_check_system(rules->locator, dwarf_errno() != 0 || elf_errno() != 0 ||
                                             (binary.debug && !binary.debug_frames));
    rules->binaries.items[rules->binaries.count++] = binary;
    /* A debug file alone is of use only with a .debug_frame. */
    entry->value = binary.code.elf || binary.debug ? rules->binaries.count : 0;
    return (uint32_t)entry->value;
}

static struct formula keep_formula(struct frame_rules *rules, const Dwarf_Op *operations,
                                   size_t count)
{
    if (count == 1 && operations->atom == DW_OP_bregx && operations->number < MOST_REGISTERS)
        return (struct formula){.base = (uint8_t)operations->number, .offset = operations->number2};
    size_t length = count - (operations[count - 1].atom == DW_OP_stack_value);
    bool adds = length == 2 && operations[1].atom == DW_OP_plus_uconst;
    if (operations->atom == DW_OP_call_frame_cfa && (length == 1 || adds))
        return (struct formula){.base = FRAME_BASE, .offset = adds ? operations[1].number : 0};

    struct formula formula = {.operations.offset = (uint32_t)rules->operations.count};
    for (size_t i = 0; i < count; i++) {
        if (ARRAY_PUSH(&rules->operations, operations[i]))
            formula.operations.length++;
        else
            out_of_memory(rules);
    }
    return formula;
}

/* libdw calls a register undefined also where the binary says nothing about it, and those keep
 * their values. Only for the return address does it matter: it marks the outermost frame. */
static void keep_register(struct frame_rules *rules, Dwarf_Frame *frame, uint8_t number,
                          struct address_rule *rule)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0) {
        rule->step = STEP_FAILED;
    } else if (count == 0) {
        if (operations && number == rule->return_column)
            rule->step = STEP_OUTERMOST;
    } else {
        uint8_t last = operations[count - 1].atom;
        struct register_rule kept = {keep_formula(rules, operations, count), number,
                                     last == DW_OP_stack_value || last == DW_OP_regx};
        if (ARRAY_PUSH(&rules->registers, kept))
            rule->registers.length++;
        else
            out_of_memory(rules);
    }
}

static struct address_rule keep_frame(struct frame_rules *rules, Dwarf_Frame *frame,
                                      const struct architecture *architecture)
{
    bool is_signal;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    Dwarf_Op *operations;
    size_t count;
    if (return_column < 0 || return_column >= architecture->register_count ||
        dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return (struct address_rule){.step = STEP_FAILED};

    struct address_rule rule = {.frame_base = keep_formula(rules, operations, count),
                                .registers.offset = (uint32_t)rules->registers.count,
                                .return_column = (uint8_t)return_column,
                                .step = is_signal ? STEP_TO_INTERRUPTED : STEP_TO_CALLER};
    for (uint8_t number = 0; number < architecture->register_count; number++)
        keep_register(rules, frame, number, &rule);
    return rule;
}

static struct address_rule read_rule(struct frame_rules *rules, struct unwindable *binary,
                                     uint64_t offset, const struct architecture *architecture)
{
    uint64_t address;
    if (!elf_layout_address(&binary->layout, offset, &address))
        return (struct address_rule){.step = STEP_FAILED};
    Dwarf_Frame *frame = unwindable_frame(binary, address);
    if (frame) {
        struct address_rule rule = keep_frame(rules, frame, architecture);
        free(frame);
        return rule;
    }
    for (size_t i = 0; i < STUB_SECTIONS; i++) {
        if (address - binary->stubs[i].sh_addr < binary->stubs[i].sh_size)
            return (struct address_rule){.step = STEP_IN_STUB};
    }
    return (struct address_rule){.step = STEP_NO_RULE};
}

/* NULL when out of memory. */
static const struct address_rule *find_rule(struct frame_rules *rules, uint32_t binary,
                                            uint64_t offset,
                                            const struct architecture *architecture)
{
    const struct map_entry *entry = map_find(&rules->address_numbers, binary, offset);
    if (entry)
        return &rules->addresses.items[entry->value];
    if (rules->addresses.count >= MOST_REMEMBERED) {
        rules->addresses.count = rules->registers.count = rules->operations.count = 0;
        map_clear(&rules->address_numbers);
    }
    errno = 0;
    struct address_rule rule =
        read_rule(rules, &rules->binaries.items[binary - 1], offset, architecture);
    if (dwarf_errno() != 0 && errno)
        rules->cause = errno;
    if (ARRAY_PUSH(&rules->addresses, rule) &&
        map_set(&rules->address_numbers, binary, offset, rules->addresses.count - 1))
        return ARRAY_LAST(&rules->addresses);
    out_of_memory(rules);
    return NULL;
}

static inline bool evaluate(const struct frame_rules *rules, const struct formula *formula,
                            struct machine *machine, uint64_t frame_base, uint64_t *result)
{
    if (formula->operations.length)
        return expression_evaluate(&rules->operations.items[formula->operations.offset],
                                   formula->operations.length, machine, frame_base, result);
    *result = frame_base;
    bool is_known =
        formula->base == FRAME_BASE || registers_get(&machine->registers, formula->base, result);
    *result += formula->offset;
    return is_known;
}

static bool apply(const struct frame_rules *rules, const struct address_rule *rule,
                  struct machine *machine)
{
    const struct architecture *architecture = machine->architecture;
    uint64_t base;
    if (!evaluate(rules, &rule->frame_base, machine, 0, &base))
        return false;
    /* It holds only the registers that get a value, which are few. */
    struct registers caller;
    caller.known = 0;
    uint64_t forgotten = 0;
    registers_set(&caller, architecture->stack_pointer, base);
    for (uint32_t i = 0; i < rule->registers.length; i++) {
        const struct register_rule *saved = &rules->registers.items[rule->registers.offset + i];
        uint64_t value;
        bool is_known = evaluate(rules, &saved->formula, machine, base, &value);
        /* An epilogue has popped it already, though the rule still says where it lay. */
        if (is_known && !saved->is_value && value < machine->stack_start)
            continue;
        if (is_known && (saved->is_value || machine_read(machine, value, &value)))
            registers_set(&caller, saved->target, value);
        else
            forgotten |= (uint64_t)1 << saved->target;
    }
    uint64_t return_address;
    if (forgotten >> rule->return_column & 1 ||
        (!registers_get(&caller, rule->return_column, &return_address) &&
         !registers_get(&machine->registers, rule->return_column, &return_address)))
        return false;
    for (uint64_t left = caller.known; left; left &= left - 1)
        machine->registers.values[__builtin_ctzll(left)] = caller.values[__builtin_ctzll(left)];
    machine->registers.known = (machine->registers.known | caller.known) & ~forgotten;
    registers_set(&machine->registers, architecture->program_counter, return_address);
    return true;
}

/* `plain` comes with a count of 1, for the return address. */
static bool make_plain(const struct frame_rules *rules, const struct address_rule *rule,
                       const struct architecture *architecture, struct plain_rule *plain)
{
    const struct formula *base = &rule->frame_base;
    plain->base_distance = (int32_t)base->offset;
    plain->base_register = base->base;
    plain->highest = INT16_MIN;
    plain->lowest = INT16_MAX;
    if (rule->step != STEP_TO_CALLER || base->operations.length || base->base == FRAME_BASE ||
        (uint64_t)plain->base_distance != base->offset ||
        rule->registers.length >= MOST_PLAIN_REGISTERS)
        return false;
    for (uint32_t i = 0; i < rule->registers.length; i++) {
        const struct register_rule *saved = &rules->registers.items[rule->registers.offset + i];
        const struct formula *formula = &saved->formula;
        int16_t distance = (int16_t)formula->offset;
        bool is_stack_pointer = saved->target == architecture->stack_pointer;
        if (formula->operations.length || formula->base != FRAME_BASE ||
            (uint64_t)distance != formula->offset || saved->is_value != is_stack_pointer ||
            (is_stack_pointer && distance))
            return false;
        if (is_stack_pointer)
            continue;
        size_t place = saved->target == rule->return_column ? 0 : plain->count++;
        plain->targets[place] = saved->target;
        plain->distances[place] = distance;
        plain->lowest = MIN(plain->lowest, distance);
        plain->highest = MAX(plain->highest, distance);
    }
    return plain->distances[0] != 0;
}

enum step frame_rules_step(struct frame_rules *rules, uint32_t binary, uint64_t offset,
                           struct machine *machine)
{
    if (!binary ||
        rules->binaries.items[binary - 1].elf_machine != machine->architecture->elf_machine)
        return STEP_NO_BINARY;
    struct plain_rule *plain = &rules->plain.items[hash_pair(offset, binary) % PLAIN_RULES];
    if (plain->binary == binary && plain->offset == offset && plain_rule_apply(plain, machine))
        return STEP_TO_CALLER;
    const struct address_rule *rule = find_rule(rules, binary, offset, machine->architecture);
    if (!rule)
        return STEP_FAILED;
    struct plain_rule made = {.offset = offset, .binary = binary, .count = 1};
    if (make_plain(rules, rule, machine->architecture, &made))
        *plain = made;
    bool applies = rule->step == STEP_TO_CALLER || rule->step == STEP_TO_INTERRUPTED;
    return applies && !apply(rules, rule, machine) ? STEP_FAILED : rule->step;
}
