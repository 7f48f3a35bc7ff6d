/* Takes a machine from a function to its caller, by the call frame information of the binaries. */
#ifndef LIBTRACE_STAGES_SYMBOLS_FRAME_RULES_H
#define LIBTRACE_STAGES_SYMBOLS_FRAME_RULES_H

#include "libtrace/stages/symbols/locate.h"
#include "libtrace/stages/symbols/machine.h"

enum step {
    STEP_TO_CALLER,
    STEP_TO_INTERRUPTED, /* out of a signal's frame: the program counter is no return address */
    STEP_OUTERMOST,
    STEP_FAILED,
    /* These leave the machine as it was. */
    STEP_NO_BINARY,
    STEP_NO_RULE,
    STEP_IN_STUB,  /* no rule either, but such code leaves the stack alone */
    STEP_UNOPENED, /* for callers: the binary has not been asked for yet */
};

struct frame_rules;

/* NULL when out of memory. */
struct frame_rules *frame_rules_new(struct locator *locator);
void frame_rules_free(struct frame_rules *rules);

/* The number of the mapping's binary, which is opened on first use; 0 if it is not found. */
uint32_t frame_rules_open(struct frame_rules *rules, const struct mapping *mapping);

/* It does not touch the session, so any one thread may call it. */
enum step frame_rules_step(struct frame_rules *rules, uint32_t binary, uint64_t offset,
                           struct machine *machine);

/* Fails the session if memory or a read has failed in the calls above. */
void frame_rules_report(struct frame_rules *rules);

#endif
