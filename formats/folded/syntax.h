/* The lines of folded stacks, and what the first ones tell about the rest. */
#ifndef FORMATS_FOLDED_SYNTAX_H
#define FORMATS_FOLDED_SYNTAX_H

#include "formats/folded/count.h"

enum line_kind {
    KIND_NOTHING, /* blank, or a comment */
    KIND_STACK,
    KIND_UNCLEAR, /* a stack whose number cannot be read in just one way */
    KIND_PROSE,
    KIND_BROKEN,
};

struct folded_line {
    enum line_kind kind;
    struct bytes stack; /* may be empty */
    struct bytes number;
    struct folded_count count;
};

struct folded_layout {
    bool is_differential; /* each line has two counts */
    uint64_t last_title;  /* a line's number; stacks up to it are really titles */
};

struct folded_line folded_parse_line(struct bytes text);
struct folded_layout folded_survey(struct bytes head);

/* Whether the last of several words could be taken for a count. */
bool folded_ends_in_count(struct bytes stack);

/* Whether what stands before a line's number is mere words, with nothing that marks it as code. */
bool folded_is_prose(struct bytes stack);

#endif
