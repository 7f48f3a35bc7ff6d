/* The wire format of protocol buffers, as far as profiles use it: numbers and nested bytes. */
#ifndef LIBTRACE_BASE_WIRE_H
#define LIBTRACE_BASE_WIRE_H

#include "libtrace/base/buffer.h"

enum {
    WIRE_FIELDS = 16
};

struct wire_field {
    unsigned number;
    bool is_nested;
    uint64_t value;
    struct bytes bytes;
};

/* A message's plain numbers, by field. One that is left out is 0. */
struct wire_numbers {
    uint64_t of[WIRE_FIELDS];
};

/* False at the end, and where the cursor fails. */
bool wire_next(struct cursor *cursor, struct wire_field *field);
struct wire_numbers wire_numbers_of(struct bytes message);

/* Leaves out a 0. */
void wire_put_number(struct buffer *out, unsigned field, uint64_t value);
void wire_put_bytes(struct buffer *out, unsigned field, struct bytes bytes);

/* Moves the content of `message` into a field. */
void wire_put_message(struct buffer *out, unsigned field, struct buffer *message);

#endif
