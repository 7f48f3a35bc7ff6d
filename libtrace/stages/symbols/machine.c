/* Describes the architectures, and decodes snapshots. */
#include "libtrace/stages/symbols/machine.h"

#include <elf.h>

/* The registers that perf asks for, which tell the architecture of a run that lost its header. */
#define X86_64_MASK 0xff0fffU
#define AARCH64_MASK 0x1ffffffffU
#define AARCH64_VECTOR_LENGTH ((uint64_t)1 << 46)

enum {
    ABI_NONE = 0,
    ABI_32 = 1,
};

static const struct architecture x86_64 = {
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .register_count = 17,
    .program_counter = 16,
    .stack_pointer = 7,
    .frame_pointer = 6,
    .address_mask = UINT64_MAX,
    .perf_numbers = (const uint8_t[]){0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8},
};

static const struct architecture x86_32 = {
    .elf_machine = EM_386,
    .word_size = 4,
    .register_count = 9,
    .program_counter = 8,
    .stack_pointer = 4,
    .frame_pointer = 5,
    .address_mask = UINT32_MAX,
    .perf_numbers = (const uint8_t[]){0, 2, 3, 1, 7, 6, 4, 5, 8},
};

static const struct architecture aarch64 = {
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .register_count = 33,
    .program_counter = 32,
    .stack_pointer = 31,
    .frame_pointer = 29,
    .link_register = 30,
    .address_mask = ((uint64_t)1 << 48) - 1,
};

const struct architecture *architecture_of(const struct catalog *catalog, uint32_t event)
{
    uint64_t mask = catalog_event(catalog, event)->register_mask;
    const char *name = run_text(catalog, catalog_event(catalog, event)->run, PROPERTY_ARCHITECTURE);
    if (mask == 0)
        return NULL;
    if (*name ? strcmp(name, "x86_64") == 0 : mask == X86_64_MASK)
        return &x86_64;
    if (*name ? strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0
              : (mask & ~AARCH64_VECTOR_LENGTH) == AARCH64_MASK)
        return &aarch64;
    return NULL;
}

enum snapshot_state machine_load(struct machine *machine, const struct architecture *architecture,
                                 uint64_t register_mask, struct cursor snapshot)
{
    uint64_t abi = cursor_u64(&snapshot);
    if (abi == ABI_NONE)
        return SNAPSHOT_EMPTY;
    if (abi == ABI_32 && architecture != &x86_64)
        return SNAPSHOT_UNUSABLE;
    if (abi == ABI_32)
        architecture = &x86_32;

    uint64_t recorded[64];
    for (uint64_t left = register_mask; left; left &= left - 1)
        recorded[__builtin_ctzll(left)] = cursor_u64(&snapshot);
    *machine = (struct machine){.architecture = architecture, .order = snapshot.order};
    for (unsigned i = 0; i < architecture->register_count; i++) {
        unsigned number = architecture->perf_numbers ? architecture->perf_numbers[i] : i;
        if (register_mask >> number & 1)
            registers_set(&machine->registers, i, recorded[number]);
    }

    struct bytes memory = cursor_bytes(&snapshot, cursor_u64(&snapshot));
    uint64_t valid = memory.length ? cursor_u64(&snapshot) : 0;
    machine->stack = bytes_head(memory, (size_t)MIN(valid, (uint64_t)memory.length));
    uint64_t address;
    return !snapshot.failed &&
                   registers_get(&machine->registers, architecture->program_counter, &address) &&
                   registers_get(&machine->registers, architecture->stack_pointer,
                                 &machine->stack_start)
               ? SNAPSHOT_USABLE
               : SNAPSHOT_UNUSABLE;
}
