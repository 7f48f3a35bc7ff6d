/* Evaluates the operations that compilers, linkers and C libraries use to describe frames. */
#include "libtrace/stages/symbols/expression.h"

#include <dwarf.h>

enum {
    STACK_SIZE = 16,
    WORD_BITS = 64,
};

struct evaluation {
    uint64_t stack[STACK_SIZE];
    size_t depth;
    bool failed;
};

static void push(struct evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth < STACK_SIZE)
        evaluation->stack[evaluation->depth++] = value;
    else
        evaluation->failed = true;
}

static uint64_t pop(struct evaluation *evaluation)
{
    evaluation->failed |= evaluation->depth == 0;
    return evaluation->depth ? evaluation->stack[--evaluation->depth] : 0;
}

static void push_register(struct evaluation *evaluation, const struct machine *machine,
                          uint64_t number, uint64_t offset)
{
    uint64_t value = 0;
    evaluation->failed |= !registers_get(&machine->registers, number, &value);
    push(evaluation, value + offset);
}

static uint64_t combine(struct evaluation *evaluation, uint8_t code)
{
    uint64_t right = pop(evaluation);
    uint64_t left = pop(evaluation);
    switch (code) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_shl:
        return right < WORD_BITS ? left << right : 0;
    case DW_OP_shr:
        return right < WORD_BITS ? left >> right : 0;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        evaluation->failed = true;
        return 0;
    }
}

static void execute(struct evaluation *evaluation, const Dwarf_Op *operation,
                    struct machine *machine, uint64_t frame_base)
{
    uint8_t code = operation->atom;
    uint64_t value;
    switch (code) {
    case DW_OP_call_frame_cfa:
        push(evaluation, frame_base);
        break;
    case DW_OP_plus_uconst:
        push(evaluation, pop(evaluation) + operation->number);
        break;
    case DW_OP_bregx:
        push_register(evaluation, machine, operation->number, operation->number2);
        break;
    case DW_OP_regx:
        push_register(evaluation, machine, operation->number, 0);
        break;
    case DW_OP_deref:
        evaluation->failed |= !machine_read(machine, pop(evaluation), &value);
        push(evaluation, value);
        break;
    case DW_OP_drop:
        pop(evaluation);
        break;
    case DW_OP_stack_value:
    case DW_OP_nop:
        break;
    default:
        if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
            push_register(evaluation, machine, code - DW_OP_breg0, operation->number);
        else if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
            push(evaluation, code - DW_OP_lit0);
        else if (code >= DW_OP_const1u && code <= DW_OP_consts)
            push(evaluation, operation->number);
        else
            push(evaluation, combine(evaluation, code));
    }
}

bool expression_evaluate(const Dwarf_Op *operations, size_t count, struct machine *machine,
                         uint64_t frame_base, uint64_t *result)
{
    struct evaluation evaluation;
    evaluation.depth = 0;
    evaluation.failed = false;
    for (size_t i = 0; i < count; i++)
        execute(&evaluation, &operations[i], machine, frame_base);
    *result = pop(&evaluation);
    return !evaluation.failed;
}
