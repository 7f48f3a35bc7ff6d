/* A thread as a snapshot shows it, on the architectures that can be unwound. */
#ifndef LIBTRACE_STAGES_SYMBOLS_MACHINE_H
#define LIBTRACE_STAGES_SYMBOLS_MACHINE_H

#include "libtrace/model/catalog.h"

enum {
    MOST_REGISTERS = 33
};

/* Registers go by their DWARF numbers. */
struct architecture {
    uint16_t elf_machine;
    uint8_t word_size;
    uint8_t register_count;
    uint8_t program_counter;
    uint8_t stack_pointer;
    uint8_t frame_pointer;
    uint8_t link_register;       /* 0 where a call pushes the return address */
    uint64_t address_mask;       /* the other bits of a return address may hold a signature */
    const uint8_t *perf_numbers; /* NULL if they are the same */
};

struct registers {
    uint64_t values[MOST_REGISTERS];
    uint64_t known; /* a bit for each */
};

struct machine {
    const struct architecture *architecture;
    struct registers registers;
    struct bytes stack;
    uint64_t stack_start;
    enum byte_order order;
    bool overran; /* memory beyond the snapshot's end has been asked for */
};

enum snapshot_state {
    SNAPSHOT_USABLE,
    SNAPSHOT_EMPTY, /* a kernel thread has no user state */
    SNAPSHOT_UNUSABLE,
};

/* NULL if the event's snapshots cannot be unwound. */
const struct architecture *architecture_of(const struct catalog *catalog, uint32_t event);

/* The machine borrows the snapshot. `architecture` is the event's. */
enum snapshot_state machine_load(struct machine *machine, const struct architecture *architecture,
                                 uint64_t register_mask, struct cursor snapshot);

static inline bool registers_get(const struct registers *registers, uint64_t number,
                                 uint64_t *value)
{
    if (number >= MOST_REGISTERS || !(registers->known >> number & 1))
        return false;
    *value = registers->values[number];
    return true;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= (uint64_t)1 << number;
}

static inline void registers_forget(struct registers *registers, unsigned number)
{
    registers->known &= ~((uint64_t)1 << number);
}

/* Reads a word of the stack. */
static inline bool machine_read(struct machine *machine, uint64_t address, uint64_t *value)
{
    struct cursor cursor = cursor_over(machine->stack, machine->order);
    cursor_seek(&cursor, address - machine->stack_start);
    *value = machine->architecture->word_size == sizeof(uint64_t) ? cursor_u64(&cursor)
                                                                  : cursor_u32(&cursor);
    machine->overran |= cursor.failed && address >= machine->stack_start;
    return !cursor.failed;
}

#endif
