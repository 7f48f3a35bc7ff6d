/* The lines that `perf script` prints. Its option -F can leave out any field:
 *
 *     thread pid/tid [cpu] time: period event:     address function+0xoffset (module)
 *
 * With call chains, the frames follow the heading on indented lines, and then a blank line. */
#ifndef FORMATS_PERF_SCRIPT_SYNTAX_H
#define FORMATS_PERF_SCRIPT_SYNTAX_H

#include "libtrace/pipeline/format.h"

#define SCRIPT_HEADER_RULE "# ========"
#define SCRIPT_INLINED "inlined"

/* Numbers are ABSENT or ABSENT_ID, and text is empty, where the line lacks them. */
struct script_heading {
    struct bytes thread;
    uint32_t pid;
    uint32_t tid;
    uint32_t cpu;
    uint64_t time;
    uint64_t period;
    struct bytes event;
    struct bytes frame;  /* the end of the line, from an address on */
    struct bytes record; /* the same from PERF_RECORD_ on, in a line that is no sample */
    bool has_ids;
};

struct script_frame {
    uint64_t address;
    struct bytes function;
    uint64_t distance; /* from the function's start, or ABSENT */
    struct bytes module;
    bool is_padded; /* the address has leading zeros, which mark it as absolute */
};

/* What the first lines have in common. */
struct script_layout {
    bool has_times;
    bool has_headings; /* that have a time, or an event after a number */
    bool has_chains;
    bool has_modules;
    enum bid bid;
};

/* Any line gives a heading: at worst, all of it is the thread's name. */
struct script_heading script_parse_heading(struct bytes text);
bool script_heading_is_clear(const struct script_heading *heading);

/* False unless the text starts with an address. */
bool script_parse_frame(struct bytes text, bool has_modules, struct script_frame *frame);

/* The function's name without a "+0x1f" after it. */
struct bytes script_strip_offset(struct bytes function);

struct script_layout script_survey(struct bytes head);

#endif
